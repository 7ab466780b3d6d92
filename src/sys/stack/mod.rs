//! Reading the stack of a thread of this process, on Linux.
//!
//! Another thread is sent `SIGURG`, and walks its own stack in the handler. That signal is ignored
//! by default, and few programs use it. If this one does, it is left alone and no stack is read.
//!
//! [`REQUEST`] says who may touch [`FRAMES`]. The reader sets it to a thread's id. That thread's
//! handler sets it to [`WRITING`], and then to [`IDLE`], after which the frames are the reader's.

#![allow(unsafe_code)]

mod module;

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::time::Duration;
use std::{fmt, mem, ptr, thread};

use super::per_process::PerProcess;

/// Only so many of the innermost frames are kept.
const DEPTH: usize = 128;

/// How long a thread has to answer. It cannot while it waits for a disk, or has the signal blocked.
const PATIENCE_MS: u32 = 500;

const IDLE: i32 = 0;
const WRITING: i32 = -1;

static REQUEST: AtomicI32 = AtomicI32::new(IDLE);
/// Return addresses, up to the first zero.
static FRAMES: [AtomicUsize; DEPTH] = [const { AtomicUsize::new(0) }; DEPTH];

/// A thread whose stack can be asked for. It may have ended.
pub(crate) struct Thread(libc::pid_t);

impl Thread {
    pub(crate) fn current() -> Self {
        // SAFETY: the call has no arguments, and cannot fail.
        Self(unsafe { libc::syscall(libc::SYS_gettid) } as libc::pid_t)
    }

    pub(crate) fn stack(&self) -> Option<Stack> {
        static ONE_READER: PerProcess<Mutex<()>> = PerProcess::new();

        let afresh = || {
            // A child of `fork` may have inherited a request.
            REQUEST.store(IDLE, Relaxed);
            Mutex::new(())
        };
        let _reader = ONE_READER.get_or_init(afresh).lock();
        if !has_handler() || REQUEST.compare_exchange(IDLE, self.0, AcqRel, Relaxed).is_err() {
            return None;
        }
        // SAFETY: the call takes numbers only, and reaches no thread of another process.
        let is_sent =
            unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), self.0, libc::SIGURG) } == 0;
        for _ in 0..if is_sent { PATIENCE_MS } else { 0 } {
            thread::sleep(Duration::from_millis(1));
            if REQUEST.load(Acquire) == IDLE {
                let frames = FRAMES.iter().map(|frame| frame.load(Relaxed));
                return Some(Stack(frames.take_while(|&frame| frame != 0).collect()));
            }
        }
        // If the handler has begun after all, it is the one to make way for the next request.
        _ = REQUEST.compare_exchange(self.0, IDLE, Relaxed, Relaxed);
        None
    }
}

/// Installs the handler, unless the program has one of its own. Tells whether ours is in place.
fn has_handler() -> bool {
    let ours = on_signal as *const () as libc::sighandler_t;
    // SAFETY: zeros are a valid `sigaction` with an empty mask, and the pointers outlive the calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGURG, ptr::null(), &mut action);
        if action.sa_sigaction != libc::SIG_DFL {
            return action.sa_sigaction == ours;
        }
        // The unwinder sets itself up at its first use, which must not be in a handler.
        backtrace::trace_unsynchronized(|_| true);
        (action.sa_sigaction, action.sa_flags) = (ours, libc::SA_RESTART);
        libc::sigaction(libc::SIGURG, &action, ptr::null_mut()) == 0
    }
}

/// It neither allocates nor takes a lock of ours, since the thread may be in the middle of either.
extern "C" fn on_signal(_: c_int) {
    if REQUEST.compare_exchange(Thread::current().0, WRITING, Acquire, Relaxed).is_err() {
        return;
    }
    let mut places = FRAMES.iter();
    // The frames up to this one, and the kernel's trampoline after it, are not the program's.
    let mut beyond_handler = None;
    let on_frame = |frame: &backtrace::Frame| match &mut beyond_handler {
        None => {
            beyond_handler =
                ptr::addr_eq(frame.symbol_address(), on_signal as *const ()).then_some(false);
            true
        }
        Some(beyond_trampoline @ false) => {
            *beyond_trampoline = true;
            true
        }
        Some(true) => {
            places.next().inspect(|place| place.store(frame.ip().addr(), Relaxed)).is_some()
        }
    };
    // SAFETY: on Linux the walk needs no lock, and `errno` is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        backtrace::trace_unsynchronized(on_frame);
        *libc::__errno_location() = errno;
    }
    places.for_each(|place| place.store(0, Relaxed));
    REQUEST.store(IDLE, Release);
}

/// Return addresses, innermost first.
pub(crate) struct Stack(Vec<usize>);

impl Stack {
    pub(crate) fn here() -> Option<Self> {
        let mut frames = Vec::new();
        let on_frame = |frame: &backtrace::Frame| {
            frames.push(frame.ip().addr());
            frames.len() < DEPTH
        };
        // SAFETY: on Linux the walk needs no lock.
        unsafe { backtrace::trace_unsynchronized(on_frame) };
        Some(Self(frames))
    }

    /// Each call, the inlined ones too. It is slow the first time, and for one thread at a time.
    pub(crate) fn describe(&self) -> Vec<Call> {
        // A child of `fork` that inherits this has inherited the lock of `backtrace` too.
        static IS_RESOLVING: AtomicBool = AtomicBool::new(false);

        let may_resolve = !IS_RESOLVING.swap(true, SeqCst);
        let mut calls = Vec::new();
        for &address in self.0.iter().filter(|&&address| address != 0) {
            let known = calls.len();
            if may_resolve {
                backtrace::resolve(address as *mut _, |symbol| {
                    calls.extend(Call::of(address, symbol))
                });
            }
            if calls.len() == known {
                // The call is the instruction before the one that it returns to.
                let location = module::containing(address - 1);
                calls.push(Call { address, name: None, source: None, location });
            }
        }
        IS_RESOLVING.store(!may_resolve, SeqCst);
        calls
    }
}

pub(crate) struct Call {
    /// Where it returns to. Inlined calls share that.
    pub(crate) address: usize,
    pub(crate) name: Option<String>,
    /// The file and the line.
    pub(crate) source: Option<(String, u32)>,
    /// The module and the offset in it, if there is no name.
    pub(crate) location: Option<(Module, usize)>,
}

impl Call {
    fn of(address: usize, symbol: &backtrace::Symbol) -> Option<Self> {
        let file = symbol.filename().map(|file| file.display().to_string());
        let name = Some(format!("{:#}", symbol.name()?));
        Some(Self { address, name, source: file.zip(symbol.lineno()), location: None })
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, &self.source, &self.location) {
            (Some(name), Some((file, line)), _) => write!(f, "{name} at {file}:{line}"),
            (Some(name), None, _) => f.write_str(name),
            (None, _, Some((module, offset))) => write!(f, "{}+{offset:#x}", module.name()),
            (None, _, None) => f.write_str("code that belongs to no file"),
        }
    }
}

/// An executable or a shared library.
#[derive(PartialEq)]
pub(crate) struct Module {
    pub(crate) path: String,
    pub(crate) build_id: Option<String>,
}

impl Module {
    pub(crate) fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }
}
