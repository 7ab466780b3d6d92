/// Pins local variables in place, so that `&mut variable` is a future that can be polled again.
///
/// `pin!(a, b)` replaces each variable with a `Pin<&mut _>` to its value. A second form declares
/// the variables too. The usual reason is a [`select!`](crate::select) in a loop, where an
/// operation has to outlive the rounds that it loses.
///
/// Use it when the compiler says that a future "cannot be unpinned". Unlike [`core::pin::pin!`], it
/// is a statement and has no value. A future that has to be returned or stored in a struct needs
/// `Box::pin` instead.
///
/// ```
/// # futures::executor::block_on(async {
/// let first = async { 1 };
/// tokaido::pin!(first);
///
/// tokaido::pin! {
///     let second = async { 2 };
/// }
/// assert_eq!((&mut first).await + (&mut second).await, 3);
/// # });
/// ```
///
/// Here a slow operation survives the time limits that it misses:
///
/// ```
/// use tokaido::time::{Duration, sleep, timeout};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let upload = sleep(Duration::from_millis(2500));
/// tokaido::pin!(upload);
///
/// let mut warnings = 0;
/// while timeout(Duration::from_secs(1), &mut upload).await.is_err() {
///     warnings += 1;
/// }
/// assert_eq!(warnings, 2);
/// # }
/// ```
#[macro_export]
macro_rules! pin {
    ($($name:ident),* $(,)?) => {
        $(
            #[allow(unused_mut)]
            let mut $name = $crate::__private::pin!($name);
        )*
    };
    ($(let $name:ident = $value:expr;)*) => {
        $(
            let $name = $value;
            $crate::pin!($name);
        )*
    };
    ($($other:tt)*) => {
        $crate::__private::compile_error!(
            "`pin!` takes variables: write `pin!(name)` or `pin! { let name = future; }`"
        )
    };
}
