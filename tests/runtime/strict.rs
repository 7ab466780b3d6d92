use std::time::{Duration, Instant};

use tokaido::net::TcpListener;
use tokaido::runtime::{Builder, Handle};
use tokaido::time::sleep;

use crate::isolate::alone_with;
use crate::support::*;

fn strictly(body: impl FnOnce()) {
    alone_with(&[("TOKAIDO_STRICT", "1")], body);
}

#[test]
fn nothing_works_outside_a_runtime() {
    strictly(|| {
        for message in [
            panic_of(|| tokaido::spawn(async {})),
            panic_of(|| tokaido::task::spawn_blocking(|| {})),
            panic_of(|| sleep(ms(1))),
            panic_of(Handle::current),
            panic_of(|| futures::executor::block_on(TcpListener::bind("127.0.0.1:0"))),
            panic_of(|| futures::executor::block_on(tokaido::fs::metadata("."))),
        ] {
            assert!(message.starts_with("there is no reactor running"), "{message}");
        }
    });
}

#[test]
fn a_driver_has_to_be_enabled() {
    strictly(|| {
        let runtime = Builder::new_current_thread().build().unwrap();
        assert!(
            panic_of(|| runtime.block_on(async { drop(sleep(ms(1))) }))
                .contains("timers are disabled")
        );
        assert!(
            panic_of(|| runtime.block_on(TcpListener::bind("127.0.0.1:0")))
                .contains("IO is disabled")
        );
    });
}

#[test]
fn async_code_may_neither_block_nor_drop_a_runtime() {
    strictly(|| {
        let runtime = multi(1);
        assert!(
            panic_of(|| runtime.block_on(async { runtime.block_on(async {}) }))
                .starts_with("Cannot start")
        );
        assert!(panic_of(|| runtime.block_on(async { drop(single()) })).starts_with("Cannot drop"));
        runtime.block_on(async { single().shutdown_background() });
    });
}

#[test]
fn timers_count_in_milliseconds() {
    strictly(|| {
        let start = Instant::now();
        single().block_on(async {
            for _ in 0..20 {
                sleep(Duration::from_micros(200)).await;
            }
        });
        assert!(start.elapsed() >= ms(19));
    });
}

#[test]
fn a_bad_setting_is_named() {
    alone_with(&[("TOKAIDO_STRICT", "yes")], || {
        assert_eq!(panic_of(|| sleep(ms(1))), "TOKAIDO_STRICT must be 1 or 0, but it is \"yes\"");
    });
}

#[test]
fn a_blocked_worker_is_relieved_as_in_the_default_mode() {
    strictly(|| {
        let runtime = multi(2);
        let blocker = runtime.spawn(async {
            let (done, is_done) = std::sync::mpsc::channel();
            tokaido::spawn(async move { (sleep(ms(1)).await, done.send(())) });
            is_done.recv_timeout(PATIENCE)
        });
        assert_eq!(runtime.block_on(blocker).unwrap(), Ok(()));
    });
}
