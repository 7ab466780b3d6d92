use futures::executor::block_on;
use tokaido::net::TcpListener;
use tokaido::runtime::{Builder, Handle, RuntimeFlavor};
use tokaido::time::sleep;

use crate::isolate::alone_with;
use crate::support::*;

#[test]
fn everything_works_outside_a_runtime() {
    block_on(async {
        sleep(ms(1)).await;
        assert!(TcpListener::bind("127.0.0.1:0").await.is_ok());
        assert!(tokaido::fs::metadata(".").await.unwrap().is_dir());
        assert_eq!(tokaido::task::spawn_blocking(|| 1).await.unwrap(), 1);
        let inside = tokaido::spawn(async { Handle::try_current().unwrap().id() });
        assert_eq!(inside.await.unwrap(), Handle::current().id());
    });
    assert_eq!(Handle::current().runtime_flavor(), RuntimeFlavor::MultiThread);
    assert!(Handle::try_current().unwrap_err().is_missing_context());
}

#[test]
fn a_driver_starts_on_first_need_even_while_the_workers_sleep() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.build().unwrap();
        let (handle, (done, is_done)) =
            (runtime.handle().clone(), tokaido::sync::oneshot::channel());
        std::thread::spawn(move || {
            wait_until(|| handle.metrics().worker_park_count(0) > 0);
            handle.block_on(async {
                let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
                let address = listener.local_addr().unwrap();
                let connect = async { (sleep(ms(2)).await, std::net::TcpStream::connect(address)) };
                done.send(tokaido::join!(listener.accept(), connect).0.is_ok())
            })
        });
        assert_eq!(runtime.block_on(is_done), Ok(true));
    }
}

#[test]
fn the_environment_sets_the_number_of_workers() {
    alone_with(&[("TOKIO_WORKER_THREADS", "3")], || {
        assert_eq!(Handle::current().metrics().num_workers(), 3);
        assert_eq!(tokaido::runtime::Runtime::new().unwrap().metrics().num_workers(), 3);
        assert_eq!(multi(2).metrics().num_workers(), 2);
    });
}

#[test]
fn a_bad_number_of_workers_is_named() {
    for value in ["0", "-1", "many", ""] {
        alone_with(&[("TOKIO_WORKER_THREADS", value)], || {
            let value = std::env::var("TOKIO_WORKER_THREADS").unwrap();
            let expected =
                format!("TOKIO_WORKER_THREADS must be a whole number above 0, but it is {value:?}");
            assert_eq!(panic_of(|| tokaido::spawn(async {})), expected);
            assert_eq!(panic_of(tokaido::runtime::Runtime::new), expected);
        });
    }
}

#[cfg(unix)]
#[test]
#[allow(unsafe_code)]
fn a_child_of_fork_starts_a_global_runtime_of_its_own() {
    alone_with(&[], || {
        let answer = || block_on(tokaido::spawn(async { (sleep(ms(1)).await, 7).1 })).unwrap();
        assert_eq!(answer(), 7);
        let mut status = 0;
        // SAFETY: the child uses nothing that it has inherited, and `status` is valid for writes.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(PATIENCE.as_secs() as u32);
                libc::_exit(answer());
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!((libc::WIFEXITED(status), libc::WEXITSTATUS(status)), (true, 7));
    });
}
