//! How a shape of work is declared.

use crate::flavour::Flavour;

/// What a shape measures. The script knows each kind's unit, and the least difference that counts.
#[derive(Debug)]
pub enum Figure {
    /// How long one small thing waits.
    Latency,
    /// How long the whole job takes.
    Time,
    /// The CPU time of the whole run.
    Cpu,
    Bytes,
    /// Threads, descriptors or wake-ups.
    Count,
}

pub struct Shape {
    pub name: &'static str,
    pub figure: Figure,
    pub flavours: &'static [Flavour],
    /// Whether it may cost more than on tokio, because the program gets more for it.
    pub priced: bool,
    pub run: fn(Flavour) -> f64,
}

impl Shape {
    pub const fn priced(self) -> Self {
        Self { priced: true, ..self }
    }
}

/// Declares an async function as a shape, which runs as a task. After `fn` comes a plain function,
/// which is handed the flavour and makes its own runtimes.
macro_rules! shape {
    (fn $name:ident, $figure:ident, $flavours:tt) => {
        shape!(@ $name, $figure, $flavours, $name)
    };
    ($name:ident, $figure:ident, $flavours:tt) => {
        shape!(@ $name, $figure, $flavours, |flavour| flavour.run($name()))
    };
    (@ $name:ident, $figure:ident, [$($flavour:ident),+], $run:expr) => {
        $crate::shape::Shape {
            name: stringify!($name),
            figure: $crate::shape::Figure::$figure,
            flavours: &[$($crate::flavour::Flavour::$flavour),+],
            priced: false,
            run: $run,
        }
    };
}
