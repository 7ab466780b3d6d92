//! A forced yield is one more place to be cancelled at. A cancel-safe method loses nothing there.

use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokaido::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, duplex};
use tokaido::net::{TcpListener, TcpStream, UdpSocket};
use tokaido::sync::{Mutex, Notify, RwLock, Semaphore, SetOnce, broadcast, mpsc, oneshot, watch};
use tokaido::task::{JoinSet, yield_now};
use tokaido::{fs, time};

use crate::programs::support::connection;
use crate::support::{Spawner, everywhere, poll_once, while_paused};

/// Awaits `$call`, but drops it and calls anew after one pending poll and after two, in turns.
macro_rules! cancelling {
    ($call:expr) => {{
        let mut is_patient = false;
        loop {
            if let Some(output) = attempt($call, is_patient).await {
                break output;
            }
            is_patient = !is_patient;
            yield_now().await;
        }
    }};
}

async fn attempt<F: Future>(call: F, is_patient: bool) -> Option<F::Output> {
    let mut call = pin!(call);
    for _ in 0..=usize::from(is_patient) {
        if let Poll::Ready(output) = poll_once(call.as_mut()).await {
            return Some(output);
        }
        if is_patient {
            yield_now().await;
        }
    }
    None
}

const TEXT: &[u8] = b"one\ntwo\nthree\nfour\n";

/// A connection on which [`TEXT`] arrives, and nothing after it.
async fn incoming(spawner: Spawner) -> TcpStream {
    let (mut writer, reader) = connection().await;
    spawner.spawn(async move { writer.write_all(TEXT).await.unwrap() });
    reader
}

#[test]
fn mpsc_loses_no_message_and_no_room() {
    everywhere(|spawner| async move {
        let (sender, mut receiver) = mpsc::channel(2);
        let (unbounded, mut drain) = mpsc::unbounded_channel();
        spawner.spawn(async move {
            for n in 0..9 {
                cancelling!(sender.reserve()).unwrap().send(n);
                unbounded.send(n).unwrap();
            }
        });
        let mut received = Vec::new();
        while let Some(n) = cancelling!(receiver.recv()) {
            received.push(n);
            cancelling!(receiver.recv_many(&mut received, 2));
        }
        assert_eq!(received, Vec::from_iter(0..9));
        for n in 0..9 {
            assert_eq!(cancelling!(drain.recv()), Some(n));
        }
    });
}

#[test]
fn a_cancelled_send_has_sent_nothing() {
    everywhere(|spawner| async move {
        let (sender, mut receiver) = mpsc::channel(2);
        spawner.spawn(async move {
            for n in 0..6 {
                cancelling!(sender.send(n)).unwrap();
            }
        });
        for n in 0..6 {
            assert_eq!(receiver.recv().await, Some(n));
        }
        assert_eq!(receiver.recv().await, None);
    });
}

#[test]
fn broadcast_watch_and_oneshot_lose_no_value() {
    everywhere(|spawner| async move {
        let (events, mut listener) = broadcast::channel(8);
        let (state, mut observer) = watch::channel(0);
        let (answer, mut answered) = oneshot::channel();
        let cell = Arc::new(SetOnce::new());
        let (setter, mut waiter) = (cell.clone(), observer.clone());
        spawner.spawn(async move {
            for n in 0..4 {
                events.send(n).unwrap();
                yield_now().await;
            }
            state.send(1).unwrap();
            answer.send(2).unwrap();
            setter.set(3).unwrap();
        });
        for n in 0..4 {
            assert_eq!(cancelling!(listener.recv()), Ok(n));
        }
        cancelling!(observer.changed()).unwrap();
        assert!(cancelling!(observer.changed()).is_err());
        cancelling!(async { waiter.wait_for(|&state| state == 1).await.map(drop) }).unwrap();
        assert_eq!(cancelling!(&mut answered), Ok(2));
        assert_eq!(cancelling!(cell.wait()), &3);
    });
}

#[test]
fn locks_permits_and_notifications_are_passed_on() {
    everywhere(|spawner| async move {
        let shared = Arc::new((Mutex::new(0), RwLock::new(0), Semaphore::new(3)));
        let tasks = [(); 3].map(|()| {
            let shared = shared.clone();
            spawner.spawn(async move {
                let (mutex, rwlock, semaphore) = &*shared;
                *cancelling!(mutex.lock()) += 1;
                *cancelling!(rwlock.write()) += 1;
                assert!(*cancelling!(rwlock.read()) > 0);
                let _permits = cancelling!(semaphore.acquire_many(2)).unwrap();
                yield_now().await;
            })
        });
        for task in tasks {
            task.await.unwrap();
        }
        assert_eq!(*shared.0.try_lock().unwrap(), 3);
        assert_eq!(*shared.1.try_write().unwrap(), 3);
        assert_eq!(shared.2.available_permits(), 3);

        let notify = Notify::new();
        notify.notify_one();
        cancelling!(notify.notified());
    });
}

