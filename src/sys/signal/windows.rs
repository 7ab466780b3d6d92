//! Windows calls a console handler on a new thread, where it is free to take locks.

#![allow(unsafe_code)]

use std::io;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::System::Console as console;

/// Tells the listeners of an event, and returns whether it has any.
type Announce = fn(ConsoleEvent) -> bool;

static ANNOUNCE: Mutex<Option<Announce>> = Mutex::new(None);

#[derive(Clone, Copy)]
pub(crate) enum ConsoleEvent {
    Interrupt,
    Break,
    Close,
    Logoff,
    Shutdown,
}

impl ConsoleEvent {
    pub(crate) const COUNT: usize = 5;
}

/// Passes each console event to `announce` from now on. Later calls change nothing.
pub(crate) fn install(announce: Announce) -> io::Result<()> {
    let mut installed = ANNOUNCE.lock().unwrap_or_else(PoisonError::into_inner);
    if installed.is_none() {
        // SAFETY: `handler` has the signature that Windows expects, and lives for ever.
        if unsafe { console::SetConsoleCtrlHandler(Some(handler), 1) } == 0 {
            return Err(io::Error::last_os_error());
        }
        *installed = Some(announce);
    }
    Ok(())
}

/// Returns 0 to leave the event to the next handler, which by default ends the process.
extern "system" fn handler(code: u32) -> i32 {
    let event = match code {
        console::CTRL_C_EVENT => ConsoleEvent::Interrupt,
        console::CTRL_BREAK_EVENT => ConsoleEvent::Break,
        console::CTRL_CLOSE_EVENT => ConsoleEvent::Close,
        console::CTRL_LOGOFF_EVENT => ConsoleEvent::Logoff,
        console::CTRL_SHUTDOWN_EVENT => ConsoleEvent::Shutdown,
        _ => return 0,
    };
    let announce = *ANNOUNCE.lock().unwrap_or_else(PoisonError::into_inner);
    if !announce.is_some_and(|announce| announce(event)) {
        return 0;
    }
    if matches!(event, ConsoleEvent::Interrupt | ConsoleEvent::Break) {
        return 1;
    }
    // After the other three, Windows ends the process as soon as the handler returns. Staying here
    // leaves the listeners the system's whole grace period.
    loop {
        std::thread::park();
    }
}
