use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use tokaido::poll::PollSet;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// The readable and the writable indexes.
pub type Found = (Vec<usize>, Vec<usize>);

/// A connection: the end to watch, and its peer.
pub fn connection() -> (Arc<TcpStream>, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let peer = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (Arc::new(listener.accept().unwrap().0), peer)
}

/// A connection with a byte waiting at the end to watch.
pub fn readable_connection() -> (Arc<TcpStream>, TcpStream) {
    let (socket, mut peer) = connection();
    std::io::Write::write_all(&mut peer, b"x").unwrap();
    socket.peek(&mut [0]).unwrap();
    (socket, peer)
}

pub fn within(set: &mut PollSet, timeout: Duration) -> Found {
    let events = set.events(Some(timeout)).unwrap();
    (events.readable().to_vec(), events.writable().to_vec())
}

pub fn now(set: &mut PollSet) -> Found {
    within(set, Duration::ZERO)
}

pub fn soon(set: &mut PollSet) -> Found {
    within(set, PATIENCE)
}
