// The first instructions, and the way into and out of an interrupt handler.

.section .text.boot, "ax"
.global _start
_start:
    ldr x0, =stack_top
    mov sp, x0
    mov x0, #(3 << 20)          // Rust uses the floating-point registers.
    msr cpacr_el1, x0
    adr x0, vectors
    msr vbar_el1, x0
    isb
    b main

// Of the sixteen entries, the sixth is an interrupt at our own level. Any other is a fault.
.balign 0x800
vectors:
.irp target, {fault}, {fault}, {fault}, {fault}, {fault}, interrupt
.balign 0x80
    b \target
.endr
.rept 10
.balign 0x80
    b {fault}
.endr

// Applies `stp` or `ldp` to every register that a call may change.
.macro registers op
    \op x0, x1, [sp, #0]
    \op x2, x3, [sp, #16]
    \op x4, x5, [sp, #32]
    \op x6, x7, [sp, #48]
    \op x8, x9, [sp, #64]
    \op x10, x11, [sp, #80]
    \op x12, x13, [sp, #96]
    \op x14, x15, [sp, #112]
    \op x16, x17, [sp, #128]
    \op x18, x30, [sp, #144]
.endm

// Applies `str` or `ldr` to every floating-point register.
.macro floats op
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op q\n, [sp, #(160 + 16 * \n)]
.endr
.endm

interrupt:
    sub sp, sp, #672
    registers stp
    floats str
    bl {interrupt}
    floats ldr
    registers ldp
    add sp, sp, #672
    eret
