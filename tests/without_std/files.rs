//! Plain `fs` code: on the real files with std, and on an installed file system without.

use futures::FutureExt;
use tokaido::fs::{self, DirBuilder, File, OpenOptions};
use tokaido::io::{self, AsyncReadExt, AsyncSeekExt, AsyncWriteExt, ErrorKind, SeekFrom};
use tokaido::portable::MemoryFileSystem;

use crate::support::{Platform, platform};

fn kind<T>(outcome: io::Result<T>) -> Option<ErrorKind> {
    outcome.err().map(|error| error.kind())
}

#[test]
fn there_is_only_one_file_system() {
    let _platform = platform();
    assert!(fs::set_file_system(MemoryFileSystem::new()).is_err());
}

#[test]
fn whole_files_are_written_copied_moved_and_removed() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    let (first, second, third) = (folder.join("1"), folder.join("2"), folder.join("3"));
    pool.block_on(0, async {
        let text = "0123456789".repeat(1000);
        fs::write(&first, &text).await?;
        assert_eq!(fs::copy(&first, &second).await?, 10_000);
        fs::rename(&second, &third).await?;
        fs::remove_file(&first).await?;
        assert!(!fs::try_exists(&first).await? && !fs::try_exists(&second).await?);
        assert_eq!(fs::read_to_string(third.to_str().unwrap()).await?, text);

        assert_eq!(kind(fs::copy(folder, &third).await), Some(ErrorKind::InvalidInput));
        assert_eq!(fs::metadata(&third).await?.len(), 10_000);
        fs::write(&first, [0xFF]).await?;
        assert_eq!(kind(fs::read_to_string(&first).await), Some(ErrorKind::InvalidData));
        assert_eq!(kind(File::create_new(&first).await), Some(ErrorKind::AlreadyExists));
        assert_eq!(kind(File::open(&second).await), Some(ErrorKind::NotFound));
        assert_eq!(kind(OpenOptions::new().open(&first).await), Some(ErrorKind::InvalidInput));
        Ok(())
    })
}

#[test]
fn a_read_is_short_only_at_the_end_of_the_file() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    pool.block_on(0, async {
        fs::write(folder.join("f"), [7; 100]).await?;
        let (mut file, mut page) = (File::open(folder.join("f")).await?, [0; 64]);
        assert_eq!((file.read(&mut page).await?, file.read(&mut page).await?), (64, 36));
        Ok(())
    })
}

#[test]
fn directories_are_made_listed_and_removed() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    pool.block_on(0, async {
        assert_eq!(kind(fs::create_dir(folder.join("a/b")).await), Some(ErrorKind::NotFound));
        DirBuilder::new().recursive(true).create(folder.join("a/b")).await?;
        assert_eq!(kind(fs::create_dir(folder.join("a")).await), Some(ErrorKind::AlreadyExists));
        fs::create_dir(folder.join("a/c")).await?;
        fs::write(folder.join("a.log"), "four").await?;

        let (mut entries, mut found) = (fs::read_dir(folder).await?, Vec::new());
        while let Some(entry) = entries.next_entry().await? {
            assert_eq!(entry.path(), folder.join(entry.file_name()));
            found.push((
                entry.file_name().into_string().unwrap(),
                entry.file_type().await?.is_dir(),
            ));
        }
        found.sort();
        assert_eq!(found, [("a".into(), true), ("a.log".into(), false)]);

        let refused = fs::remove_dir(folder.join("a")).await;
        assert_eq!(kind(refused), Some(ErrorKind::DirectoryNotEmpty));
        fs::remove_dir(folder.join("a/b")).await?;
        assert!(!fs::try_exists(folder.join("a/b")).await?);
        Ok(())
    })
}

#[cfg(unix)]
#[test]
fn a_directory_can_be_opened_to_sync_it() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    pool.block_on(0, async {
        let mut directory = File::open(folder).await?;
        directory.sync_all().await?;
        assert!(directory.metadata().await?.is_dir());
        assert_eq!(kind(directory.read_u8().await), Some(ErrorKind::IsADirectory));
        assert_eq!(kind(File::create(folder).await), Some(ErrorKind::IsADirectory));
        Ok(())
    })
}

#[test]
fn a_file_implements_the_portable_traits() -> tokaido::portable::Result<()> {
    async fn fill(mut file: impl tokaido::portable::File) -> tokaido::portable::Result<Vec<u8>> {
        file.write_all(b"abcdef").await?;
        file.set_len(4).await?;
        file.sync_data().await?;
        assert_eq!((file.metadata().await?.len(), file.rewind().await?), (4, 0));
        let mut content = Vec::new();
        file.read_to_end(&mut content).await.map(|_| content)
    }
    let Platform { pool, folder, .. } = &platform();
    let content =
        pool.block_on(0, async { fill(File::create_new(folder.join("f")).await?).await })?;
    assert_eq!(content, b"abcd");
    Ok(())
}

#[test]
fn random_calls_with_cancelled_reads_match_a_cursor() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    for seed in 0..40 {
        let (mut random, path) = (fastrand::Rng::with_seed(seed), folder.join(seed.to_string()));
        let mut model = std::io::Cursor::new(Vec::new());
        pool.block_on(0, async {
            let mut file = File::create_new(&path).await?;
            file.set_max_buf_size(random.usize(1..20));
            for _ in 0..60 {
                let mut bytes = vec![random.alphabetic() as u8; random.usize(1..12)];
                match random.u8(..8) {
                    0 | 1 => {
                        file.write_all(&bytes).await?;
                        std::io::Write::write_all(&mut model, &bytes).unwrap();
                    }
                    2..5 => {
                        let read = file.read(&mut bytes);
                        let read =
                            if random.bool() { Some(read.await) } else { read.now_or_never() };
                        let mut expected = vec![0; read.transpose()?.unwrap_or(0)];
                        std::io::Read::read_exact(&mut model, &mut expected).unwrap();
                        assert!(bytes.starts_with(&expected), "seed {seed}");
                    }
                    5 => {
                        let distance = -random.i64(0..=model.position() as i64);
                        let expected =
                            std::io::Seek::seek(&mut model, std::io::SeekFrom::Current(distance));
                        assert_eq!(
                            file.seek(SeekFrom::Current(distance)).await?,
                            expected.unwrap()
                        );
                    }
                    6 => {
                        let length = random.usize(..40);
                        file.set_len(length as u64).await?;
                        model.get_mut().resize(length, 0);
                    }
                    _ => file = file.try_clone().await?,
                }
            }
            drop(file);
            assert_eq!(&fs::read(&path).await?, model.get_ref(), "seed {seed}");
            io::Result::Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn tasks_on_two_threads_see_their_own_unflushed_writes() {
    let Platform { pool, folder, .. } = &platform();
    let writer = |name: usize| {
        let path = folder.join(name.to_string());
        pool.spawn(async move {
            let mut file = File::create(&path).await.unwrap();
            for round in 1..=100 {
                file.write_u32(round).await.unwrap();
                // With std, the promise is for a handle that has been dropped.
                if cfg!(feature = "std") {
                    drop(file);
                    file = OpenOptions::new().append(true).open(&path).await.unwrap();
                }
                assert_eq!(fs::metadata(&path).await.unwrap().len(), u64::from(round) * 4);
            }
        })
    };
    std::thread::scope(|scope| {
        for worker in 0..2 {
            let tasks = futures::future::try_join_all((0..3).map(|it| writer(worker * 3 + it)));
            scope.spawn(move || pool.block_on(worker, tasks).unwrap());
        }
    });
}
