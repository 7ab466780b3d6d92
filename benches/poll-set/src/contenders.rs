//! Each way of waiting, behind one interface.

use std::io;
use std::net::UdpSocket;
use std::num::NonZeroUsize;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use mio::unix::SourceFd;
use tokaido::poll::PollSet;

pub type Socket = Arc<UdpSocket>;

pub trait Contender {
    /// Returns how many sockets are readable now.
    fn wait(&mut self) -> io::Result<usize>;

    /// Takes note that `sockets[index]` has taken the place of `old`.
    fn replace(&mut self, sockets: &[Socket], index: usize, old: &Socket) -> io::Result<()>;
}

type Open = fn(&[Socket]) -> io::Result<Box<dyn Contender>>;

pub const CONTENDERS: [(&str, Open); 5] = [
    ("PollSet", open_poll_set),
    ("bare epoll", Epoll::open),
    ("poll(2)", Poll::open),
    ("polling", Polling::open),
    ("mio", Mio::open),
];

fn check(result: libc::c_int) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::last_os_error())
}

fn open_poll_set(sockets: &[Socket]) -> io::Result<Box<dyn Contender>> {
    let mut set = PollSet::new()?;
    set.prepare(sockets, &[])?;
    Ok(Box::new(set))
}

impl Contender for PollSet {
    fn wait(&mut self) -> io::Result<usize> {
        Ok(self.events(Some(Duration::ZERO))?.readable().len())
    }

    fn replace(&mut self, sockets: &[Socket], _: usize, _: &Socket) -> io::Result<()> {
        self.prepare(sockets, &[])
    }
}

struct Epoll(OwnedFd, Vec<libc::epoll_event>);

impl Epoll {
    fn open(sockets: &[Socket]) -> io::Result<Box<dyn Contender>> {
        // SAFETY: the call returns a new descriptor, or -1.
        let fd = unsafe { OwnedFd::from_raw_fd(check(libc::epoll_create1(0))? as _) };
        let epoll = Self(fd, vec![libc::epoll_event { events: 0, u64: 0 }; sockets.len()]);
        sockets.iter().try_for_each(|socket| epoll.control(libc::EPOLL_CTL_ADD, socket))?;
        Ok(Box::new(epoll))
    }

    fn control(&self, operation: libc::c_int, socket: &Socket) -> io::Result<()> {
        let (epoll, socket) = (self.0.as_raw_fd(), socket.as_raw_fd());
        let mut event = libc::epoll_event { events: libc::EPOLLIN as u32, u64: socket as u64 };
        // SAFETY: the event outlives the call.
        check(unsafe { libc::epoll_ctl(epoll, operation, socket, &mut event) }).map(drop)
    }
}

impl Contender for Epoll {
    fn wait(&mut self) -> io::Result<usize> {
        let Self(epoll, events) = self;
        // SAFETY: the pointer and the length are one vector's.
        check(unsafe {
            libc::epoll_wait(epoll.as_raw_fd(), events.as_mut_ptr(), events.len() as _, 0)
        })
    }

    fn replace(&mut self, sockets: &[Socket], index: usize, old: &Socket) -> io::Result<()> {
        self.control(libc::EPOLL_CTL_DEL, old)?;
        self.control(libc::EPOLL_CTL_ADD, &sockets[index])
    }
}

struct Poll(Vec<libc::pollfd>);

impl Poll {
    fn open(sockets: &[Socket]) -> io::Result<Box<dyn Contender>> {
        let entry =
            |it: &Socket| libc::pollfd { fd: it.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        Ok(Box::new(Self(sockets.iter().map(entry).collect())))
    }
}

impl Contender for Poll {
    fn wait(&mut self) -> io::Result<usize> {
        // SAFETY: the pointer and the length are one vector's.
        check(unsafe { libc::poll(self.0.as_mut_ptr(), self.0.len() as _, 0) })
    }

    fn replace(&mut self, sockets: &[Socket], index: usize, _: &Socket) -> io::Result<()> {
        self.0[index].fd = sockets[index].as_raw_fd();
        Ok(())
    }
}

struct Polling(polling::Poller, polling::Events);

impl Polling {
    fn open(sockets: &[Socket]) -> io::Result<Box<dyn Contender>> {
        let room = NonZeroUsize::MIN.saturating_add(sockets.len() + 1);
        let polling = Self(polling::Poller::new()?, polling::Events::with_capacity(room));
        (0..sockets.len()).try_for_each(|index| polling.add(sockets, index))?;
        Ok(Box::new(polling))
    }

    fn add(&self, sockets: &[Socket], index: usize) -> io::Result<()> {
        let event = polling::Event::readable(index);
        // SAFETY: the sockets outlive every poller.
        unsafe { self.0.add_with_mode(&sockets[index], event, polling::PollMode::Level) }
    }
}

impl Contender for Polling {
    fn wait(&mut self) -> io::Result<usize> {
        self.1.clear();
        self.0.wait(&mut self.1, Some(Duration::ZERO))
    }

    fn replace(&mut self, sockets: &[Socket], index: usize, old: &Socket) -> io::Result<()> {
        self.0.delete(old)?;
        self.add(sockets, index)
    }
}

struct Mio(mio::Poll, mio::Events);

impl Mio {
    fn open(sockets: &[Socket]) -> io::Result<Box<dyn Contender>> {
        let mio = Self(mio::Poll::new()?, mio::Events::with_capacity(sockets.len()));
        (0..sockets.len()).try_for_each(|index| mio.add(sockets, index))?;
        Ok(Box::new(mio))
    }

    fn add(&self, sockets: &[Socket], index: usize) -> io::Result<()> {
        let mut source = SourceFd(&sockets[index].as_raw_fd());
        self.0.registry().register(&mut source, mio::Token(index), mio::Interest::READABLE)
    }
}

impl Contender for Mio {
    fn wait(&mut self) -> io::Result<usize> {
        self.0.poll(&mut self.1, Some(Duration::ZERO))?;
        Ok(self.1.iter().count())
    }

    fn replace(&mut self, sockets: &[Socket], index: usize, old: &Socket) -> io::Result<()> {
        self.0.registry().deregister(&mut SourceFd(&old.as_raw_fd()))?;
        self.add(sockets, index)
    }
}
