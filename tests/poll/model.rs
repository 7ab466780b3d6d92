//! `PollSet` against poll(2), under random changes to the sockets and to the lists.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use fastrand::Rng;
use tokaido::poll::PollSet;

use crate::isolate::alone;
use crate::support::now;

type Socket = Arc<UnixStream>;

fn pair() -> [Socket; 2] {
    <[UnixStream; 2]>::from(UnixStream::pair().unwrap()).map(|socket| {
        socket.set_nonblocking(true).unwrap();
        Arc::new(socket)
    })
}

fn expected(list: &[Socket], events: libc::c_short) -> Vec<usize> {
    let mut entries: Vec<_> =
        list.iter().map(|it| libc::pollfd { fd: it.as_raw_fd(), events, revents: 0 }).collect();
    // SAFETY: the pointer and the length are one vector's.
    assert!(unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, 0) } >= 0);
    (0..list.len()).filter(|&index| entries[index].revents != 0).collect()
}

fn edit(rng: &mut Rng, list: &mut Vec<Socket>, socket: &Socket) {
    match rng.u8(..10) {
        0..=4 => list.insert(rng.usize(..=list.len()), socket.clone()),
        5..=7 if !list.is_empty() => drop(list.remove(rng.usize(..list.len()))),
        8 if rng.u8(..4) == 0 => list.clear(),
        _ => rng.shuffle(list),
    }
}

fn run(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut sockets: Vec<Socket> = (0..4).flat_map(|_| pair()).collect();
    let (mut readers, mut writers) = (Vec::new(), Vec::new());
    let mut set = PollSet::new().unwrap();
    let mut bulk = vec![0; 1 << 16];
    for step in 0..300 {
        let index = rng.usize(..sockets.len());
        let mut socket = &*sockets[index];
        match rng.u8(..16) {
            0..=1 => drop(socket.write(b"x")),
            2 => while socket.write(&bulk).is_ok() {},
            3..=5 => while matches!(socket.read(&mut bulk), Ok(1..)) {},
            6 if rng.bool() => drop(socket.shutdown(Shutdown::Write)),
            // An end that no list holds is closed by this, and its number is free again.
            7 => sockets[index & !1..][..2].clone_from_slice(&pair()),
            kind => {
                edit(
                    &mut rng,
                    if kind % 2 == 0 { &mut readers } else { &mut writers },
                    &sockets[index],
                );
                set.prepare(&readers, &writers).unwrap();
            }
        }
        let model = (expected(&readers, libc::POLLIN), expected(&writers, libc::POLLOUT));
        assert_eq!(now(&mut set), model, "seed {seed}, step {step}");
    }
}

#[test]
fn it_reports_what_poll_does() {
    // Alone, since a process that another test starts would keep closed ends open for a moment.
    alone(|| (0..100).for_each(run));
}
