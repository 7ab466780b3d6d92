use std::cell::RefCell;
use std::future::{pending, poll_fn, ready};
use std::task::Poll;

use futures::executor::block_on;
use tokaido::{pin, select};

use crate::OnDrop;

#[test]
fn every_ready_branch_wins_about_equally_often() {
    let mut wins = [0; 3];
    block_on(async {
        for _ in 0..9_000 {
            select! {
                () = ready(()) => wins[0] += 1,
                () = ready(()) => wins[1] += 1,
                () = ready(()) => wins[2] += 1,
            }
        }
    });
    // Eleven standard deviations.
    assert!(wins.iter().all(|count| (2_500..3_500).contains(count)), "{wins:?}");
}

#[test]
fn biased_takes_the_first_ready_branch() {
    for _ in 0..100 {
        let winner = block_on(async {
            select! {
                biased;
                n = pending() => n,
                n = ready(1) => { n }
                n = ready(2) => n
            }
        });
        assert_eq!(winner, 1);
    }
}

#[test]
fn conditions_then_futures_then_drops_then_the_handler() {
    let log = RefCell::new(Vec::new());
    let note = |event| log.borrow_mut().push(event);
    let disabled = || {
        note("made");
        let guard = OnDrop(|| note("dropped"));
        async move {
            note("polled");
            drop(guard);
        }
    };
    let refuse = || {
        note("condition");
        false
    };
    block_on(async {
        select! {
            biased;
            () = disabled(), if refuse() => unreachable!(),
            () = ready(()), if !refuse() => note("handler"),
        }
    });
    assert_eq!(*log.borrow(), ["condition", "condition", "made", "dropped", "handler"]);
}

#[test]
fn a_branch_that_does_not_match_is_never_polled_again() {
    let mut polls = 0;
    let mismatch = poll_fn(|_| {
        polls += 1;
        Poll::Ready(None::<u8>)
    });
    let taken = block_on(async {
        select! {
            Some(_) = mismatch => "first",
            1 = async { crate::join::yield_once().await; 2 } => "second",
            else => "else",
        }
    });
    assert_eq!((taken, polls), ("else", 1));
}

#[test]
#[should_panic(expected = "all branches are disabled and there is no else branch")]
fn it_panics_when_all_is_disabled_and_there_is_no_else() {
    block_on(async { select!(() = ready(()), if false => ()) });
}

#[test]
fn an_output_that_is_never_produced_needs_no_annotation() {
    let winner = block_on(async {
        select! {
            _ = poll_fn(|_| panic!("polled")), if false => 1,
            _ = pending() => 2,
            () = ready(()) => 3,
        }
    });
    assert_eq!(winner, 3);
}

#[test]
fn patterns_bind_as_they_do_in_match() {
    macro_rules! some {
        ($name:ident) => {
            Some(mut $name)
        };
    }
    let text = || ready(Some("a".to_owned()));
    block_on(async {
        assert_eq!(select!(Some(mut s) = text() => { s.push('b'); s }), "ab");
        assert_eq!(select!(Some(ref s) = text() => s.len()), 1);
        assert_eq!(select!(Some(ref mut s) = text() => s.pop()), Some('a'));
        assert_eq!(select!(some!(s) = text() => s.pop()), Some('a'));
        assert_eq!(select!(Some(&n) = ready(Some(&3)) => n), 3);
        assert_eq!(select!(Ok(n) | Err(n) = ready(Err(4)) => n), 4);
        assert_eq!(select!(n @ 1..=9 = ready(5) => n), 5);
        assert_eq!(select!("yes" = ready("no") => 1, else => 2), 2);
    });
}

#[test]
fn a_handler_may_use_what_a_future_borrowed_and_may_leave_the_function() {
    async fn run(list: &mut Vec<u8>) -> Option<()> {
        loop {
            select! {
                length = async { list.push(0); list.len() } => {
                    list.push(1);
                    if length < 3 { continue }
                    None?;
                }
            }
        }
    }
    let mut list = Vec::new();
    assert_eq!(block_on(run(&mut list)), None);
    assert_eq!(list, [0, 1, 0, 1]);
}

#[test]
fn a_pinned_future_outlives_the_rounds_that_it_loses() {
    block_on(async {
        let slow = async {
            crate::join::yield_once().await;
            crate::join::yield_once().await;
        };
        pin!(slow);
        let mut lost = 0;
        loop {
            select! {
                biased;
                () = &mut slow => break,
                () = &mut ready(()) => lost += 1,
            }
        }
        assert_eq!(lost, 2);
    });
}

#[test]
fn a_branch_under_a_false_cfg_is_not_compiled() {
    let winner = block_on(async {
        select! {
            biased;
            #[cfg(not(test))]
            #[cfg(test)]
            Missing = missing() => { missing() }
            #[cfg(test)]
            #[cfg(not(test))]
            Missing = missing(), if missing() => missing(),
            #[cfg(test)]
            n = ready(1) => n,
            n = ready(2) => n,
        }
    });
    assert_eq!(winner, 1);
}

#[test]
fn each_of_64_branches_can_win() {
    macro_rules! among {
        ($wanted:ident: $($n:literal)*) => {
            select! { $(Some(()) = ready(($wanted == $n).then_some(())) => { $n })* }
        };
    }
    for wanted in 0..64 {
        let winner = block_on(async {
            among!(wanted:
                0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
                32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60
                61 62 63
            )
        });
        assert_eq!(winner, wanted);
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn each_future_is_stored_once() {
    let large = || ready([0_u8; 1_000]);
    let select = async { select!(_ = large() => (), _ = large() => ()) };
    let join = async { tokaido::join!(large(), large()) };
    assert!(size_of_val(&select) < 2_100, "{}", size_of_val(&select));
    assert!(size_of_val(&join) < 2_100, "{}", size_of_val(&join));
}
