use std::os::windows::process::CommandExt;
use std::time::Duration;

use futures::FutureExt;
use tokaido::signal::windows;

use crate::isolate::{child, child_argument};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const CTRL_C_EVENT: u32 = 0;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GenerateConsoleCtrlEvent(event: u32, group: u32) -> i32;
}

#[tokaido::test]
async fn each_listener_starts_and_waits() {
    assert_eq!(windows::ctrl_c().unwrap().recv().now_or_never(), None);
    assert_eq!(windows::ctrl_break().unwrap().recv().now_or_never(), None);
    assert_eq!(windows::ctrl_close().unwrap().recv().now_or_never(), None);
    assert_eq!(windows::ctrl_logoff().unwrap().recv().now_or_never(), None);
    assert_eq!(windows::ctrl_shutdown().unwrap().recv().now_or_never(), None);
}

#[tokaido::test]
async fn ctrl_c_reaches_each_listener_and_spares_the_process() {
    if child_argument().is_none() {
        // The event goes to every process on the console, so the child gets one of its own.
        let output = child("raise").creation_flags(CREATE_NO_WINDOW).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
        return;
    }
    let listeners = [windows::ctrl_c().unwrap(), windows::ctrl_c().unwrap()];
    let mut other = windows::ctrl_break().unwrap();
    assert_ne!(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0), 0);
    for mut listener in listeners {
        assert_eq!(
            tokaido::time::timeout(Duration::from_secs(60), listener.recv()).await,
            Ok(Some(()))
        );
    }
    assert_eq!(other.recv().now_or_never(), None);
}
