//! Checked by the compiler: each line gives `Send` and `Sync` for a value that is neither (`Rc`),
//! only `Send` (`Cell`), and both (`u8`).

use std::cell::Cell;
use std::marker::{PhantomData, PhantomPinned};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::rc::Rc;

use tokaido::sync::futures::{Notified, OwnedNotified};
use tokaido::sync::*;

/// Whether a type has a trait. An inherent constant, where it applies, hides the trait's.
macro_rules! has {
    ($type:ty: $trait:path) => {{
        #[allow(dead_code)]
        trait Lacks {
            const HAS: bool = false;
        }
        struct Probe<T>(PhantomData<T>);
        impl<T> Lacks for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $trait> Probe<T> {
            const HAS: bool = true;
        }
        <Probe<$type>>::HAS
    }};
}

const NO: u8 = 0;
const SEND: u8 = 1;
const SYNC: u8 = 2;
const BOTH: u8 = SEND | SYNC;

macro_rules! threads {
    (@one $type:ty, $value:ty, $expected:expr) => {
        const _: () = {
            type T = $value;
            assert!(has!($type: Send) as u8 * SEND + has!($type: Sync) as u8 * SYNC == $expected);
        };
    };
    ($($type:ty => $neither:expr, $send:expr, $both:expr;)+) => {$(
        threads!(@one $type, Rc<u8>, $neither);
        threads!(@one $type, Cell<u8>, $send);
        threads!(@one $type, u8, $both);
    )+};
}

threads! {
    Mutex<T> => NO, BOTH, BOTH;
    MutexGuard<'static, T> => NO, SEND, BOTH;
    OwnedMutexGuard<T> => NO, SEND, BOTH;
    MappedMutexGuard<'static, T> => NO, SEND, BOTH;
    OwnedMappedMutexGuard<T, u8> => NO, SEND, BOTH;
    OwnedMappedMutexGuard<u8, T> => NO, SEND, BOTH;
    RwLock<T> => NO, SEND, BOTH;
    RwLockReadGuard<'static, T> => NO, NO, BOTH;
    RwLockWriteGuard<'static, T> => NO, NO, BOTH;
    RwLockMappedWriteGuard<'static, T> => NO, NO, BOTH;
    OwnedRwLockReadGuard<T, u8> => NO, NO, BOTH;
    OwnedRwLockReadGuard<u8, T> => NO, NO, BOTH;
    OwnedRwLockWriteGuard<T> => NO, NO, BOTH;
    OwnedRwLockMappedWriteGuard<T, u8> => NO, NO, BOTH;
    OwnedRwLockMappedWriteGuard<u8, T> => NO, NO, BOTH;
    OnceCell<T> => NO, SEND, BOTH;
    SetOnce<T> => NO, SEND, BOTH;
    oneshot::Sender<T> => NO, BOTH, BOTH;
    oneshot::Receiver<T> => NO, BOTH, BOTH;
    mpsc::Sender<T> => NO, BOTH, BOTH;
    mpsc::WeakSender<T> => NO, BOTH, BOTH;
    mpsc::Receiver<T> => NO, BOTH, BOTH;
    mpsc::UnboundedSender<T> => NO, BOTH, BOTH;
    mpsc::UnboundedReceiver<T> => NO, BOTH, BOTH;
    mpsc::Permit<'static, T> => NO, BOTH, BOTH;
    mpsc::OwnedPermit<T> => NO, BOTH, BOTH;
    broadcast::Sender<T> => NO, BOTH, BOTH;
    broadcast::Receiver<T> => NO, BOTH, BOTH;
    watch::Sender<T> => NO, NO, BOTH;
    watch::Receiver<T> => NO, NO, BOTH;
    watch::Ref<'static, T> => NO, NO, SYNC;
}

const _: () = {
    // A moved node would leave the wait list dangling.
    assert!(!has!(Notified<'static>: Unpin) && !has!(OwnedNotified: Unpin));
    assert!(has!(Notified<'static>: Send) && has!(OwnedNotified: Sync));
    assert!(has!(mpsc::Receiver<PhantomPinned>: Unpin));
    assert!(has!(oneshot::Receiver<PhantomPinned>: Unpin));
    assert!(has!(Notify: UnwindSafe) && has!(Notify: RefUnwindSafe));
    assert!(has!(mpsc::Receiver<&'static mut Cell<u8>>: UnwindSafe));
    assert!(has!(mpsc::Sender<Cell<u8>>: RefUnwindSafe));
};

/// The compiler proves `Send` for futures with all lifetimes erased, where clever bounds fail.
#[allow(dead_code)]
fn futures_over_trait_objects_are_send() -> impl Send {
    type Job = Box<dyn Fn(&str) + Send + Sync>;
    async {
        let (sender, mut receiver) = mpsc::channel::<Job>(1);
        let _ = sender.send(Box::new(|_| ())).await;
        let job = receiver.recv().await.unwrap();
        let lock = std::sync::Arc::new(RwLock::new(Mutex::new(job)));
        let guard = lock.clone().read_owned().await;
        let _inner = guard.lock().await;
        let cell = OnceCell::<Job>::new();
        cell.get_or_init(|| async { Box::new(|_: &str| ()) as Job }).await;
        let (_, mut watcher) = watch::channel::<Job>(Box::new(|_| ()));
        let _ = watcher.wait_for(|_| true).await.is_ok();
        Notify::new().notified().await;
    }
}
