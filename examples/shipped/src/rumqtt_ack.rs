//! rumqtt's simple router sent a packet with one `write`, so under load its acknowledgements were
//! cut short. <https://github.com/bytebeamio/rumqtt/pull/1042>

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

async fn send_data(stream: &mut TcpStream, packet: &[u8], is_mended: bool) -> io::Result<usize> {
    if is_mended {
        stream.write_all(packet).await.map(|()| packet.len())
    } else {
        stream.write(packet).await
    }
}

async fn route(mut stream: TcpStream, is_mended: bool) -> io::Result<()> {
    let [high, low] = stream.read_u16().await?.to_be_bytes();
    send_data(&mut stream, &[0x40, 2, high, low], is_mended).await?;
    Ok(())
}

async fn a_publish_is_acknowledged(is_mended: bool) {
    let (mut client, router) = super::connection().await;
    tokio::spawn(route(router, is_mended));
    client.write_u16(7).await.unwrap();
    assert_eq!(client.read_u32().await.unwrap(), 0x4002_0007);
}

#[tokio::test]
pub async fn buggy() {
    a_publish_is_acknowledged(false).await;
}

#[tokio::test]
pub async fn mended() {
    a_publish_is_acknowledged(true).await;
}
