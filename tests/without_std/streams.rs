//! The buffers and adapters. `tests/io` covers their code in depth; here are the parts that differ.

use std::thread;

use bytes::{Buf, BytesMut};
use futures::executor::block_on;
use tokaido::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};

#[test]
fn lines_pass_through_buffers_and_a_small_pipe() -> io::Result<()> {
    let (client, server) = io::duplex(3);
    let send = async {
        let mut client = BufWriter::new(client);
        client.write_all(b"one\r\n\nlast").await?;
        client.shutdown().await
    };
    let receive = async {
        let (mut lines, mut all) = (BufReader::with_capacity(2, server).lines(), Vec::new());
        while let Some(line) = lines.next_line().await? {
            all.push(line);
        }
        Ok(all)
    };
    let ((), lines) = block_on(async { tokaido::try_join!(send, receive) })?;
    assert_eq!(lines, ["one", "", "last"]);
    Ok(())
}

#[test]
fn the_methods_on_bytes_and_numbers_work() -> io::Result<()> {
    block_on(async {
        let mut wire = Vec::new();
        wire.write_u8(7).await?;
        wire.write_all_buf(&mut Buf::chain(&b"ab"[..], &b"cd"[..])).await?;

        let (mut reader, mut rest) = (&wire[..], BytesMut::new());
        assert_eq!(reader.read_u8().await?, 7);
        assert_eq!(reader.read_buf(&mut rest).await?, 4);
        assert_eq!(rest, "abcd");
        assert_eq!(reader.read_u8().await.unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        Ok(())
    })
}

#[test]
fn the_halves_of_a_split_stream_work_on_two_threads() {
    const COUNT: u32 = 20_000;
    let (near, far) = io::duplex(64);
    let ((mut reader, mut writer), (mut from, mut to)) = (io::split(near), io::split(far));
    thread::scope(|scope| {
        scope.spawn(|| {
            block_on(async {
                for number in 0..COUNT {
                    writer.write_u32(number).await.unwrap();
                }
                writer.shutdown().await.unwrap();
            });
        });
        let echo = scope.spawn(|| block_on(io::copy(&mut from, &mut to)).unwrap());
        for number in 0..COUNT {
            assert_eq!(block_on(reader.read_u32()).unwrap(), number);
        }
        assert_eq!(echo.join().unwrap(), u64::from(COUNT) * 4);
    });
    drop(reader.unsplit(writer));
}
