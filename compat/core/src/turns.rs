//! Polled reads, writes and seeks on a stream that runs one call at a time.
//!
//! A call is a boxed future that owns the stream and a buffer, and gives both back when it ends.
//! The crate's documentation says which call may interrupt which.

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use tokaido::io::{self, ErrorKind, ReadBuf, SeekFrom};

use crate::signals::{Role, Signals};

/// The most that one read or write moves.
const MOST: usize = 64 * 1024;

/// What a call owns while it runs.
pub(crate) struct Loan<T> {
    pub(crate) stream: T,
    /// The room for a read, or the bytes that are yet to be written.
    pub(crate) bytes: Vec<u8>,
    pub(crate) target: SeekFrom,
    pub(crate) on_shutdown: Option<fn(&mut T)>,
    pub(crate) signals: Arc<Signals>,
}

/// What a call gives back: the loan, and its count or offset unless it was interrupted.
pub(crate) type Ended<T> = (Loan<T>, Option<io::Result<u64>>);

/// Makes the future of one kind of call.
pub(crate) type Start<T, F> = fn(Loan<T>) -> Pin<Box<F>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Read,
    Write,
    Flush,
    Shutdown,
    Seek(SeekFrom),
}

impl Operation {
    fn role(self) -> Role {
        match self {
            Self::Read => Role::Reader,
            Self::Write | Self::Flush | Self::Shutdown => Role::Writer,
            Self::Seek(_) => Role::Seeker,
        }
    }
}

/// Which waiting calls may be interrupted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interrupt {
    Nothing,
    Reads,
    ReadsAndWrites,
}

enum State<T, F: ?Sized> {
    Idle(T),
    Busy(Pin<Box<F>>, Operation, Start<T, F>),
    /// A call panicked, and took the stream with it.
    Lost,
}

/// A writer's call that has made way for a read, or that waits for one to end. It runs next.
struct Suspended<T, F: ?Sized> {
    operation: Operation,
    start: Start<T, F>,
    bytes: Vec<u8>,
}

pub(crate) struct Turns<T, F: ?Sized> {
    state: State<T, F>,
    suspended: Option<Suspended<T, F>>,
    /// Made by the first call, with a waker for each role.
    signals: Option<(Arc<Signals>, [Waker; 3])>,
    /// The bytes that a read has fetched, and that have not been handed out.
    unread: Vec<u8>,
    /// The outcome of a read that fetched none: the end of the stream, or an error.
    empty_read: Option<io::Result<()>>,
    /// The flush, shutdown or seek that ended last, with its offset.
    done: Option<(Operation, u64)>,
    /// The error of a call other than a read, and whether a read has reported it.
    failure: Option<(io::Error, bool)>,
    /// The stream has been asked to seek.
    is_file: bool,
    /// A writer's call was made while the last read was under way, and so comes after it.
    wrote_behind_read: bool,
    pub(crate) interrupt: Interrupt,
    pub(crate) on_shutdown: Option<fn(&mut T)>,
}

impl<T, F: Future<Output = Ended<T>> + ?Sized> Turns<T, F> {
    pub(crate) const fn new(stream: T) -> Self {
        Self {
            state: State::Idle(stream),
            suspended: None,
            signals: None,
            unread: Vec::new(),
            empty_read: None,
            done: None,
            failure: None,
            is_file: false,
            wrote_behind_read: false,
            interrupt: Interrupt::Nothing,
            on_shutdown: None,
        }
    }

    pub(crate) fn poll_read(
        &mut self,
        cx: &Context<'_>,
        out: &mut ReadBuf<'_>,
        start: Start<T, F>,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty() && self.empty_read.is_none() && out.remaining() > 0 {
            self.mention_failure()?;
            match self.running()? {
                None if self.suspended.is_some() => self.resume(),
                None => self.start_read(out.remaining(), start),
                Some(_) if self.poll_call(cx, Role::Reader).is_ready() => {}
                // A call that has been woken is about to get further.
                Some(call) if self.signals().is_stirred(call.role()) => return Poll::Pending,
                Some(Operation::Read) if self.suspended.is_some() && self.is_duplex() => {
                    self.interrupt_call()
                }
                Some(call) if self.may_read_past(call) => {
                    self.interrupt_call();
                    self.start_read(out.remaining(), start);
                }
                Some(_) => return Poll::Pending,
            }
        }
        // The writer may be waiting for a wake from the call that we have dropped.
        if self.suspended.is_some() && self.running()?.is_none() {
            self.resume();
            let _: Poll<()> = self.poll_call(cx, Role::Reader);
        }
        let count = self.unread.len().min(out.remaining());
        out.put_slice(self.unread.drain(..count).as_slice());
        Poll::Ready(self.empty_read.take().unwrap_or(Ok(())))
    }

