//! The provided methods, over streams that do as little as they may.

use fastrand::Rng;
use futures::FutureExt;
use futures::executor::block_on;
use tokaido::portable::{ErrorKind, File, FileSystem, MemoryFileSystem, Read, Result, Write};

/// Moves a few bytes at a time, and is often interrupted.
struct Grudging<T>(T, Rng);

impl<T> Grudging<T> {
    fn portion(&mut self, wanted: usize) -> Result<usize> {
        match self.1.usize(..20) {
            0..5 => Err(ErrorKind::Interrupted.into()),
            most => Ok(wanted.min(most)),
        }
    }
}

impl<T: Read> Read for Grudging<T> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        let most = self.portion(buf.len())?;
        self.0.read(&mut buf[..most]).await
    }
}

impl<T: Write> Write for Grudging<T> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        let most = self.portion(buf.len())?;
        self.0.write(&buf[..most]).await
    }

    async fn flush(&mut self) -> Result<()> {
        self.0.flush().await
    }
}

#[test]
fn the_helpers_move_every_byte_through_short_and_interrupted_calls() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut content = vec![0; rng.usize(..2000)];
        rng.fill(&mut content);
        let mut writer = Grudging(Vec::new(), rng.fork());
        block_on(writer.write_all(&content)).unwrap();
        assert_eq!(writer.0, content, "seed {seed}");

        let mut found = vec![0; rng.usize(..=content.len())];
        let rest = content.len() - found.len();
        let mut reader = Grudging(&content[..], rng);
        block_on(reader.read_exact(&mut found)).unwrap();
        assert_eq!(block_on(reader.read_to_end(&mut found)).unwrap(), rest, "seed {seed}");
        assert_eq!(found, content, "seed {seed}");
        assert_eq!(
            block_on(reader.read_exact(&mut [0])).unwrap_err().kind(),
            ErrorKind::UnexpectedEof
        );
    }
}

#[test]
fn a_cancelled_read_to_end_leaves_only_what_was_read() {
    struct Stalls(&'static [u8]);

    impl Read for Stalls {
        async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
            if self.0.is_empty() { std::future::pending().await } else { self.0.read(buf).await }
        }
    }

    let mut out = b"<".to_vec();
    assert!(Stalls(b"abc").read_to_end(&mut out).now_or_never().is_none());
    assert_eq!(out, b"<abc");
}

#[test]
fn read_to_string_appends_only_text() {
    let mut text = String::from("<");
    assert_eq!(
        block_on((&b"a\xff"[..]).read_to_string(&mut text)).unwrap_err().kind(),
        ErrorKind::InvalidData
    );
    assert_eq!(block_on("é".as_bytes().read_to_string(&mut text)).unwrap(), 2);
    assert_eq!(text, "<é");
}

#[tokaido::test]
async fn generic_code_can_spawn_its_file_work() {
    async fn stored_length(files: impl FileSystem + 'static) -> Result<u64> {
        let work = async move {
            let mut file = files.create("file").await?;
            file.write_all(b"abc").await?;
            file.sync_data().await?;
            Ok(file.metadata().await?.len())
        };
        tokaido::spawn(work).await.unwrap()
    }

    assert_eq!(stored_length(MemoryFileSystem::new()).await.unwrap(), 3);
}
