//! The auto traits that callers rely on. These tests fail by not compiling.

use std::panic::{RefUnwindSafe, UnwindSafe};

use tokaido::net::{self, TcpListener, TcpStream, UdpSocket, tcp};

const fn plain<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}

const _: () = {
    plain::<(TcpListener, net::TcpSocket, TcpStream, UdpSocket)>();
    plain::<(tcp::ReadHalf<'_>, tcp::WriteHalf<'_>, tcp::ReuniteError)>();
    #[cfg(unix)]
    {
        plain::<(net::UnixListener, net::UnixSocket, net::UnixStream, net::UnixDatagram)>();
        plain::<(net::unix::ReuniteError, net::unix::pipe::Sender, net::unix::pipe::Receiver)>();
    }
    #[cfg(windows)]
    {
        use net::windows::named_pipe::{NamedPipeClient, NamedPipeServer, ServerOptions};
        plain::<(NamedPipeClient, NamedPipeServer, ServerOptions)>();
    }
};

/// An address that is only `Send` must do, as in tokio.
fn _futures_are_send<A: net::ToSocketAddrs + Send + Copy>(
    addr: A,
    socket: &UdpSocket,
) -> impl Send {
    (TcpStream::connect(addr), TcpListener::bind(addr), socket.send_to(&[], addr))
}

fn _futures_are_unwind_safe(socket: &UdpSocket) -> impl UnwindSafe + RefUnwindSafe {
    (TcpListener::bind(""), UdpSocket::bind(""), socket.connect(""))
}

#[cfg(unix)]
fn _unix_futures_are_unwind_safe(socket: net::UnixSocket) -> impl UnwindSafe + RefUnwindSafe {
    (socket.connect(""), net::UnixStream::connect(""))
}
