//! One call from each family of traits to each other.

use std::io::{Cursor, ErrorKind};

use embedded_io_async::{self as embedded, Error as _};
use futures::executor::block_on;
use tokaido::portable::{self, FileSystem, MemoryFile, MemoryFileSystem, OpenOptions};
use tokaido_compat::{AssumeSend, Compat, FromEmbedded, FromPortable, FromTokio};

/// Writes, seeks and reads with the methods that the imports in scope give.
macro_rules! exercise {
    ($file:ident, $position:expr) => {
        block_on(async {
            $file.write_all(b"abcdef").await.unwrap();
            $file.flush().await.unwrap();
            assert_eq!($file.seek($position(-4)).await.unwrap(), 2);
            let mut rest = [0; 8];
            assert_eq!($file.read(&mut rest).await.unwrap(), 4);
            assert_eq!(&rest[..4], b"cdef");
            assert_eq!($file.read(&mut rest).await.unwrap(), 0);
            let error = $file.seek($position(-7)).await.unwrap_err();
            assert_eq!(format!("{:?}", error.kind()), "InvalidInput");
        })
    };
}

fn use_as_tokio(
    mut file: impl tokaido::io::AsyncRead + tokaido::io::AsyncWrite + tokaido::io::AsyncSeek + Unpin,
) {
    use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
    exercise!(file, std::io::SeekFrom::End);
}

fn use_as_futures(
    mut file: impl futures::AsyncRead + futures::AsyncWrite + futures::AsyncSeek + Unpin,
) {
    use futures::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
    exercise!(file, std::io::SeekFrom::End);
}

fn use_as_portable(mut file: impl portable::Read + portable::Write + portable::Seek) {
    exercise!(file, portable::SeekFrom::End);
}

fn use_as_embedded(mut file: impl embedded::Read + embedded::Write + embedded::Seek) {
    exercise!(file, embedded::SeekFrom::End);
}

fn portable_file() -> MemoryFile {
    let options = OpenOptions::new().read(true).write(true).create(true);
    block_on(MemoryFileSystem::new().open("file", options)).unwrap()
}

/// Nothing but its `embedded-io-async` traits can be seen.
fn embedded_file() -> impl embedded::Read + embedded::Write + embedded::Seek {
    FromTokio::new(Cursor::new(Vec::new()))
}

#[test]
fn a_stream_of_tokio_serves_every_family() {
    use_as_futures(Compat::new(Cursor::new(Vec::new())));
    use_as_portable(FromTokio::new(Cursor::new(Vec::new())));
    use_as_embedded(FromTokio::new(Cursor::new(Vec::new())));
}

#[test]
fn a_stream_of_futures_serves_every_family() {
    let file = || Compat::new(futures::io::Cursor::new(Vec::new()));
    use_as_tokio(file());
    use_as_portable(file());
    use_as_embedded(file());
}

#[test]
fn a_portable_stream_serves_every_family() {
    use_as_tokio(FromPortable::new(portable_file()));
    use_as_futures(FromPortable::new(portable_file()));
    use_as_embedded(FromPortable::new(portable_file()));
}

#[test]
#[allow(unsafe_code)]
fn an_embedded_stream_serves_every_family() {
    use_as_tokio(FromEmbedded::new(embedded_file()));
    use_as_futures(FromEmbedded::new(embedded_file()));
    // SAFETY: it stays on this thread.
    use_as_portable(unsafe { AssumeSend::new(embedded_file()) });
}

#[test]
fn a_writer_that_is_full_gives_an_embedded_caller_an_error() {
    let mut room = [0; 2];
    let mut writer = FromTokio::new(Cursor::new(&mut room[..]));
    let error = block_on(embedded::Write::write_all(&mut writer, b"abc")).unwrap_err();
    assert_eq!(error.kind(), embedded::ErrorKind::WriteZero);
    assert_eq!(std::io::Error::from(error).kind(), ErrorKind::WriteZero);
}
