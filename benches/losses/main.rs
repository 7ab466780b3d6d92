//! Small programs in tokio's API, which look for a loss of tokaido to tokio. This one source is
//! built on both, and `scripts/bench.py --losses` compares them.
//!
//! `list` prints a line for each case, which is a shape on one flavour of runtime: its name, its kind
//! of figure, and whether it is a priced exception. A case's name runs it and prints the figure, of
//! which less is better. Times are in nanoseconds.

#[macro_use]
mod shape;

mod files;
mod flavour;
mod measure;
mod memory;
mod neighbours;
mod order;
mod outside;
mod parallel;
mod resources;
mod sockets;
mod timers;

use std::time::Duration;

use harness::process;

/// A case that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(10);

fn main() {
    let groups = [
        order::ALL,
        outside::ALL,
        parallel::ALL,
        sockets::ALL,
        files::ALL,
        timers::ALL,
        memory::ALL,
        resources::ALL,
    ];
    let mut cases = groups.into_iter().flatten().flat_map(|shape| {
        shape.flavours.iter().map(move |&on| (format!("{}.{}", shape.name, on.name()), shape, on))
    });

    let wanted = std::env::args().nth(1).unwrap_or_else(|| harness::fail("name a case, or `list`"));
    if wanted == "list" {
        return cases
            .for_each(|(name, shape, _)| println!("{name} {:?} {}", shape.figure, shape.priced));
    }
    let Some((_, shape, flavour)) = cases.find(|(name, ..)| *name == wanted) else {
        harness::fail(&format!("no case is named `{wanted}`; `list` prints them"));
    };
    process::allow_many_files();
    process::end_after(PATIENCE);
    println!("{}", (shape.run)(flavour));
}
