//! Values that follow a future from thread to thread.
//!
//! A value lives in its [`TaskLocalFuture`], and moves into a thread-local for the length of each
//! poll.

use core::cell::RefCell;
use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};
#[cfg(feature = "std")]
use std::thread::LocalKey as ThreadLocal;

use pin_project_lite::pin_project;

#[cfg(not(feature = "std"))]
use crate::engine::context::slot::ThreadLocal;

/// Declares task-local keys: statics of type [`LocalKey`](crate::task::LocalKey).
///
/// ```
/// tokaido::task_local! {
///     /// The request that is being served.
///     pub static REQUEST: u64;
///     static USER: String;
/// }
///
/// REQUEST.sync_scope(7, || assert_eq!(REQUEST.get(), 7));
/// ```
#[macro_export]
#[cfg_attr(docsrs, doc(cfg(any(feature = "rt", feature = "portable"))))]
macro_rules! task_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty);* $(;)?) => {
        $(
            $(#[$attribute])*
            $visibility static $name: $crate::task::LocalKey<$type> = $crate::__local_key!($type);
        )*
    };
    ($($malformed:tt)*) => {
        $crate::__private::compile_error! {
            "a task-local is declared as `static NAME: Type;`, and gets its value from `NAME.scope`"
        }
    };
}

/// Makes the key of one task-local.
#[cfg(feature = "std")]
#[doc(hidden)]
#[macro_export]
macro_rules! __local_key {
    ($type:ty) => {{
        $crate::__private::thread_local! {
            static __CURRENT: $crate::__private::RefCell<$crate::__private::Option<$type>> =
                const { $crate::__private::RefCell::new($crate::__private::None) };
        }
        $crate::__private::local_key(__CURRENT)
    }};
}

/// Makes the key of one task-local.
#[cfg(not(feature = "std"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __local_key {
    ($type:ty) => {
        $crate::__private::local_key()
    };
}

/// The key of a value that a future, and all that it calls, can read without being passed it.
///
/// [`task_local!`](crate::task_local) declares one. It has a value only within a
/// [`scope`](Self::scope), and a task that is spawned there does not inherit it.
///
/// Without std, a scope needs a thread for which the pool's `Host::slot` gives a slot, and panics
/// on any other.
///
/// ```
/// tokaido::task_local!(static REQUEST: u64);
///
/// async fn describe() -> String {
///     format!("request {}", REQUEST.get())
/// }
///
/// # futures::executor::block_on(async {
/// assert_eq!(REQUEST.scope(7, describe()).await, "request 7");
/// assert!(REQUEST.try_get().is_err());
/// # });
/// ```
pub struct LocalKey<T: 'static> {
    current: ThreadLocal<RefCell<Option<T>>>,
}

/// Makes the key for `task_local!`.
#[cfg(feature = "std")]
pub const fn local_key<T>(current: ThreadLocal<RefCell<Option<T>>>) -> LocalKey<T> {
    LocalKey { current }
}

/// Makes the key for `task_local!`.
#[cfg(not(feature = "std"))]
pub const fn local_key<T>() -> LocalKey<T> {
    LocalKey { current: ThreadLocal::new() }
}

/// Why a thread has no place for a value.
const NO_STORAGE: &str = if cfg!(feature = "std") {
    "during or after destruction of the underlying thread-local"
} else {
    "unless the installed pool's `Host::slot` gives a slot"
};

