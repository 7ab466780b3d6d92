use std::sync::Arc;

use harness::{Session, Workload};
use tokio::net::UdpSocket;
use tokio::runtime::Runtime;

use crate::common::{Workloads, in_task, share};

pub const ALL: Workloads = &[Workload::repeated("udp", round_trip)];

fn round_trip(runtime: &Runtime, session: Session) {
    let (client, address) = in_task(runtime, async {
        let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = server.local_addr().unwrap();
        tokio::spawn(async move {
            let mut buffer = [0; 2048];
            while let Ok((length, peer)) = server.recv_from(&mut buffer).await {
                server.send_to(&buffer[..length], peer).await.unwrap();
            }
        });
        (Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap()), address)
    });
    let call = |times| {
        let client = Arc::clone(&client);
        async move {
            let mut buffer = [0; 2048];
            for _ in 0..times {
                client.send_to(&[7; 1024], address).await.unwrap();
                assert_eq!(client.recv_from(&mut buffer).await.unwrap().0, 1024);
            }
        }
    };
    session.time(|operations| share(runtime, 1, operations, call));
}
