//! The futures that wait for one source, in the order in which they came.
//!
//! Each event goes through the whole list. So the list is compacted as waiters leave, and neither
//! its size nor the cost of an event remembers a crowd that has gone.

/// Names a waiter for as long as it is in the list, wherever compaction moves it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

pub(super) struct WaiterList<T> {
    /// Sorted by ticket. A waiter that leaves makes a gap, and fewer than half are gaps.
    slots: Vec<(Ticket, Option<T>)>,
    gaps: usize,
}

impl<T> Default for WaiterList<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), gaps: 0 }
    }
}

impl<T> WaiterList<T> {
    pub(super) fn push(&mut self, waiter: T) -> Ticket {
        let ticket = Ticket(self.slots.last().map_or(0, |(last, _)| last.0 + 1));
        if self.slots.capacity() == 0 {
            // Most sources never have a second waiter.
            self.slots.reserve_exact(1);
        }
        self.slots.push((ticket, Some(waiter)));
        ticket
    }

    /// Puts `waiter` in the place of an earlier one, and returns that.
    pub(super) fn replace(&mut self, ticket: Ticket, waiter: T) -> Option<T> {
        self.slot(ticket).replace(waiter)
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<T> {
        let waiter = self.slot(ticket).take();
        self.gaps += 1;
        if 2 * self.gaps >= self.slots.len() {
            self.slots.retain(|(_, waiter)| waiter.is_some());
            self.gaps = 0;
            let wanted = 2 * self.slots.len().max(2);
            if self.slots.capacity() > 2 * wanted {
                self.slots.shrink_to(wanted);
            }
        }
        waiter
    }

    #[inline]
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter_map(|(_, waiter)| waiter.as_mut())
    }

    fn slot(&mut self, ticket: Ticket) -> &mut Option<T> {
        let index = self.slots.binary_search_by_key(&ticket, |(ticket, _)| *ticket);
        &mut self.slots[index.expect("a waiter stays in the list until it is removed")].1
    }
}
