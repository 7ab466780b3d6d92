//! poll(2): works on any Unix, at a cost that grows with the number of descriptors.
//!
//! The registrations live in a table of ours. A wait polls a copy of it, so whoever changes the
//! table interrupts the wait, which then takes a new copy.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::events::shrink;
use super::select::Named;
use super::{Abilities, Backend, Event, Events, Interest, Raw, Timeout, Trigger, Watch, os};
use crate::sys::pipe;

pub(super) const NAMES: &[Named] = &[("poll", || Ok(Box::new(Fallback::new()?)))];

/// How long `delete` gives an interrupted poll(2) to return.
const RELEASE_LIMIT: Duration = Duration::from_millis(100);

/// A set of up to so many descriptors is cheap enough to poll whenever somebody asks.
const SMALL_SET: usize = 256;

/// A larger one is left alone this long for each descriptor, which is a few times what polling it takes.
const PAUSE_EACH: Duration = Duration::from_nanos(500);

/// How often the descriptors are polled one by one, when the kernel refuses them together.
const PROBE_INTERVAL: Duration = Duration::from_millis(1);

struct Fallback {
    table: Mutex<Table>,
    /// Signalled when poll(2) has returned, if a `delete` is waiting for that.
    returned: Condvar,
    interrupt_sender: File,
    interrupt_receiver: File,
}

#[derive(Default)]
struct Table {
    watches: BTreeMap<Raw, Watch>,
    /// Counts the changes to `watches`, so that a copy is reused while it is current.
    version: u64,
    /// The version that a thread is blocked on, in poll(2).
    polling: Option<u64>,
    /// A byte is in the interrupt pipe.
    interrupted: bool,
    /// `wake` was called, and no wait has returned since.
    woken: bool,
    deleting: usize,
    throttled_until: Option<Instant>,
}

/// A copy of the table: the armed descriptors with their keys, and last the interrupt pipe.
#[derive(Default)]
struct Buffer {
    version: Option<u64>,
    entries: Vec<libc::pollfd>,
    keys: Vec<usize>,
}

impl Fallback {
    fn new() -> io::Result<Self> {
        let [interrupt_receiver, interrupt_sender] = pipe::open()?;
        let (table, returned) = (Mutex::default(), Condvar::new());
        Ok(Self { table, returned, interrupt_sender, interrupt_receiver })
    }

    fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn changed(&self, table: &mut Table) -> io::Result<()> {
        table.version += 1;
        self.interrupt(table)
    }

    /// Makes poll(2) return, if a thread is in it. At most one byte is ever under way, so neither
    /// end of the pipe blocks.
    fn interrupt(&self, table: &mut Table) -> io::Result<()> {
        if table.polling.is_some() && !table.interrupted {
            (&self.interrupt_sender).write_all(&[0])?;
            table.interrupted = true;
        }
        Ok(())
    }

    fn finish_poll(&self, table: &mut Table) -> io::Result<()> {
        table.polling = None;
        if table.deleting > 0 {
            self.returned.notify_all();
        }
        if std::mem::take(&mut table.interrupted) {
            (&self.interrupt_receiver).read_exact(&mut [0])?;
        }
        Ok(())
    }
}

impl Backend for Fallback {
    fn abilities(&self) -> Abilities {
        Abilities { has_edges: false, has_levels: true, reports_read_closed: false }
    }

    fn is_throttled(&self) -> bool {
        self.lock().throttled_until.is_some_and(|until| Instant::now() < until)
    }

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        os::check_open(source)?;
        let mut table = self.lock();
        match table.watches.entry(source) {
            Entry::Vacant(entry) => entry.insert(watch),
            Entry::Occupied(_) => return Err(io::Error::from_raw_os_error(libc::EEXIST)),
        };
        self.changed(&mut table)
    }

    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let mut table = self.lock();
        *table.watches.get_mut(&source).ok_or_else(unknown)? = watch;
        self.changed(&mut table)
    }

    fn delete(&self, source: Raw) -> io::Result<()> {
        let mut table = self.lock();
        table.watches.remove(&source).ok_or_else(unknown)?;
        self.changed(&mut table)?;
        // poll(2) keeps its files open. Let it return, or the caller's `close` would leave a port
        // bound for a moment longer. The other thread runs nothing else on its way.
        if let Some(stale) = table.polling {
            table.deleting += 1;
            (table, _) = self
                .returned
                .wait_timeout_while(table, RELEASE_LIMIT, |table| table.polling == Some(stale))
                .unwrap_or_else(PoisonError::into_inner);
            table.deleting -= 1;
        }
        Ok(())
    }

    fn wake(&self) -> io::Result<()> {
        let mut table = self.lock();
        table.woken = true;
        self.interrupt(&mut table)
    }

    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let (copy, found) = events.begin(|_| Buffer::default());
        loop {
            let left = timeout.left();
            let mut table = self.lock();
            let left = if table.woken { Some(Duration::ZERO) } else { left };
            copy.refresh(&table, self.interrupt_receiver.as_raw_fd());
            table.polling = Some(table.version);
            drop(table);

            let result = copy.poll(left);

            let mut table = self.lock();
            let count = copy.entries.len();
            table.throttled_until =
                (count > SMALL_SET).then(|| Instant::now() + PAUSE_EACH * count as u32);
            self.finish_poll(&mut table)?;
            match result {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
                Ok(0) => {}
                Ok(_) => table.collect(copy, found),
            }
            let woken = std::mem::take(&mut table.woken);
            if woken || !found.is_empty() || left == Some(Duration::ZERO) {
                return Ok(());
            }
        }
    }
}

impl Table {
    /// Reports the entries of `polled` that are ready and still registered.
    fn collect(&mut self, polled: &Buffer, found: &mut Vec<Event>) {
        let ready = polled.entries.iter().zip(&polled.keys).filter(|(entry, _)| entry.revents != 0);
        for (entry, &key) in ready {
            let Some(watch) = self.watches.get_mut(&entry.fd).filter(|watch| watch.key == key)
            else {
                continue;
            };
            if watch.trigger == Trigger::Once {
                watch.interest = Interest::NONE;
                self.version += 1;
            }
            found.push(Event::new(key, os::readiness(entry.revents)));
        }
    }
}

impl Buffer {
    /// Returns how many entries are ready. The kernel refuses more of them at once than the limit
    /// on descriptors, which a process may lower, or than it has memory for.
    fn poll(&mut self, timeout: Option<Duration>) -> io::Result<libc::c_int> {
        match os::poll(&mut self.entries, timeout) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                std::thread::sleep(timeout.map_or(PROBE_INTERVAL, |left| left.min(PROBE_INTERVAL)));
                let mut alone = self.entries.chunks_mut(1);
                alone.try_fold(0, |ready, entry| Ok(ready + os::poll(entry, Some(Duration::ZERO))?))
            }
            result => result,
        }
    }

    fn refresh(&mut self, table: &Table, interrupt: Raw) {
        if self.version.replace(table.version) == Some(table.version) {
            return;
        }
        self.entries.clear();
        self.keys.clear();
        for (&fd, watch) in table.watches.iter().filter(|(_, it)| it.interest != Interest::NONE) {
            self.entries.push(os::request(fd, watch.interest));
            self.keys.push(watch.key);
        }
        self.entries.push(os::request(interrupt, Interest::READABLE));
        shrink(&mut self.entries);
        shrink(&mut self.keys);
    }
}

fn unknown() -> io::Error {
    io::Error::from_raw_os_error(libc::ENOENT)
}
