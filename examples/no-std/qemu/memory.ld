/* The board's RAM starts at 0x40000000, with the device tree. QEMU zeroes .bss as it loads us. */
ENTRY(_start)

SECTIONS {
    . = 0x40200000;
    .text : { KEEP(*(.text.boot)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    stack_top = ALIGN(16) + 256K;
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
