//! The hardware: a serial port, an interrupt controller, two timers and the power switch.
//!
//! Nothing here is about tokaido. On a real board, its support crate does this.

use core::arch::{asm, global_asm};
use core::cell::Cell;
use core::fmt;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use critical_section::Mutex;

global_asm!(include_str!("boot.s"), interrupt = sym interrupt, fault = sym fault);

const SERIAL: *mut u32 = 0x0900_0000 as _;
const SERIAL_FLAGS: *mut u32 = 0x0900_0018 as _;
const SERIAL_INTERRUPTS: *mut u32 = 0x0900_0038 as _;
const DISTRIBUTOR_CONTROL: *mut u32 = 0x0800_0000 as _;
const DISTRIBUTOR_ENABLE: *mut u32 = 0x0800_0100 as _;
const CORE_CONTROL: *mut u32 = 0x0801_0000 as _;
const CORE_PRIORITY_MASK: *mut u32 = 0x0801_0004 as _;
const CORE_ACKNOWLEDGE: *mut u32 = 0x0801_000C as _;
const CORE_END: *mut u32 = 0x0801_0010 as _;

/// The interrupt of the virtual timer, which ends a [`doze`].
const ALARM: u32 = 27;
/// The interrupt of the physical timer, which stands in for a device.
const DEVICE: u32 = 30;
/// The interrupt of the serial port.
const RECEIVED: u32 = 33;

static DEVICE_HANDLER: Mutex<Cell<fn()>> = Mutex::new(Cell::new(|| {}));
static RECEIVED_HANDLER: Mutex<Cell<Option<fn()>>> = Mutex::new(Cell::new(None));
static IN_INTERRUPT: AtomicBool = AtomicBool::new(false);

macro_rules! get {
    ($register:literal) => {{
        let value: u64;
        // SAFETY: reading one of the core's own registers changes nothing.
        unsafe { asm!("isb", concat!("mrs {}, ", $register), out(reg) value) };
        value
    }};
}

macro_rules! set {
    ($register:literal, $value:expr) => {{
        let value: u64 = $value;
        // SAFETY: it is used only on the timers' registers, which touch no memory.
        unsafe { asm!(concat!("msr ", $register, ", {}"), "isb", in(reg) value) };
    }};
}

/// Lets both timers interrupt.
pub(crate) fn enable_interrupts() {
    // SAFETY: these are the board's registers, and the handlers are in place.
    unsafe {
        DISTRIBUTOR_ENABLE.write_volatile(1 << ALARM | 1 << DEVICE);
        DISTRIBUTOR_CONTROL.write_volatile(1);
        CORE_PRIORITY_MASK.write_volatile(0xFF);
        CORE_CONTROL.write_volatile(1);
        asm!("msr daifclr, #2");
    }
}

extern "C" fn interrupt() {
    IN_INTERRUPT.store(true, Relaxed);
    // SAFETY: this is the board's register.
    let source = unsafe { CORE_ACKNOWLEDGE.read_volatile() };
    if source == ALARM {
        set!("cntv_ctl_el0", 0);
    } else if source == DEVICE {
        set!("cntp_ctl_el0", 0);
        critical_section::with(|section| DEVICE_HANDLER.borrow(section).get())();
    } else if source == RECEIVED {
        let handler = critical_section::with(|section| RECEIVED_HANDLER.borrow(section).get());
        if let Some(handler) = handler {
            handler();
        }
    }
    // SAFETY: this is the board's register.
    unsafe { CORE_END.write_volatile(source) };
    IN_INTERRUPT.store(false, Relaxed);
}

extern "C" fn fault() -> ! {
    panic!("exception {:#x} at {:#x}", get!("esr_el1"), get!("elr_el1"));
}

/// Whether the caller is an interrupt handler.
pub(crate) fn in_interrupt() -> bool {
    IN_INTERRUPT.load(Relaxed)
}

/// The nanoseconds since the board started.
pub(crate) fn nanoseconds() -> u64 {
    (u128::from(get!("cntvct_el0")) * 1_000_000_000 / u128::from(get!("cntfrq_el0"))) as u64
}

/// A timer's count for `delay`, or the most that it can hold.
fn ticks(delay: Duration) -> u64 {
    let exact = (delay.as_nanos() * u128::from(get!("cntfrq_el0"))).div_ceil(1_000_000_000);
    exact.min(i32::MAX as u128) as u64
}

/// Stops the core until an interrupt is due, or for at most `limit`. That holds even in a critical
/// section, after which the handler runs.
pub(crate) fn doze(limit: Option<Duration>) {
    set!("cntv_tval_el0", ticks(limit.unwrap_or_default()));
    set!("cntv_ctl_el0", limit.is_some().into());
    // SAFETY: it only waits.
    unsafe { asm!("wfi") };
}

/// Calls `handler` from an interrupt, once, after `delay`. It replaces an earlier request.
pub fn interrupt_after(delay: Duration, handler: fn()) {
    critical_section::with(|section| {
        DEVICE_HANDLER.borrow(section).set(handler);
        set!("cntp_tval_el0", ticks(delay));
        set!("cntp_ctl_el0", 1);
    });
}

/// Calls `handler` from an interrupt for as long as a byte is waiting, or stops that with `None`.
pub(crate) fn interrupt_on_receipt(handler: Option<fn()>) {
    const ON_RECEIPT: u32 = 1 << 4;
    critical_section::with(|section| {
        RECEIVED_HANDLER.borrow(section).set(handler);
        // SAFETY: these are the board's registers, and the handler is in place.
        unsafe {
            DISTRIBUTOR_ENABLE.add(1).write_volatile(1 << (RECEIVED - 32));
            SERIAL_INTERRUPTS.write_volatile(handler.map_or(0, |_| ON_RECEIPT));
        }
    });
}

/// Takes the next byte that the serial port has received.
pub(crate) fn receive() -> Option<u8> {
    const NOTHING_RECEIVED: u32 = 1 << 4;
    // SAFETY: these are the board's registers.
    unsafe {
        (SERIAL_FLAGS.read_volatile() & NOTHING_RECEIVED == 0).then(|| SERIAL.read_volatile() as u8)
    }
}

/// Sends a byte on the serial port. QEMU's is always ready for one.
pub(crate) fn send(byte: u8) {
    // SAFETY: this is the board's register.
    unsafe { SERIAL.write_volatile(byte.into()) };
}

/// Prints a line on the serial port.
pub fn print(line: fmt::Arguments<'_>) {
    struct Serial;

    impl fmt::Write for Serial {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.bytes().for_each(send);
            Ok(())
        }
    }

    let _ = fmt::write(&mut Serial, format_args!("{line}\n"));
}

pub(crate) fn power_off() -> ! {
    const SYSTEM_OFF: u64 = 0x8400_0008;
    // SAFETY: the firmware does not return from this call.
    unsafe { asm!("hvc #0", in("x0") SYSTEM_OFF, options(noreturn)) }
}

/// With one core, masking interrupts excludes everyone else.
struct MaskInterrupts;

critical_section::set_impl!(MaskInterrupts);

// SAFETY: there is one core, and each `asm!` is a barrier to the compiler.
unsafe impl critical_section::Impl for MaskInterrupts {
    unsafe fn acquire() -> bool {
        let were_enabled = get!("daif") & (1 << 7) == 0;
        // SAFETY: it only delays interrupts.
        unsafe { asm!("msr daifset, #2") };
        were_enabled
    }

    unsafe fn release(were_enabled: bool) {
        if were_enabled {
            // SAFETY: this ends the outermost section.
            unsafe { asm!("msr daifclr, #2") };
        }
    }
}