    pub(crate) fn poll_write(
        &mut self,
        cx: &Context<'_>,
        data: &[u8],
        start: Start<T, F>,
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_turn(cx, Role::Writer))?;
        if !self.is_duplex() {
            if !self.unread.is_empty() && (self.is_file || !self.wrote_behind_read) {
                let message = "a cancelled read has moved the position: read on, or seek, before \
                    writing, or call `duplex` if the stream has no position";
                return Poll::Ready(Err(io::Error::new(ErrorKind::InvalidInput, message)));
            }
            self.empty_read.take_if(|outcome| outcome.is_ok());
        }
        let bytes = data[..data.len().min(MOST)].to_vec();
        let count = bytes.len();
        self.done = None;
        self.start_in_turn(Operation::Write, start, bytes);
        // Get it under way. The bytes are ours now, whether or not it has to wait.
        let _: Poll<()> = self.poll_idle(cx, Role::Writer)?;
        Poll::Ready(Ok(count))
    }

    /// Makes a flush, a shutdown or a seek, unless an earlier poll has started it.
    pub(crate) fn poll_operation(
        &mut self,
        cx: &Context<'_>,
        operation: Operation,
        start: Start<T, F>,
    ) -> Poll<io::Result<u64>> {
        if operation.role() == Role::Seeker {
            (self.is_file, self.interrupt) = (true, Interrupt::Nothing);
        }
        loop {
            ready!(self.poll_turn(cx, operation.role()))?;
            match self.done.take() {
                Some((done, offset)) if done == operation => return Poll::Ready(Ok(offset)),
                _ => self.start_in_turn(operation, start, Vec::new()),
            }
        }
    }

    /// Lends the stream once no call has it, for a call that lasts one poll.
    pub(crate) fn poll_stream(&mut self, cx: &Context<'_>, role: Role) -> Poll<io::Result<&mut T>> {
        ready!(self.poll_idle(cx, role))?;
        self.done = None;
        let State::Idle(stream) = &mut self.state else { unreachable!("it has just become idle") };
        Poll::Ready(Ok(stream))
    }

    /// Returns the stream, once no call has it. A read is given up, since nobody could get its bytes.
    pub(crate) fn poll_take(&mut self, cx: &Context<'_>) -> Poll<io::Result<T>> {
        if !self.is_file {
            self.interrupt = Interrupt::Reads;
        }
        self.poll_idle(cx, Role::Writer).map_ok(|()| self.take_stream())
    }

    pub(crate) fn is_busy(&self) -> bool {
        matches!(self.state, State::Busy(..))
    }

    /// As [`poll_idle`](Self::poll_idle), but also ready if a call can queue behind a read. Without
    /// that, a task that reads in a loop would never leave the stream to a writer.
    fn poll_turn(&mut self, cx: &Context<'_>, role: Role) -> Poll<io::Result<()>> {
        let has_to_wait = self.interrupt == Interrupt::Nothing && !self.is_file;
        if has_to_wait && self.running()? == Some(Operation::Read) && self.suspended.is_none() {
            return Poll::Ready(self.take_failure());
        }
        self.poll_idle(cx, role)
    }

    /// Is ready once no call is under way, with the error of one that has failed.
    fn poll_idle(&mut self, cx: &Context<'_>, role: Role) -> Poll<io::Result<()>> {
        loop {
            match (self.running()?, self.interrupt) {
                (None, _) if self.suspended.is_some() => self.resume(),
                (None, _) => return Poll::Ready(self.take_failure()),
                // One more poll could fetch bytes, which would stand in the way of a write.
                (Some(Operation::Read), Interrupt::Reads) => self.displace_read(role),
                _ if self.poll_call(cx, role).is_ready() => {}
                (Some(Operation::Read), Interrupt::ReadsAndWrites)
                    if !self.signals().is_stirred(Role::Reader) =>
                {
                    self.displace_read(role);
                }
                _ => return Poll::Pending,
            }
        }
    }

    fn take_failure(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), |(error, _)| Err(error))
    }

    /// Has a read report a failed write once, since the answer that it waits for will not come.
    fn mention_failure(&mut self) -> io::Result<()> {
        let Some((error, mentioned @ false)) = &mut self.failure else { return Ok(()) };
        *mentioned = true;
        Err(io::Error::new(error.kind(), error.to_string()))
    }

    fn is_duplex(&self) -> bool {
        self.interrupt == Interrupt::ReadsAndWrites
    }

    fn may_read_past(&mut self, call: Operation) -> bool {
        self.is_duplex() && call.role() == Role::Writer && self.signals().is_stirred(Role::Reader)
    }

    fn running(&self) -> io::Result<Option<Operation>> {
        match self.state {
            State::Idle(_) => Ok(None),
            State::Busy(_, operation, _) => Ok(Some(operation)),
            State::Lost => Err(io::Error::other("the stream has panicked")),
        }
    }

    fn signals_and_wakers(&mut self) -> &(Arc<Signals>, [Waker; 3]) {
        self.signals.get_or_insert_with(|| {
            let signals = Arc::<Signals>::default();
            signals.set_stirred(Role::Reader, true);
            let wakers = [Role::Reader, Role::Writer, Role::Seeker].map(|role| signals.waker(role));
            (signals, wakers)
        })
    }

    fn signals(&mut self) -> &Arc<Signals> {
        &self.signals_and_wakers().0
    }

    fn take_stream(&mut self) -> T {
        match mem::replace(&mut self.state, State::Lost) {
            State::Idle(stream) => stream,
            _ => unreachable!("a call has the stream"),
        }
    }

    fn start(&mut self, operation: Operation, start: Start<T, F>, bytes: Vec<u8>) {
        let target = match operation {
            // The stream is ahead of its user by the unread bytes.
            Operation::Seek(SeekFrom::Current(distance)) => {
                SeekFrom::Current(distance.saturating_sub(self.unread.len() as i64))
            }
            Operation::Seek(absolute) => absolute,
            _ => SeekFrom::Current(0),
        };
        let (on_shutdown, signals) = (self.on_shutdown, Arc::clone(self.signals()));
        let loan = Loan { stream: self.take_stream(), bytes, target, on_shutdown, signals };
        self.state = State::Busy(start(loan), operation, start);
    }

    /// Starts a call for which [`poll_turn`](Self::poll_turn) was ready.
    fn start_in_turn(&mut self, operation: Operation, start: Start<T, F>, bytes: Vec<u8>) {
        if self.is_busy() {
            self.suspended = Some(Suspended { operation, start, bytes });
            self.wrote_behind_read = true;
        } else {
            self.start(operation, start, bytes);
        }
    }

    fn start_read(&mut self, room: usize, start: Start<T, F>) {
        self.wrote_behind_read = false;
        let mut bytes = mem::take(&mut self.unread);
        bytes.resize(room.min(MOST), 0);
        self.done.take_if(|(done, _)| done.role() == Role::Seeker);
        self.start(Operation::Read, start, bytes);
    }

    fn resume(&mut self) {
        if let Some(Suspended { operation, start, bytes }) = self.suspended.take() {
            self.start(operation, start, bytes);
        }
    }

    /// Polls the call under way on behalf of all who wait for it, the task of `cx` included.
    fn poll_call(&mut self, cx: &Context<'_>, role: Role) -> Poll<()> {
        let State::Busy(mut call, operation, start) = mem::replace(&mut self.state, State::Lost)
        else {
            unreachable!("no call is under way");
        };
        let (signals, wakers) = self.signals_and_wakers();
        signals.register(cx, role);
        signals.set_stirred(operation.role(), false);
        let mut cx = Context::from_waker(&wakers[operation.role() as usize]);
        let Poll::Ready(ended) = call.as_mut().poll(&mut cx) else {
            self.state = State::Busy(call, operation, start);
            return Poll::Pending;
        };
        signals.set_stirred(Role::Reader, true);
        signals.wake_others(role);
        self.record(operation, start, ended);
        Poll::Ready(())
    }

    /// Interrupts a read for the task in `role`. The reader has to make it again.
    fn displace_read(&mut self, role: Role) {
        self.interrupt_call();
        self.signals().wake_others(role);
    }

    fn interrupt_call(&mut self) {
        let State::Busy(mut call, operation, start) = mem::replace(&mut self.state, State::Lost)
        else {
            unreachable!("no call is under way");
        };
        let ended = self.signals().interrupt(call.as_mut());
        self.record(operation, start, ended);
    }

    /// Takes the stream back, and keeps the call's outcome for whoever asks for it.
    fn record(&mut self, operation: Operation, start: Start<T, F>, (loan, outcome): Ended<T>) {
        let Loan { stream, mut bytes, .. } = loan;
        self.state = State::Idle(stream);
        match (operation, outcome) {
            (Operation::Read, None) => {}
            (Operation::Read, Some(Ok(count @ 1..))) => {
                bytes.truncate(count as usize);
                self.unread = bytes;
            }
            (Operation::Read, Some(empty)) => self.empty_read = Some(empty.map(drop)),
            (_, None) => self.suspended = Some(Suspended { operation, start, bytes }),
            (_, Some(Err(error))) => self.failure = Some((error, operation.role() != Role::Writer)),
            (Operation::Write, Some(Ok(_))) => {}
            (_, Some(Ok(offset))) => {
                if operation.role() == Role::Seeker {
                    (self.unread, self.empty_read) = (Vec::new(), None);
                }
                self.done = Some((operation, offset));
            }
        }
    }
}
