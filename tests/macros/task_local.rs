use std::cell::Cell;
use std::future::pending;
use std::panic::catch_unwind;
use std::pin::pin;

use futures::FutureExt;
use futures::executor::block_on;

use crate::OnDrop;
use crate::join::yield_once;

tokaido::task_local! {
    /// Attributes and visibility pass through.
    pub(crate) static NUMBER: u32;
    #[cfg(not(test))]
    static ABSENT: Missing
}

#[test]
fn interleaved_futures_each_see_their_own_value() {
    let read = async || {
        yield_once().await;
        NUMBER.get()
    };
    let outer = async {
        let inner = tokaido::join!(NUMBER.scope(1, read()), NUMBER.scope(2, read()));
        (inner, NUMBER.get())
    };
    assert_eq!(block_on(NUMBER.scope(3, outer)), ((1, 2), 3));
    assert_eq!(NUMBER.try_get().unwrap_err().to_string(), "task-local value not set");
}

#[test]
fn the_value_moves_with_the_future_to_another_thread() {
    let mut future = Box::pin(NUMBER.scope(4, async {
        yield_once().await;
        NUMBER.get()
    }));
    assert_eq!(future.as_mut().now_or_never(), None);
    assert_eq!(std::thread::spawn(|| block_on(future)).join().unwrap(), 4);
}

#[test]
fn a_cancelled_future_sees_the_value_in_its_destructor() {
    let seen = Cell::new(None);
    let cancelled = NUMBER.scope(5, async {
        let _guard = OnDrop(|| seen.set(NUMBER.try_get().ok()));
        pending::<()>().await;
    });
    assert_eq!(cancelled.now_or_never(), None);
    assert_eq!(seen.get(), Some(5));
}

#[test]
fn a_panic_restores_the_outer_value() {
    NUMBER.sync_scope(6, || {
        catch_unwind(|| NUMBER.sync_scope(7, || panic!("expected"))).unwrap_err();
        assert_eq!(NUMBER.get(), 6);
    });
}

#[test]
fn the_value_can_be_taken_back_once() {
    let mut future = pin!(NUMBER.scope(8, async {}));
    block_on(future.as_mut());
    assert_eq!(format!("{future:?}"), "TaskLocalFuture { value: 8 }");
    assert_eq!((future.as_mut().take_value(), future.as_mut().take_value()), (Some(8), None));
}

#[test]
#[should_panic(
    expected = "cannot enter a task-local scope while the task-local storage is borrowed"
)]
fn a_scope_cannot_start_while_the_value_is_lent() {
    NUMBER.sync_scope(1, || NUMBER.with(|_| NUMBER.sync_scope(2, || ())));
}
