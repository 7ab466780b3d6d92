//! Calls on a few paths and on several handles of each, one after another.
//!
//! tokio makes a write in the background, so each is flushed before another handle could see it.

use std::future::poll_fn;
use std::io::{self, SeekFrom};
use std::path::Path;
use std::pin::pin;
use std::task::Poll;

use fastrand::Rng;
use tokio::fs::{self, File};
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::setting::Setting;
use crate::{digest, length, noise, outcome, pick, same, system};

const PATHS: [&str; 8] = ["a", "a", "b", "b", "c", "link", "folder", "folder/a"];

pub fn run(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::any(rng), rng.fork());
    let mut builder = setting.builder();
    // With a hook, the runtime's threads see other files than `main` does under the same names.
    let (has_hook, home) = (rng.u8(..4) == 0, std::path::absolute("home").unwrap());
    std::fs::create_dir(&home).unwrap();
    for folder in [&home, Path::new(".")] {
        std::fs::write(folder.join("a"), noise(&mut rng, 100_000)).unwrap();
    }
    same("threads have a folder of their own", has_hook);
    if has_hook {
        builder.on_thread_start(move || system::enter_alone(&home));
    }
    setting.run_on(&builder.build().unwrap(), async move {
        let mut handles = Vec::new();
        system::limit_descriptors(16);
        for _ in 0..rng.usize(20..150) {
            match rng.u8(..10) {
                0..3 => on_path(&mut rng).await,
                3 if handles.len() > 4 => drop(handles.swap_remove(rng.usize(..4))),
                _ if handles.len() < 2 => handles.extend(open(&mut rng).await),
                3 => handles.extend(open(&mut rng).await),
                _ => {
                    let index = rng.usize(..handles.len());
                    let file = on_handle(handles.swap_remove(index), &mut rng).await;
                    handles.push(file);
                }
            }
        }
        for path in PATHS {
            same(format!("in the end, {path}"), contents(path).await);
        }
    });
}

async fn contents(path: &str) -> Result<(usize, u64), io::ErrorKind> {
    outcome(fs::read(path).await).map(|bytes| digest(&bytes))
}

/// A folder's length is up to the file system.
fn facts(metadata: std::fs::Metadata) -> (Option<u64>, bool) {
    (metadata.is_file().then_some(metadata.len()), metadata.is_symlink())
}

async fn names(path: &str) -> io::Result<Vec<std::ffi::OsString>> {
    let (mut entries, mut names) = (fs::read_dir(path).await?, Vec::new());
    while let Some(entry) = entries.next_entry().await? {
        names.push(entry.file_name());
    }
    names.sort();
    Ok(names)
}

async fn on_path(rng: &mut Rng) {
    let (path, other) = (pick(rng, &PATHS), pick(rng, &PATHS));
    let one = |call: &str| format!("{call}({path})");
    let two = |call: &str| format!("{call}({path}, {other})");
    match rng.u8(..16) {
        0..3 => same(one("read"), contents(path).await),
        3..6 => {
            let size = length(rng, 19) - 1;
            same(one("write"), outcome(fs::write(path, noise(rng, size)).await));
        }
        6 => same(one("metadata"), outcome(fs::metadata(path).await).map(facts)),
        7 => same(one("symlink_metadata"), outcome(fs::symlink_metadata(path).await).map(facts)),
        8 => same(one("try_exists"), outcome(fs::try_exists(path).await)),
        9 => same(one("remove_file"), outcome(fs::remove_file(path).await)),
        10 => same(two("rename"), outcome(fs::rename(path, other).await)),
        11 => same(two("copy"), outcome(fs::copy(path, other).await)),
        12 => same(two("hard_link"), outcome(fs::hard_link(path, other).await)),
        13 => same(one("symlink"), outcome(fs::symlink(path, "link").await)),
        14 => same("create_dir_all", outcome(fs::create_dir_all("folder").await)),
        _ => same("read_dir", outcome(names(pick(rng, &[".", "folder"])).await)),
    }
}

async fn open(rng: &mut Rng) -> Option<File> {
    let (path, mut options) = (pick(rng, &PATHS), File::options());
    let [read, write, append, truncate, create] = [8, 7, 2, 1, 6].map(|odds| rng.u8(..10) < odds);
    options.read(read).write(write).append(append).truncate(truncate).create(create);
    let file = outcome(options.open(path).await);
    same(format!("open({path})"), file.as_ref().map(drop));
    let file = file.ok()?;
    // Where a seek in a folder leads is up to the file system.
    file.metadata().await.unwrap().is_file().then_some(file)
}

async fn on_handle(mut file: File, rng: &mut Rng) -> File {
    let size = length(rng, 18);
    match rng.u8(..16) {
        0..4 => {
            let mut bytes = Vec::new();
            let count = (&mut file).take(size as u64).read_to_end(&mut bytes).await;
            same(format!("read {size}"), (outcome(count), digest(&bytes)));
        }
        4..8 => {
            let bytes = noise(rng, size);
            let (first, second) = bytes.split_at(rng.usize(..size));
            let writes = async {
                file.write_all(first).await?;
                file.write_all(second).await?;
                file.flush().await
            };
            same(format!("write {size}"), outcome(writes.await));
        }
        8..10 => {
            let distance = pick(rng, &[-1, 0, 1]) * size as i64;
            let to = [
                SeekFrom::Start(size as u64),
                SeekFrom::Current(distance),
                SeekFrom::End(distance),
            ];
            let to = pick(rng, &to);
            same(format!("seek {to:?}"), outcome(file.seek(to).await));
        }
        10 => same(format!("set_len {size}"), outcome(file.set_len(size as u64).await)),
        11 => same("metadata", outcome(file.metadata().await).map(facts)),
        12 => {
            // The read may or may not have ended. Either way, the position counts what it gave.
            let (start, mut room) = (file.stream_position().await.unwrap(), vec![0; size]);
            let poll = {
                let mut read = pin!(file.read(&mut room));
                poll_fn(|cx| Poll::Ready(read.as_mut().poll(cx))).await
            };
            let count = if let Poll::Ready(Ok(count)) = poll { count } else { 0 };
            // A read takes up the outcome of the one that was given up.
            let more = file.read(&mut [0]).await.unwrap_or(0);
            let moved = file.stream_position().await.unwrap() - start;
            same("a cancelled read moves by", moved as i64 - (count + more) as i64);
            file.seek(SeekFrom::Start(start)).await.unwrap();
        }
        13 => file = file.try_clone().await.unwrap(),
        14 => file = File::from_std(file.into_std().await),
        _ => file.set_max_buf_size(1000 + size),
    }
    file
}
