//! Stacks whose names have been looked up.

use std::ffi::c_void;
use std::fmt;
use std::path::Path;

/// One stack of a [`Trace`](super::Trace).
#[derive(Clone, Debug)]
pub struct Backtrace(pub(super) Vec<BacktraceFrame>);

impl Backtrace {
    pub(super) fn resolve(stack: &backtrace::Backtrace) -> Self {
        let mut stack = stack.clone();
        stack.resolve();
        Self(stack.frames().iter().map(BacktraceFrame::new).collect())
    }

    /// The frames, from the future that waits out to the root.
    pub fn frames(&self) -> impl Iterator<Item = &BacktraceFrame> {
        self.0.iter()
    }
}

/// One call on a stack.
#[derive(Clone, Debug)]
pub struct BacktraceFrame {
    ip: usize,
    function: usize,
    pub(super) symbols: Vec<BacktraceSymbol>,
}

impl BacktraceFrame {
    fn new(frame: &backtrace::BacktraceFrame) -> Self {
        let symbol = |symbol: &backtrace::BacktraceSymbol| BacktraceSymbol {
            demangled: symbol.name().map(|name| name.to_string()),
            symbol: symbol.clone(),
        };
        Self {
            ip: frame.ip() as usize,
            function: frame.symbol_address() as usize,
            symbols: frame.symbols().iter().map(symbol).collect(),
        }
    }

    /// The address at which the function goes on when the call returns.
    pub fn ip(&self) -> *mut c_void {
        self.ip as _
    }

    /// The address at which the function begins.
    pub fn symbol_address(&self) -> *mut c_void {
        self.function as _
    }

    /// The functions that were inlined at this place, innermost first, and then the frame's own.
    pub fn symbols(&self) -> impl Iterator<Item = &BacktraceSymbol> {
        self.symbols.iter()
    }
}

/// A function, and a place in it. What the program's symbols and debug info lack is `None`.
#[derive(Clone)]
pub struct BacktraceSymbol {
    pub(super) symbol: backtrace::BacktraceSymbol,
    demangled: Option<String>,
}

impl BacktraceSymbol {
    /// The name as the linker knows it.
    pub fn name_raw(&self) -> Option<&[u8]> {
        self.symbol.name().map(|name| name.as_bytes())
    }

    /// The name as a path, with the compiler's hash.
    pub fn name_demangled(&self) -> Option<&str> {
        self.demangled.as_deref()
    }

    /// The address of the function.
    pub fn addr(&self) -> Option<*mut c_void> {
        self.symbol.addr()
    }

    /// The source file.
    pub fn filename(&self) -> Option<&Path> {
        self.symbol.filename()
    }

    /// The line, counting from 1.
    pub fn lineno(&self) -> Option<u32> {
        self.symbol.lineno()
    }

    /// The column, counting from 1.
    pub fn colno(&self) -> Option<u32> {
        self.symbol.colno()
    }
}

impl fmt::Debug for BacktraceSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.symbol, f)
    }
}
