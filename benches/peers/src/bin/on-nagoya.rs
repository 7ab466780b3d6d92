//! The workloads on nagoya, behind as much of tokio's API as they use.

extern crate self as tokio;

#[path = "../../../workloads/common.rs"]
mod common;
#[path = "../../../workloads/memory.rs"]
mod memory;
#[path = "../../../workloads/rwlock.rs"]
mod rwlock;
#[path = "../../../workloads/tasks.rs"]
mod tasks;
#[path = "../../../workloads/tcp.rs"]
#[allow(unused_imports, reason = "nagoya's streams need no extension traits")]
mod tcp;
#[path = "../../../workloads/timers.rs"]
mod timers;
#[path = "../../../workloads/udp.rs"]
mod udp;

use nagoya::{spawn, sync, time};

fn main() {
    let groups = [tasks::ALL, rwlock::ALL, timers::ALL, tcp::ALL, udp::ALL, memory::ALL];
    harness::run(&groups, |workers| {
        nagoya::runtime::Runtime::builder().workers(workers).install_background().unwrap();
        runtime::Runtime
    });
}

mod runtime {
    pub struct Runtime;

    impl Runtime {
        pub fn block_on<F: Future>(&self, future: F) -> F::Output {
            nagoya::block_on(future)
        }
    }
}

mod task {
    pub use nagoya::yield_now;
}

mod io {
    #[allow(dead_code)]
    pub trait AsyncReadExt {}
    #[allow(dead_code)]
    pub trait AsyncWriteExt {}
}

mod net {
    use std::ops::{Deref, DerefMut};

    use nagoya::net;
    use nagoya::reactor::{Addr, Handle, Result};

    fn reactor() -> Handle {
        nagoya::runtime::background().readiness().unwrap()
    }

    fn loopback(address: &str) -> Addr {
        Addr::localhost(address.strip_prefix("127.0.0.1:").unwrap().parse().unwrap())
    }

    /// One of nagoya's sockets, with tokio's constructors.
    pub struct Socket<T>(T);

    pub type TcpListener = Socket<net::TcpListener>;
    pub type TcpStream = Socket<net::TcpStream>;
    pub type UdpSocket = Socket<net::UdpSocket>;

    impl<T> Deref for Socket<T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.0
        }
    }

    impl<T> DerefMut for Socket<T> {
        fn deref_mut(&mut self) -> &mut T {
            &mut self.0
        }
    }

    impl TcpListener {
        pub async fn bind(address: &str) -> Result<Self> {
            net::TcpListener::bind(loopback(address), &reactor()).map(Socket)
        }

        pub async fn accept(&self) -> Result<(TcpStream, Addr)> {
            self.0.accept().await.map(|(stream, peer)| (Socket(stream), peer))
        }
    }

    impl TcpStream {
        pub async fn connect(address: Addr) -> Result<Self> {
            net::TcpStream::connect(address, &reactor()).await.map(Socket)
        }

        /// nagoya sets the option on every stream.
        pub fn set_nodelay(&self, on: bool) -> Result<()> {
            assert!(on);
            Ok(())
        }
    }

    impl UdpSocket {
        pub async fn bind(address: &str) -> Result<Self> {
            net::UdpSocket::bind(loopback(address), &reactor()).map(Socket)
        }
    }
}
