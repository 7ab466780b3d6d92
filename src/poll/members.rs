//! The sockets of a `PollSet`, and their places in the caller's two lists.
//!
//! A member is known by the number of the clone that it holds. That clone keeps the number from being
//! reused, so a socket that comes with the same number is the same socket.

use std::collections::HashMap;
use std::io;
use std::iter::successors;
use std::time::Instant;

use slab::Slab;

use super::Events;
use crate::sys::poll::{self, AsSource, Interest, Poller, Raw, Ready, Timeout, Trigger, Watch};

const READERS: usize = 0;
const WRITERS: usize = 1;

/// A set with no more room than this is not worth shrinking.
const SMALL_SET: usize = 64;

pub(super) struct Members {
    /// First, so that it is closed before the sockets are.
    poller: Poller,
    buffer: poll::Events,
    members: Slab<Member>,
    keys: HashMap<Raw, usize>,
    lists: [Vec<Place>; 2],
    /// The members that the kernel will not watch, because they never block: regular files.
    always_ready: Vec<usize>,
    /// A `replace` is under way, or one was cut short by a panic in the caller's code.
    unfinished: bool,
}

struct Member {
    source: Raw,
    _clone: Box<dyn Send>,
    /// What the poller watches it for.
    watched: Interest,
    /// Its last index in each list.
    last: [Option<usize>; 2],
}

/// One entry of a list.
#[derive(Clone, Copy)]
struct Place {
    source: Raw,
    key: usize,
    /// The index before this one at which the list has the same member.
    earlier: Option<usize>,
}

impl Members {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            poller: Poller::new()?,
            buffer: poll::Events::new(room_for(0)),
            members: Slab::new(),
            keys: HashMap::new(),
            lists: Default::default(),
            always_ready: Vec::new(),
            unfinished: false,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn replace<S>(&mut self, readers: &[S], writers: &[S]) -> io::Result<()>
    where
        S: AsSource + Clone + Send + 'static,
    {
        self.clear_if_unfinished();
        if self.lists_already(READERS, readers) && self.lists_already(WRITERS, writers) {
            return Ok(());
        }
        if self.members.capacity() > SMALL_SET.max(8 * (readers.len() + writers.len())) {
            // Most members are leaving. A fresh start costs little more, and frees their room.
            self.clear();
        }
        self.unfinished = true;
        self.unlist_all();
        self.list(READERS, readers);
        self.list(WRITERS, writers);
        self.remove_unlisted();
        self.unfinished = false;
        self.update_watches().inspect_err(|_| self.clear())
    }

    #[inline]
    pub(super) fn wait(&mut self, timeout: Timeout) -> io::Result<Events> {
        self.clear_if_unfinished();
        let timeout = if self.always_ready.is_empty() { timeout } else { Timeout::Zero };
        loop {
            self.poller.wait(&mut self.buffer, timeout)?;
            if !self.poller.abilities.has_levels {
                self.rearm_reported()?;
            }
            let events = if self.buffer.found().is_empty() && self.always_ready.is_empty() {
                Events::default()
            } else {
                Events {
                    readable: self.indexes(READERS, Interest::READABLE.mask()),
                    writable: self.indexes(WRITERS, Interest::WRITABLE.mask()),
                }
            };
            let expired = || match timeout {
                Timeout::Zero => true,
                Timeout::At(deadline) | Timeout::About(deadline) => Instant::now() >= deadline,
                Timeout::Never => false,
            };
            if !events.readable.is_empty() || !events.writable.is_empty() || expired() {
                return Ok(events);
            }
        }
    }

    /// Stands in for level triggering on a poller that reports each watch once.
    #[cold]
    fn rearm_reported(&self) -> io::Result<()> {
        self.buffer.found().iter().try_for_each(|event| match self.members.get(event.key) {
            Some(member) => {
                self.poller.modify(member.source, watch(&self.poller, event.key, member.watched))
            }
            None => Ok(()),
        })
    }

