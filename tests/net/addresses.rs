use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use futures::FutureExt;
use tokaido::net::{TcpListener, TcpSocket, TcpStream, ToSocketAddrs, UdpSocket, lookup_host};

use crate::support::{LOOPBACK, guarded, kind};

fn at_once(addr: impl ToSocketAddrs) -> Vec<SocketAddr> {
    lookup_host(addr).now_or_never().expect("it went to the resolver").unwrap().collect()
}

#[test]
fn numeric_addresses_need_no_lookup() {
    let v4 = SocketAddr::from((Ipv4Addr::LOCALHOST, 80));
    let v6 = SocketAddr::from((Ipv6Addr::LOCALHOST, 80));
    assert_eq!(at_once(v4), [v4]);
    assert_eq!(at_once(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 80)), [v4]);
    assert_eq!(at_once(SocketAddrV6::new(Ipv6Addr::LOCALHOST, 80, 0, 0)), [v6]);
    assert_eq!(at_once((IpAddr::from(Ipv4Addr::LOCALHOST), 80)), [v4]);
    assert_eq!(at_once((Ipv4Addr::LOCALHOST, 80)), [v4]);
    assert_eq!(at_once((Ipv6Addr::LOCALHOST, 80)), [v6]);
    assert_eq!(at_once("127.0.0.1:80"), [v4]);
    assert_eq!(at_once(String::from("[::1]:80")), [v6]);
    assert_eq!(at_once(("::1", 80)), [v6]);
    assert_eq!(at_once((String::from("127.0.0.1"), 80)), [v4]);
    assert_eq!(at_once(&[v6, v4][..]), [v6, v4]);
}

#[tokaido::test]
async fn a_host_name_is_looked_up() -> io::Result<()> {
    let joined: Vec<_> = lookup_host("localhost:80").await?.collect();
    let apart: Vec<_> = lookup_host(("localhost", 80)).await?.collect();
    assert!(!joined.is_empty());
    assert!(joined.iter().all(|addr| addr.ip().is_loopback() && addr.port() == 80));
    assert_eq!(joined, apart);
    Ok(())
}

#[tokaido::test]
async fn a_missing_or_bad_port_is_invalid_input() {
    assert_eq!(kind(TcpListener::bind("localhost").await), ErrorKind::InvalidInput);
    assert_eq!(kind(TcpStream::connect("localhost:65536").await), ErrorKind::InvalidInput);
}

#[tokaido::test]
async fn an_empty_list_is_invalid_input() -> io::Result<()> {
    let none: &[SocketAddr] = &[];
    let error = TcpStream::connect(none).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert_eq!(error.to_string(), "could not resolve to any address");
    let socket = UdpSocket::bind(LOOPBACK).await?;
    assert_eq!(kind(socket.send_to(b"x", none).await), ErrorKind::InvalidInput);
    Ok(())
}

#[tokaido::test]
async fn connect_moves_on_from_an_address_that_refuses() -> io::Result<()> {
    // Bound but not listening, so the port stays ours.
    let closed = TcpSocket::new_v4()?;
    closed.bind(LOOPBACK.parse().unwrap())?;
    let listener = TcpListener::bind(LOOPBACK).await?;
    let addrs = [closed.local_addr()?, listener.local_addr()?];

    assert_eq!(kind(guarded(TcpStream::connect(addrs[0])).await), ErrorKind::ConnectionRefused);
    assert_eq!(guarded(TcpStream::connect(&addrs[..])).await?.peer_addr()?, addrs[1]);
    Ok(())
}

#[tokaido::test]
async fn bind_moves_on_from_an_address_in_use() -> io::Result<()> {
    let first = TcpListener::bind(LOOPBACK).await?;
    let addrs = [first.local_addr()?, LOOPBACK.parse().unwrap()];
    assert_eq!(kind(TcpListener::bind(addrs[0]).await), ErrorKind::AddrInUse);
    assert_ne!(TcpListener::bind(&addrs[..]).await?.local_addr()?, addrs[0]);
    Ok(())
}