#[test]
fn joining_loses_no_output() {
    everywhere(|spawner| async move {
        let mut handle = spawner.spawn(async { 7 });
        assert_eq!(cancelling!(&mut handle).unwrap(), 7);

        let mut set = JoinSet::from_iter((0..4).map(|n| async move { 1 << n }));
        let mut sum = 0;
        while let Some(output) = cancelling!(set.join_next()) {
            sum += output.unwrap();
        }
        assert_eq!(sum, 0b1111);
    });
}

#[test]
fn an_interval_loses_no_tick() {
    while_paused(|_| async {
        let (start, period) = (time::Instant::now(), Duration::from_millis(10));
        let mut interval = time::interval(period);
        time::advance(5 * period).await;
        for n in 0..5 {
            assert_eq!(cancelling!(interval.tick()), start + n * period);
        }
    });
}

#[test]
fn reads_lose_no_byte() {
    everywhere(|spawner| async move {
        let mut socket = incoming(spawner).await;
        let (mut received, mut buffer) = (vec![cancelling!(socket.read_u8()).unwrap()], [0; 4]);
        assert!(cancelling!(socket.peek(&mut buffer)).unwrap() > 0);
        let count = cancelling!(socket.read(&mut buffer)).unwrap();
        received.extend(&buffer[..count]);
        cancelling!(socket.read_buf(&mut received)).unwrap();
        cancelling!(socket.read_to_end(&mut received)).unwrap();
        assert_eq!(received, TEXT);
    });
}

#[test]
fn buffered_reads_lose_no_byte() {
    everywhere(|spawner| async move {
        let mut reader = BufReader::with_capacity(3, incoming(spawner).await);
        assert_eq!(cancelling!(async { reader.fill_buf().await.unwrap()[0] }), b'o');
        let mut line = Vec::new();
        cancelling!(reader.read_until(b'\n', &mut line)).unwrap();
        assert_eq!(line, b"one\n");
        let mut lines = reader.lines();
        assert_eq!(cancelling!(lines.next_line()).unwrap().unwrap(), "two");
        let mut segments = lines.into_inner().split(b'\n');
        assert_eq!(cancelling!(segments.next_segment()).unwrap().unwrap(), b"three");
        assert_eq!(cancelling!(segments.next_segment()).unwrap().unwrap(), b"four");
    });
}

#[test]
fn writes_repeat_no_byte() {
    async fn write_text(mut writer: impl AsyncWriteExt + Unpin) {
        let mut rest = TEXT;
        rest = &rest[cancelling!(writer.write(&rest[..5])).unwrap()..];
        let halves = [std::io::IoSlice::new(&rest[..2]), std::io::IoSlice::new(&rest[2..4])];
        rest = &rest[cancelling!(writer.write_vectored(&halves)).unwrap()..];
        cancelling!(writer.write_buf(&mut rest)).unwrap();
        cancelling!(writer.write_all_buf(&mut rest)).unwrap();
        cancelling!(writer.flush()).unwrap();
        cancelling!(writer.shutdown()).unwrap();
    }

    everywhere(|spawner| async move {
        let (socket, memory) = (connection().await, duplex(4));
        spawner.spawn(write_text(socket.0));
        spawner.spawn(write_text(memory.0));
        let mut received = Vec::new();
        socket.1.chain(memory.1).read_to_end(&mut received).await.unwrap();
        assert_eq!(received, TEXT.repeat(2));
    });
}

#[test]
fn accept_loses_no_connection() {
    everywhere(|_| async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        client.set_zero_linger().unwrap();
        let (_accepted, peer) = cancelling!(listener.accept()).unwrap();
        assert_eq!(peer, client.local_addr().unwrap());
        drop(client);
    });
}

#[test]
fn datagrams_are_neither_lost_nor_repeated() {
    everywhere(|_| async {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let own = socket.local_addr().unwrap();
        for n in 0..4 {
            cancelling!(socket.send_to(&TEXT[n..], own)).unwrap();
        }
        for n in 0..4 {
            let mut buffer = [0; 32];
            let (count, _) = cancelling!(socket.recv_from(&mut buffer)).unwrap();
            assert_eq!(buffer[..count], TEXT[n..]);
        }
    });
}

#[test]
fn files_and_folders_lose_nothing() {
    everywhere(|_| async {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("text");
        let (mut file, mut rest) = (fs::File::create(&path).await.unwrap(), TEXT);
        cancelling!(file.write_all_buf(&mut rest)).unwrap();
        cancelling!(file.flush()).unwrap();

        let (mut file, mut read) = (fs::File::open(&path).await.unwrap(), Vec::new());
        while cancelling!(file.read_buf(&mut read)).unwrap() > 0 {}
        assert_eq!(read, TEXT);

        let mut entries = fs::read_dir(&folder).await.unwrap();
        assert_eq!(cancelling!(entries.next_entry()).unwrap().unwrap().path(), path);
        assert!(cancelling!(entries.next_entry()).unwrap().is_none());
    });
}