    /// The indexes at which `list` has the members that are ready for something in `mask`.
    #[inline]
    fn indexes(&self, list: usize, mask: Ready) -> Vec<usize> {
        let reported = self.buffer.found().iter().filter(|event| event.ready.intersects(mask));
        let keys = reported.map(|event| event.key).chain(self.always_ready.iter().copied());
        let mut indexes = Vec::new();
        for member in keys.filter_map(|key| self.members.get(key)) {
            indexes.extend(successors(member.last[list], |&index| self.lists[list][index].earlier));
        }
        indexes.sort_unstable();
        // kqueue reports each direction apart, and both at the end of a stream.
        indexes.dedup();
        indexes
    }

    fn lists_already(&self, list: usize, sockets: &[impl AsSource]) -> bool {
        let places = &self.lists[list];
        places.len() == sockets.len()
            && places.iter().zip(sockets).all(|(place, socket)| place.source == poll::raw(socket))
    }

    fn unlist_all(&mut self) {
        self.members.iter_mut().for_each(|(_, member)| member.last = [None; 2]);
    }

    fn list<S: AsSource + Clone + Send + 'static>(&mut self, list: usize, sockets: &[S]) {
        self.lists[list].truncate(sockets.len());
        for (index, socket) in sockets.iter().enumerate() {
            let source = poll::raw(socket);
            let key = match self.lists[list].get(index) {
                Some(before) if before.source == source => before.key,
                _ => self.keys.get(&source).copied().unwrap_or_else(|| self.admit(socket)),
            };
            let member = &mut self.members[key];
            let earlier = member.last[list].replace(index);
            let place = Place { source: member.source, key, earlier };
            match self.lists[list].get_mut(index) {
                Some(before) => *before = place,
                None => self.lists[list].push(place),
            }
        }
    }

    fn admit<S: AsSource + Clone + Send + 'static>(&mut self, socket: &S) -> usize {
        // Ask the clone: its descriptor is the one that stays open, and it need not be the same.
        let clone = Box::new(socket.clone());
        let source = poll::raw(&*clone);
        *self.keys.entry(source).or_insert_with(|| {
            let watched = Interest::NONE;
            self.members.insert(Member { source, _clone: clone, watched, last: [None; 2] })
        })
    }

    fn remove_unlisted(&mut self) {
        self.always_ready.retain(|&key| self.members[key].last != [None; 2]);
        self.members.retain(|_, member| {
            let listed = member.last != [None; 2];
            if !listed {
                self.keys.remove(&member.source);
                if member.watched != Interest::NONE {
                    // It is open and registered, which leaves this no way to fail.
                    let _ = self.poller.delete(member.source);
                }
            }
            listed
        });
    }

    fn update_watches(&mut self) -> io::Result<()> {
        for (key, member) in &mut self.members {
            let interest = match member.last {
                [Some(_), Some(_)] => Interest::READABLE | Interest::WRITABLE,
                [Some(_), None] => Interest::READABLE,
                [None, _] => Interest::WRITABLE,
            };
            if member.watched == interest || self.always_ready.contains(&key) {
                continue;
            }
            let watch = watch(&self.poller, key, interest);
            let result = match member.watched {
                Interest::NONE => self.poller.add(member.source, watch),
                _ => self.poller.modify(member.source, watch),
            };
            match result {
                Ok(()) => member.watched = interest,
                Err(error) if poll::is_unpollable(&error) => self.always_ready.push(key),
                Err(error) => return Err(error),
            }
        }
        self.buffer.grow_to(room_for(self.members.len()));
        Ok(())
    }

    #[inline]
    fn clear_if_unfinished(&mut self) {
        if self.unfinished {
            self.clear();
        }
    }

    #[cold]
    fn clear(&mut self) {
        self.unfinished = true;
        self.lists = Default::default();
        self.unlist_all();
        self.remove_unlisted();
        (self.members, self.keys, self.always_ready) = Default::default();
        self.buffer = poll::Events::new(room_for(0));
        self.unfinished = false;
    }
}

fn watch(poller: &Poller, key: usize, interest: Interest) -> Watch {
    let trigger = if poller.abilities.has_levels { Trigger::Level } else { Trigger::Once };
    Watch { key, interest, trigger }
}

/// One wait has to report every member: on kqueue twice, and beside the backend's own two events.
fn room_for(members: usize) -> usize {
    2 * members + 2
}
