//! The least that each workload can cost: one thread, with bare `async-task` or raw system calls.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::ptr;
use std::time::{Duration, Instant};

use async_task::{Runnable, Task};
use harness::{Session, Workload, process, quantile};
use smol::future::{block_on, yield_now};

fn main() {
    let floors = [
        Workload::repeated("spawn", spawn_and_join),
        Workload::repeated("yield", yield_in_turn),
        Workload::repeated("timeout_ready", |(), session| repeat(session, Instant::now)),
        Workload::repeated("sleep_lateness", timerfd_lateness),
        Workload::repeated("tcp_echo", tcp_echo),
        Workload::repeated("udp", udp),
        Workload::repeated("pipe", pipe_round_trip),
        Workload::repeated("pipe_pair", |(), session| repeat(session, pipe)),
        Workload::repeated("file_read", file_read),
    ];
    harness::run(&[&floors], |_| ());
}

fn repeat<T>(session: Session, mut operation: impl FnMut() -> T) {
    session.time(|times| {
        (0..times).for_each(|_| drop(black_box(operation())));
        times
    });
}

thread_local!(static QUEUE: RefCell<VecDeque<Runnable>> = const { RefCell::new(VecDeque::new()) });

fn spawn<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> Task<T> {
    let schedule = |runnable| QUEUE.with_borrow_mut(|queue| queue.push_back(runnable));
    let (runnable, task) = async_task::spawn(future, schedule);
    runnable.schedule();
    task
}

fn run_queue() {
    while let Some(runnable) = QUEUE.with_borrow_mut(VecDeque::pop_front) {
        runnable.run();
    }
}

fn spawn_and_join((): &(), session: Session) {
    let mut tasks = Vec::new();
    session.time(|operations| {
        let batches = operations.div_ceil(1_000);
        for _ in 0..batches {
            tasks.extend((0..1_000_u64).map(|n| spawn(async move { n })));
            run_queue();
            block_on(async {
                for task in tasks.drain(..) {
                    black_box(task.await);
                }
            });
        }
        batches * 1_000
    });
}

fn yield_in_turn((): &(), session: Session) {
    session.time(|operations| {
        let each = operations.div_ceil(200);
        for _ in 0..200 {
            let yielder = async move {
                for _ in 0..each {
                    yield_now().await;
                }
            };
            spawn(yielder).detach();
        }
        run_queue();
        each * 200
    });
}

/// Takes over the descriptor that a system call has just returned.
fn own(descriptor: RawFd) -> File {
    assert!(descriptor >= 0, "{}", std::io::Error::last_os_error());
    // SAFETY: it is open, and new, so nothing else owns it.
    unsafe { File::from_raw_fd(descriptor) }
}

fn timerfd_lateness((): &(), session: Session) {
    const NAP: Duration = Duration::from_millis(1);

    // SAFETY: the call touches no memory.
    let mut timer = own(unsafe { libc::timerfd_create(libc::CLOCK_MONOTONIC, 0) });
    let time = |tv_nsec| libc::timespec { tv_sec: 0, tv_nsec };
    let setting = libc::itimerspec { it_interval: time(0), it_value: time(NAP.as_nanos() as _) };
    let mut nap = || {
        let start = Instant::now();
        // SAFETY: `setting` is valid, and the old setting is not asked for.
        unsafe { libc::timerfd_settime(timer.as_raw_fd(), 0, &setting, ptr::null_mut()) };
        timer.read_exact(&mut [0; 8]).unwrap();
        (start.elapsed() - NAP).as_nanos() as f64
    };
    session.gauge(|times| quantile((0..times).map(|_| nap()).collect(), 0.5));
}

/// Sends `size` bytes along each leg in turn, and waits in epoll before each read.
fn round_trip(session: Session, size: usize, legs: [(OwnedFd, OwnedFd); 2]) {
    let mut legs = legs.map(|(from, to)| (File::from(from), File::from(to)));
    let mut event = libc::epoll_event { events: (libc::EPOLLIN | libc::EPOLLET) as u32, u64: 0 };
    // SAFETY: the call touches no memory.
    let epoll = own(unsafe { libc::epoll_create1(0) });
    for (_, to) in &legs {
        // SAFETY: `event` is valid for the read.
        unsafe {
            libc::epoll_ctl(epoll.as_raw_fd(), libc::EPOLL_CTL_ADD, to.as_raw_fd(), &mut event)
        };
    }
    let mut buffer = [7; 2048];
    repeat(session, || {
        for (from, to) in &mut legs {
            from.write_all(&buffer[..size]).unwrap();
            // SAFETY: `event` has room for the one event that is asked for.
            assert_eq!(unsafe { libc::epoll_wait(epoll.as_raw_fd(), &mut event, 1, -1) }, 1);
            assert_eq!(to.read(&mut buffer).unwrap(), size);
        }
    });
}

fn there_and_back(client: OwnedFd, server: OwnedFd) -> [(OwnedFd, OwnedFd); 2] {
    [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
}

fn tcp_echo((): &(), session: Session) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (server, _) = listener.accept().unwrap();
    client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
    round_trip(session, 64, there_and_back(client.into(), server.into()));
}

fn udp((): &(), session: Session) {
    let [client, server] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    client.connect(server.local_addr().unwrap()).unwrap();
    server.connect(client.local_addr().unwrap()).unwrap();
    round_trip(session, 1024, there_and_back(client.into(), server.into()));
}

fn pipe() -> (OwnedFd, OwnedFd) {
    let (reader, writer) = std::io::pipe().unwrap();
    (writer.into(), reader.into())
}

fn pipe_round_trip((): &(), session: Session) {
    round_trip(session, 1, [pipe(), pipe()]);
}

fn file_read((): &(), session: Session) {
    const SIZE: i64 = 4096 * 1024;

    let file = process::cached_file(SIZE as usize);
    let (mut buffer, mut offset) = ([0_u8; 4096], 0);
    repeat(session, || {
        let block = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        // SAFETY: `block` describes `buffer`, which nothing else uses meanwhile.
        let read = unsafe { libc::preadv2(file.as_raw_fd(), &block, 1, offset, libc::RWF_NOWAIT) };
        if read != 4096 {
            // The file system refuses the flag.
            std::os::unix::fs::FileExt::read_exact_at(&file, &mut buffer, offset as u64).unwrap();
        }
        offset = (offset + 4096) % SIZE;
    });
}
