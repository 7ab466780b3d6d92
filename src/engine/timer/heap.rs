//! The armed timers of one shard, earliest first: a four-way heap whose entries can be found by key.

use alloc::vec::Vec;
use core::task::Waker;

use slab::Slab;

use super::{MILLISECOND, Tick};

const CHILDREN: usize = 4;

/// An emptied heap with room for more timers than this gives its memory back.
const KEPT_CAPACITY: usize = 4096;

/// A crowd of more timers than this is not walked through until it is near. Each wake-up before
/// then would do that again.
const LONGEST_WALK: usize = 256;

/// Stays valid from `insert` until `remove`, whether or not the timer has fired.
pub(super) type Key = u32;

#[derive(Default)]
pub(super) struct Heap {
    nodes: Vec<Node>,
    timers: Slab<Timer>,
}

#[derive(Clone, Copy)]
struct Node {
    deadline: Tick,
    key: Key,
    /// How many ticks late the timer may fire, in order to share a wake-up.
    slack: u32,
}

struct Timer {
    /// The timer's place in `nodes`, or `None` once it has fired.
    position: Option<u32>,
    waker: Option<Waker>,
}

impl Heap {
    pub(super) fn insert(&mut self, deadline: Tick, slack: u32, waker: Option<Waker>) -> Key {
        let key = self.timers.insert(Timer { position: None, waker });
        let key = Key::try_from(key).expect("too many timers");
        self.rearm(key, deadline, slack);
        key
    }

    /// Gives a timer a new deadline, whether or not it has fired.
    pub(super) fn rearm(&mut self, key: Key, deadline: Tick, slack: u32) {
        let node = Node { deadline, key, slack };
        let position = match self.timers[key as usize].position {
            Some(position) => position as usize,
            None => {
                self.nodes.push(node);
                self.nodes.len() - 1
            }
        };
        self.settle(node, position);
    }

    /// Forgets a timer, and returns its waker for the caller to drop.
    pub(super) fn remove(&mut self, key: Key) -> Option<Waker> {
        let timer = self.timers.remove(key as usize);
        if let Some(position) = timer.position {
            self.unlink(position as usize);
        }
        if self.timers.is_empty() && self.timers.capacity() > KEPT_CAPACITY {
            *self = Self::default();
        }
        timer.waker
    }

    /// The waker of a timer, or `None` if it has fired.
    pub(super) fn waker(&mut self, key: Key) -> Option<&mut Option<Waker>> {
        let timer = &mut self.timers[key as usize];
        timer.position.map(|_| &mut timer.waker)
    }

    pub(super) fn earliest(&self) -> Option<Tick> {
        self.nodes.first().map(|node| node.deadline)
    }

    /// Fires the timers that are due at `now`, in order.
    pub(super) fn fire(&mut self, now: Tick, woken: &mut Vec<Waker>) {
        while self.earliest().is_some_and(|deadline| deadline <= now) {
            let timer = &mut self.timers[self.nodes[0].key as usize];
            timer.position = None;
            woken.extend(timer.waker.take());
            self.unlink(0);
        }
    }

    /// When to wake up: at the last of the deadlines that can be served together with the first.
    pub(super) fn wake_at(&self, now: Tick) -> Option<Tick> {
        let earliest = self.earliest()?;
        let is_near = earliest.saturating_sub(now) <= MILLISECOND;
        let mut steps_left = if is_near { usize::MAX } else { LONGEST_WALK };
        let (mut limit, mut last) = (Tick::MAX, earliest);
        self.visit(0, &mut |node| {
            limit = limit.min(node.deadline.saturating_add(node.slack.into()));
            last = if node.deadline <= limit { last.max(node.deadline) } else { last };
            steps_left = steps_left.saturating_sub(1);
            node.deadline < limit && steps_left > 0
        });
        Some(if steps_left > 0 { last.min(limit) } else { earliest })
    }

    /// Calls `enter` on a node, and goes on to its children if that returns `true`.
    fn visit(&self, position: usize, enter: &mut impl FnMut(&Node) -> bool) {
        if enter(&self.nodes[position]) {
            self.children(position).for_each(|child| self.visit(child, enter));
        }
    }

    fn children(&self, position: usize) -> core::ops::Range<usize> {
        let first = position * CHILDREN + 1;
        first..self.nodes.len().min(first + CHILDREN)
    }

    fn unlink(&mut self, position: usize) {
        if let Some(last) = self.nodes.pop().filter(|_| position < self.nodes.len()) {
            self.settle(last, position);
        }
    }

    /// Fills the hole at `position` with `node`, which moves up or down to where it belongs.
    fn settle(&mut self, node: Node, mut position: usize) {
        while position > 0 && self.nodes[(position - 1) / CHILDREN].deadline > node.deadline {
            let parent = (position - 1) / CHILDREN;
            self.place(self.nodes[parent], position);
            position = parent;
        }
        while let Some(child) = self
            .children(position)
            .min_by_key(|&child| self.nodes[child].deadline)
            .filter(|&child| self.nodes[child].deadline < node.deadline)
        {
            self.place(self.nodes[child], position);
            position = child;
        }
        self.place(node, position);
    }

    fn place(&mut self, node: Node, position: usize) {
        self.nodes[position] = node;
        self.timers[node.key as usize].position = Some(position as u32);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn agrees_with_a_sorted_list() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut heap, mut now) = (Heap::default(), 0);
            // The deadline and the slack of each timer, or `None` once it has fired.
            let mut model = BTreeMap::<Key, Option<(Tick, u32)>>::new();
            for _ in 0..500 {
                let (deadline, slack) = (now + random.u64(0..400), random.u32(0..20));
                match (random.u8(0..6), random.choice(model.keys().copied())) {
                    (0, Some(key)) => {
                        heap.remove(key);
                        model.remove(&key);
                    }
                    (1, Some(key)) => {
                        heap.rearm(key, deadline, slack);
                        model.insert(key, Some((deadline, slack)));
                    }
                    (2, _) => {
                        now += random.u64(0..40);
                        heap.fire(now, &mut Vec::new());
                        model.values_mut().for_each(|timer| *timer = timer.filter(|t| t.0 > now));
                    }
                    _ => drop(
                        model.insert(heap.insert(deadline, slack, None), Some((deadline, slack))),
                    ),
                }

                for (&key, timer) in &model {
                    assert_eq!(heap.waker(key).is_some(), timer.is_some(), "seed {seed}");
                }
                let armed = || model.values().flatten();
                assert_eq!(heap.earliest(), armed().map(|timer| timer.0).min(), "seed {seed}");
                let latest = armed().map(|&(deadline, slack)| deadline + Tick::from(slack)).min();
                assert!((heap.earliest()..=latest).contains(&heap.wake_at(now)), "seed {seed}");
            }
        }
    }

    #[test]
    fn neighbours_share_a_wake_up_and_a_lone_timer_is_exact() {
        let mut heap = Heap::default();
        for deadline in [1000, 1400, 1900, 5000] {
            heap.insert(deadline, 1000, None);
        }
        assert_eq!(heap.wake_at(0), Some(1900));
        heap.fire(1900, &mut Vec::new());
        assert_eq!(heap.wake_at(1900), Some(5000));
    }

    #[test]
    fn a_crowd_is_walked_through_only_once_it_is_near() {
        let mut heap = Heap::default();
        for deadline in 9000..9500 {
            heap.insert(deadline, 1000, None);
        }
        assert_eq!(heap.wake_at(0), Some(9000));
        assert_eq!(heap.wake_at(8500), Some(9499));
    }
}
