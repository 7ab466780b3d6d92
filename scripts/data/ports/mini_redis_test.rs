use mini_redis::Connection;
use mini_redis::frame::Frame;

#[test]
fn a_frame_crosses_a_connection() -> mini_redis::Result<()> {
    // This fails if any crate of the build has turned tokaido's std on.
    tokio::time::set_clock(|| 0)?;
    let (near, far) = tokio::io::duplex(5);
    let (mut near, mut far) = (Connection::new(near), Connection::new(far));
    let sent = Frame::Array(vec![Frame::Bulk("set".into()), Frame::Integer(12345), Frame::Null]);
    let (written, read) = futures_executor::block_on(async {
        tokio::join!(near.write_frame(&sent), far.read_frame())
    });
    written?;
    assert_eq!(format!("{:?}", read?), format!("{:?}", Some(sent)));
    Ok(())
}
