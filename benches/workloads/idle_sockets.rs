use harness::{Session, Workload};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::runtime::Runtime;

use crate::common::{Workloads, in_task};

pub const ALL: Workloads = &[Workload::repeated("tcp_echo_idle", echo_beside_idle_sockets)];

/// A task waits to read from each of 8,192 sockets. They are Unix sockets, which use up no ports.
fn echo_beside_idle_sockets(runtime: &Runtime, session: Session) {
    in_task(runtime, async {
        for _ in 0..8_192 / 2 {
            let pair = UnixStream::pair().expect("this needs `ulimit -Hn` above 8,192");
            for mut socket in <[_; 2]>::from(pair) {
                tokio::spawn(async move { socket.read(&mut [0]).await });
            }
        }
    });
    crate::tcp::echo(runtime, 1, session);
}
