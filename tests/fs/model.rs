//! `File` against `std::fs::File`, under the same random operations.

use std::io::{IoSlice, Read, Seek, SeekFrom, Write};

use fastrand::Rng;
use futures::FutureExt;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::support::{Scratch, noise};
use crate::tries::tries;

async fn step(random: &mut Rng, ours: &mut File, model: &mut std::fs::File) {
    let longest = if random.bool() { 20 } else { 10_000 };
    let mut bytes = noise(random.u64(..), random.usize(..longest));
    match random.u8(..14) {
        0..3 => {
            let mut expected = bytes.clone();
            let count = ours.read(&mut bytes).await.unwrap();
            model.read_exact(&mut expected[..count]).unwrap();
            assert!(bytes[..count] == expected[..count]);
            if count == 0 {
                assert_eq!(model.read(&mut expected).unwrap(), 0);
            }
        }
        3 | 4 => {
            // A read that is cancelled must leave no trace.
            if let Some(count) = ours.read(&mut bytes).now_or_never() {
                let mut expected = vec![0; count.unwrap()];
                model.read_exact(&mut expected).unwrap();
                assert!(bytes.starts_with(&expected));
            }
        }
        5 => {
            ours.write_all(&bytes).await.unwrap();
            model.write_all(&bytes).unwrap();
        }
        6 => {
            let (head, tail) = bytes.split_at(random.usize(..=bytes.len()));
            let slices = [IoSlice::new(head), IoSlice::new(tail)];
            if let Some(count) = ours.write_vectored(&slices).now_or_never() {
                model.write_all(&bytes[..count.unwrap()]).unwrap();
            }
        }
        7..10 => {
            let offset = random.i64(-5000..5000);
            let from = [
                SeekFrom::Start(offset.unsigned_abs()),
                SeekFrom::Current(offset),
                SeekFrom::End(offset),
            ];
            let to = random.choice(from).unwrap();
            let kind = |error: std::io::Error| error.kind();
            assert_eq!(ours.seek(to).await.map_err(kind), model.seek(to).map_err(kind));
        }
        10 => {
            let length = random.u64(..30_000);
            ours.set_len(length).await.unwrap();
            model.set_len(length).unwrap();
        }
        11 => assert_eq!(ours.metadata().await.unwrap().len(), model.metadata().unwrap().len()),
        12 => ours.set_max_buf_size(random.usize(500..20_000)),
        _ if random.u8(..20) == 0 => *ours = ours.try_clone().await.unwrap(),
        _ => ours.flush().await.unwrap(),
    }
}

async fn compare(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let start = noise(seed, random.usize(..20_000));
    let (our_path, model_path) = (Scratch::holding(&start), Scratch::holding(&start));
    let mut ours = our_path.open();
    let mut model = model_path.open().into_std().await;
    for _ in 0..150 {
        step(&mut random, &mut ours, &mut model).await;
    }
    assert_eq!(ours.into_std().await.stream_position().unwrap(), model.stream_position().unwrap());
    assert!(std::fs::read(our_path).unwrap() == std::fs::read(model_path).unwrap());
}

#[tokaido::test]
async fn a_file_behaves_as_the_standard_librarys_does() {
    for seed in 0..tries(60, 2000) as u64 {
        assert!(tokaido::spawn(compare(seed)).await.is_ok(), "seed {seed}");
    }
}
