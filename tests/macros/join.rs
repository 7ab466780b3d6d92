use std::cell::{Cell, RefCell};
use std::future::{Ready, pending, poll_fn, ready};
use std::task::Poll;

use futures::executor::block_on;
use tokaido::{join, try_join};

use crate::OnDrop;

pub(crate) async fn yield_once() {
    let mut yielded = false;
    poll_fn(|cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[test]
fn outputs_come_in_the_written_order() {
    struct Later;

    impl IntoFuture for Later {
        type Output = char;
        type IntoFuture = Ready<char>;

        fn into_future(self) -> Ready<char> {
            ready('c')
        }
    }

    block_on(async {
        assert_eq!(join!(yield_once(), ready("b"), Later), ((), "b", 'c'));
        assert_eq!(try_join!(ready(Ok::<_, ()>(1)), ready(Ok("b")),), Ok((1, "b")));
        assert_eq!(try_join!(), Ok::<_, ()>(()));
        join!();
    });
}

#[test]
fn each_poll_starts_one_further_on_unless_biased() {
    let log = RefCell::new(String::new());
    let polled_thrice = async |name| {
        for _ in 0..3 {
            log.borrow_mut().push(name);
            yield_once().await;
        }
        Ok::<(), ()>(())
    };
    block_on(async {
        let _ = join!(polled_thrice('a'), polled_thrice('b'), polled_thrice('c'));
        assert_eq!(log.take(), "abcbcacab");
        try_join!(polled_thrice('a'), polled_thrice('b')).unwrap();
        assert_eq!(log.take(), "abbaab");
        let _ = join!(biased; polled_thrice('a'), polled_thrice('b'));
        assert_eq!(log.take(), "ababab");
        try_join!(biased; polled_thrice('a'), polled_thrice('b')).unwrap();
        assert_eq!(log.take(), "ababab");
    });
}

#[test]
fn a_future_is_dropped_as_soon_as_it_completes() {
    let dropped = Cell::new(false);
    let guard = OnDrop(|| dropped.set(true));
    let first = poll_fn(move |_| {
        let _owned = &guard;
        Poll::Ready(())
    });
    assert_eq!(block_on(async { join!(first, async { dropped.get() }) }), ((), true));
}

#[test]
fn an_error_drops_the_other_futures_and_the_outputs_so_far() {
    let drops = Cell::new(0);
    let guard = || OnDrop(|| drops.set(drops.get() + 1));
    block_on(async {
        let waiting = async {
            let _guard = guard();
            pending::<Result<(), _>>().await
        };
        let result = try_join!(ready(Ok(guard())), waiting, ready(Err::<(), _>("no")));
        assert_eq!((result.err(), drops.get()), (Some("no"), 2));
    });
}
