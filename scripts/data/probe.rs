//! The start of the program with which `scripts/api.py` asks the compiler about auto traits.
#![allow(warnings)]

use std::cell::Cell;
use std::future::Future;
use std::io::{self, SeekFrom};
use std::marker::{PhantomData, PhantomPinned};
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};

/// A type argument that meets most bounds, and has the auto traits of `T`. It is never made.
struct Like<T>(PhantomData<T>);

type Plain = Like<()>;
type NotSync = Like<Cell<()>>;
type NotSend = Like<std::sync::MutexGuard<'static, ()>>;
type Neither = Like<*mut Cell<()>>;
type Pinned = Like<PhantomPinned>;

macro_rules! pretend {
    ($($trait:path { $(type $name:ident = $ty:ty;)? $(fn $method:ident $args:tt -> $output:ty;)* })*) => {$(
        impl<T> $trait for Like<T> {
            $(type $name = $ty;)?
            $(fn $method $args -> $output { any() })*
        }
    )*};
}

type Polled<T> = Poll<io::Result<T>>;

pretend! {
    Clone { fn clone(&self) -> Self; }
    Default { fn default() -> Self; }
    AsRawFd { fn as_raw_fd(&self) -> RawFd; }
    AsRef<[u8]> { fn as_ref(&self) -> &[u8]; }
    AsRef<std::path::Path> { fn as_ref(&self) -> &std::path::Path; }
    AsRef<std::ffi::OsStr> { fn as_ref(&self) -> &std::ffi::OsStr; }
    Future { type Output = Self; fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<Self>; }
    AsyncRead { fn poll_read(self: Pin<&mut Self>, _: &mut Context, _: &mut ReadBuf) -> Polled<()>; }
    AsyncBufRead {
        fn poll_fill_buf(self: Pin<&mut Self>, _: &mut Context) -> Polled<&'static [u8]>;
        fn consume(self: Pin<&mut Self>, _: usize) -> ();
    }
    AsyncWrite {
        fn poll_write(self: Pin<&mut Self>, _: &mut Context, _: &[u8]) -> Polled<usize>;
        fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Polled<()>;
        fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Polled<()>;
    }
    AsyncSeek {
        fn start_seek(self: Pin<&mut Self>, _: SeekFrom) -> io::Result<()>;
        fn poll_complete(self: Pin<&mut Self>, _: &mut Context) -> Polled<u64>;
    }
}

fn any<T>() -> T {
    unreachable!("probes are only type-checked")
}

/// Stands for the type that a closure would return.
struct Probe<T>(PhantomData<T>);

fn result_of<T>(_: impl FnOnce() -> T) -> Probe<T> {
    Probe(PhantomData)
}

/// An inherent method wins over a trait's, but only where its bounds hold.
macro_rules! auto_traits {
    ($($method:ident: $trait:ident),*) => {
        trait Lacks {
            $(fn $method(&self) -> &'static str { "" })*
        }
        impl<T> Lacks for Probe<T> {}
        $(impl<T: $trait> Probe<T> {
            fn $method(&self) -> &'static str { stringify!($trait) }
        })*

        macro_rules! probe {
            ($value:expr) => {
                || {
                    let probe = result_of(|| $value);
                    [$(probe.$method()),*]
                }
            };
        }
    };
}

auto_traits!(send: Send, sync: Sync, unpin: Unpin, unwind: UnwindSafe, shared: RefUnwindSafe);

type Traits = [&'static str; 5];

fn main() {
    for probe in PROBES {
        println!("{}", probe().join(" "));
    }
}