impl<T: 'static> LocalKey<T> {
    /// Gives the key a value whenever `f` is polled, and while it is dropped.
    ///
    /// # Panics
    ///
    /// The future panics if it is polled inside [`with`](Self::with) on the same key.
    ///
    /// # Examples
    ///
    /// A new task starts without the value. Pass it on with another scope:
    ///
    /// ```
    /// tokaido::task_local!(static REQUEST: u64);
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// REQUEST.scope(7, async {
    ///     let bare = tokaido::spawn(async { REQUEST.try_get().ok() });
    ///     let scoped = tokaido::spawn(REQUEST.scope(REQUEST.get(), async { REQUEST.get() }));
    ///     assert_eq!((bare.await.unwrap(), scoped.await.unwrap()), (None, 7));
    /// }).await;
    /// # Ok(())
    /// # }
    /// ```
    pub fn scope<F: Future>(&'static self, value: T, f: F) -> TaskLocalFuture<T, F> {
        TaskLocalFuture { key: self, value: Some(value), future: Some(f), pinned: PhantomPinned }
    }

    /// Gives the key a value while `f` runs.
    ///
    /// # Panics
    ///
    /// If it is called inside [`with`](Self::with) on the same key.
    #[track_caller]
    pub fn sync_scope<F: FnOnce() -> R, R>(&'static self, value: T, f: F) -> R {
        let mut value = Some(value);
        let _scope = self.must_enter(&mut value);
        f()
    }

    /// Lends the current value to `f`.
    ///
    /// # Panics
    ///
    /// If the key has no value here.
    ///
    /// # Examples
    ///
    /// The value is only lent, so put it in a `Cell` or a `RefCell` to change it:
    ///
    /// ```
    /// use std::cell::Cell;
    ///
    /// tokaido::task_local!(static STEPS: Cell<u32>);
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let steps = STEPS.scope(Cell::new(0), async {
    ///     STEPS.with(|steps| steps.set(steps.get() + 1));
    ///     STEPS.with(Cell::get)
    /// });
    /// assert_eq!(steps.await, 1);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> R {
        let Ok(result) = self.try_with(f) else {
            panic!("cannot access a task-local storage value without setting it first");
        };
        result
    }

    /// Lends the current value to `f`, or fails if the key has no value here.
    ///
    /// # Examples
    ///
    /// Use it in code that also runs outside any scope, such as a logger:
    ///
    /// ```
    /// tokaido::task_local!(static REQUEST: u64);
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let label = || REQUEST.try_with(|id| format!("#{id}")).unwrap_or_default();
    /// assert_eq!(label(), "");
    /// assert_eq!(REQUEST.scope(7, async { label() }).await, "#7");
    /// # Ok(())
    /// # }
    /// ```
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> Result<R, AccessError> {
        let result = self.current.try_with(|current| current.borrow().as_ref().map(f));
        result.ok().flatten().ok_or(AccessError(()))
    }

    /// Makes `value` the current one until the scope is dropped.
    fn enter<'a>(&'static self, value: &'a mut Option<T>) -> Result<Scope<'a, T>, &'static str> {
        self.exchange(value)?;
        Ok(Scope { key: self, outer: value })
    }

    #[track_caller]
    fn must_enter<'a>(&'static self, value: &'a mut Option<T>) -> Scope<'a, T> {
        match self.enter(value) {
            Ok(scope) => scope,
            Err(reason) => panic!("cannot enter a task-local scope {reason}"),
        }
    }

    fn exchange(&'static self, value: &mut Option<T>) -> Result<(), &'static str> {
        self.current
            .try_with(|current| current.try_borrow_mut().map(|mut it| mem::swap(&mut *it, value)))
            .map_err(|_| NO_STORAGE)?
            .map_err(|_| "while the task-local storage is borrowed")
    }
}

impl<T: Clone + 'static> LocalKey<T> {
    /// Clones the current value.
    ///
    /// # Panics
    ///
    /// If the key has no value here.
    #[track_caller]
    pub fn get(&'static self) -> T {
        self.with(T::clone)
    }

    /// Clones the current value, or fails if the key has no value here.
    pub fn try_get(&'static self) -> Result<T, AccessError> {
        self.try_with(T::clone)
    }
}

impl<T: 'static> fmt::Debug for LocalKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("LocalKey { .. }")
    }
}

/// Holds the enclosing scope's value, and puts it back at the end, even in a panic.
struct Scope<'a, T: 'static> {
    key: &'static LocalKey<T>,
    outer: &'a mut Option<T>,
}

impl<T: 'static> Drop for Scope<'_, T> {
    fn drop(&mut self) {
        let restored = self.key.exchange(self.outer);
        debug_assert!(restored.is_ok(), "a borrow that starts in a scope ends in it");
    }
}

pin_project! {
    /// The future of [`LocalKey::scope`].
    pub struct TaskLocalFuture<T, F>
    where
        T: 'static,
    {
        key: &'static LocalKey<T>,
        value: Option<T>,
        #[pin]
        future: Option<F>,
        #[pin]
        pinned: PhantomPinned,
    }

    impl<T: 'static, F> PinnedDrop for TaskLocalFuture<T, F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if this.future.is_some() {
                // Where no scope can be entered, the future has to go without its value.
                let _scope = this.key.enter(this.value);
                this.future.set(None);
            }
        }
    }
}

impl<T: 'static, F> TaskLocalFuture<T, F> {
    /// Takes the value out, even after completion. From then on the future runs without one.
    pub fn take_value(self: Pin<&mut Self>) -> Option<T> {
        self.project().value.take()
    }
}

impl<T: 'static, F: Future> Future for TaskLocalFuture<T, F> {
    type Output = F::Output;

    #[track_caller]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        let _scope = this.key.must_enter(this.value);
        let future = this.future.as_mut().as_pin_mut();
        let output = ready!(future.expect("`TaskLocalFuture` polled after completion").poll(cx));
        this.future.set(None);
        Poll::Ready(output)
    }
}

impl<T: fmt::Debug + 'static, F> fmt::Debug for TaskLocalFuture<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("TaskLocalFuture");
        match &self.value {
            Some(value) => fields.field("value", value),
            None => fields.field("value", &format_args!("<missing>")),
        };
        fields.finish()
    }
}

/// The error of reading a [`LocalKey`] where it has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AccessError(());

impl fmt::Debug for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AccessError")
    }
}

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("task-local value not set")
    }
}

impl core::error::Error for AccessError {}
