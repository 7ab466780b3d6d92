//! Traced polls.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::hint::black_box;
use std::mem;
use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Context, Poll, Waker};

use backtrace::{Backtrace, BacktraceFrame};

use crate::engine::context::Scoped;
use crate::sys::panic;

type Visitor<'a> = dyn FnMut(Bounds, &Waker) + 'a;

thread_local! {
    /// The visitor of the innermost call of [`trace`]. Whoever calls it takes it out meanwhile.
    static VISITOR: Cell<Option<NonNull<Visitor<'static>>>> = const { Cell::new(None) };
    /// The address of the innermost [`root`] on the stack.
    static ROOT: Cell<Option<*const c_void>> = const { Cell::new(None) };
}

/// The addresses of the two functions between whose frames a future's own frames lie.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) root: Option<*const c_void>,
    pub(crate) leaf: *const c_void,
}

#[inline]
pub(crate) fn is_tracing() -> bool {
    VISITOR.get().is_some()
}

/// Is `Pending` in a traced poll, after showing it the caller's stack.
#[inline(always)]
pub(crate) fn leaf(cx: &Context<'_>) -> Poll<()> {
    if is_tracing() {
        visit(cx.waker());
        return Poll::Pending;
    }
    Poll::Ready(())
}

#[cold]
#[inline(never)]
fn visit(waker: &Waker) {
    let bounds = Bounds { root: ROOT.get(), leaf: visit as _ };
    if let Some(mut visitor) = VISITOR.get() {
        // SAFETY: the call of `trace` that lent the visitor is further up this stack, and no other
        // leaf can reach the visitor until this call has returned.
        untraced(|| unsafe { visitor.as_mut()(bounds, waker) });
    }
    // The last call could otherwise become a jump, which would take this frame off the stack.
    black_box(());
}

/// Runs `f` as an ordinary poll, even within a traced one.
pub(super) fn untraced<R>(f: impl FnOnce() -> R) -> R {
    VISITOR.with(|visitor| {
        let _visitor = Scoped::set(visitor, None);
        f()
    })
}

/// Runs `f` as a traced poll. Afterwards, also after a panic, `wake` gets the waker of each leaf.
pub(crate) fn trace<R>(
    f: impl FnOnce() -> R,
    mut on_leaf: impl FnMut(Bounds),
    wake: fn(&Waker),
) -> R {
    struct Leaves(Vec<Waker>, fn(&Waker));

    impl Drop for Leaves {
        fn drop(&mut self) {
            self.0.iter().for_each(|waker| panic::contain(|| self.1(waker)));
        }
    }

    let mut leaves = Leaves(Vec::new(), wake);
    let visitor: &mut Visitor<'_> = &mut |bounds, waker| {
        leaves.0.push(waker.clone());
        on_leaf(bounds);
    };
    // SAFETY: only the lifetime changes, and the pointer is taken back before the visitor is gone.
    let visitor = unsafe { mem::transmute::<&mut Visitor<'_>, NonNull<Visitor<'static>>>(visitor) };
    VISITOR.with(|current| {
        let _visitor = Scoped::set(current, Some(visitor));
        f()
    })
}

/// Polls `future` from a frame at which the stacks of its leaves end.
#[inline(never)]
pub(crate) fn root<T>(
    future: Pin<&mut (dyn Future<Output = T> + '_)>,
    cx: &mut Context<'_>,
) -> Poll<T> {
    struct Restore(Option<*const c_void>);

    impl Drop for Restore {
        fn drop(&mut self) {
            ROOT.set(self.0);
        }
    }

    let _outer = Restore(ROOT.replace(Some(root::<T> as _)));
    future.poll(cx)
}

/// The frames of this thread within `bounds`, innermost first, without their names yet.
pub(crate) fn record(bounds: Bounds) -> Backtrace {
    let (mut frames, mut is_inside) = (Vec::new(), false);
    backtrace::trace(|frame| {
        let function = frame.symbol_address().cast_const();
        if is_inside && Some(function) == bounds.root {
            return false;
        }
        if is_inside {
            frames.push(BacktraceFrame::from(frame.clone()));
        }
        is_inside |= function == bounds.leaf;
        true
    });
    frames.into()
}
