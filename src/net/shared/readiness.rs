/// Waiting until an operation may succeed, and running the caller's own.
macro_rules! readiness {
    (ready, $self:ident => $io:expr) => {
        /// Waits until any of the states in `interest` holds, and returns those that do.
        ///
        /// Use it to read and write from one task with the `try_` methods. The answer is a hint:
        /// the next attempt may still fail with `WouldBlock`, and only then does this wait again.
        /// Once the other end has closed, it returns at once every time.
        ///
        /// The [module's documentation](crate::net#both-directions-in-one-task) has an example.
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: waiting consumes nothing.
        pub async fn ready(&$self, interest: Interest) -> io::Result<Ready> {
            $io.ready(interest).await
        }
    };
    (readable, $self:ident => $io:expr) => {
        /// Waits until there may be something to read.
        ///
        /// Any number of tasks may wait at once. As with [`ready`](Self::ready), the next attempt
        /// may still fail with `WouldBlock`.
        ///
        /// The [module's documentation](crate::net#readiness) has an example.
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: waiting consumes nothing.
        pub async fn readable(&$self) -> io::Result<()> {
            $io.ready(Interest::READABLE).await.map(drop)
        }
    };
    (writable, $self:ident => $io:expr) => {
        /// Waits until there may be room to write.
        ///
        /// Any number of tasks may wait at once. As with [`ready`](Self::ready), the next attempt
        /// may still fail with `WouldBlock`.
        ///
        /// The [module's documentation](crate::net#readiness) has an example.
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: waiting consumes nothing.
        pub async fn writable(&$self) -> io::Result<()> {
            $io.ready(Interest::WRITABLE).await.map(drop)
        }
    };
    (poll_read_ready, $($source:tt)+) => {
        $crate::net::shared::readiness!(@poll_readable poll_read_ready, $($source)+);
    };
    (poll_recv_ready, $($source:tt)+) => {
        $crate::net::shared::readiness!(@poll_readable poll_recv_ready, $($source)+);
    };
    (poll_write_ready, $($source:tt)+) => {
        $crate::net::shared::readiness!(@poll_writable poll_write_ready, $($source)+);
    };
    (poll_send_ready, $($source:tt)+) => {
        $crate::net::shared::readiness!(@poll_writable poll_send_ready, $($source)+);
    };
    (@poll_readable $name:ident, $self:ident => $io:expr) => {
        /// The polling form of [`readable`](Self::readable).
        ///
        /// All `poll_` methods that read share one waker: only the latest caller is woken.
        #[inline]
        pub fn $name(&$self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            $io.poll_read_ready(cx).map_ok(drop)
        }
    };
    (@poll_writable $name:ident, $self:ident => $io:expr) => {
        /// The polling form of [`writable`](Self::writable).
        ///
        /// All `poll_` methods that write share one waker: only the latest caller is woken.
        #[inline]
        pub fn $name(&$self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            $io.poll_write_ready(cx).map_ok(drop)
        }
    };
    (custom_io, $self:ident => $io:expr) => {
        /// Runs `f`, a non-blocking system call of your own, if `interest` is ready.
        ///
        /// If it is not, this fails with `WouldBlock` and does not call `f`. A `WouldBlock` from
        /// `f` clears the readiness, so `f` must return it only when the system did: otherwise the
        /// next wait may never end. Name one direction in `interest`, and call none of this type's
        /// own I/O methods from `f`.
        pub fn try_io<R>(
            &$self,
            interest: Interest,
            f: impl FnOnce() -> io::Result<R>,
        ) -> io::Result<R> {
            $io.try_custom_io(interest, f)
        }

        /// Runs `f` each time that `interest` is ready, until it returns anything but `WouldBlock`.
        ///
        /// `f` must follow the rules of [`try_io`](Self::try_io).
        ///
        /// The [module's documentation](crate::net#a-system-call-of-your-own) has an example.
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: the future completes in the same poll as `f` does.
        pub async fn async_io<R>(
            &$self,
            interest: Interest,
            f: impl FnMut() -> io::Result<R>,
        ) -> io::Result<R> {
            $io.custom_io(interest, f).await
        }
    };
}

pub(crate) use readiness;
