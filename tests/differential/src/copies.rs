//! Several copies at once, between any two kinds of stream. Some are cancelled.

use std::future::poll_fn;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::pin::pin;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Poll;

use fastrand::Rng;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;

use crate::ends::{Kind, Link, Reader, Writer, link, tcp};
use crate::setting::Setting;
use crate::{digest, length, noise, outcome, pick, same, system};

/// The size of tokio's buffer. It bounds each write, and what a cancel loses.
const BUFFER: usize = 8192;

pub fn run(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::any(rng), rng.fork());
    setting.run(async move {
        let count = rng.usize(1..=6);
        // A copy has two links that take descriptors, and opening one takes eight at most.
        system::limit_descriptors(16 * count + 8);
        let copies: Vec<_> = (0..count).map(|_| tokio::spawn(one_copy(rng.fork()))).collect();
        for copy in copies {
            let (what, observed) = copy.await.unwrap();
            same(what, format_args!("{observed}"));
        }
    });
}

/// Returns what it did, and what it observed.
async fn one_copy(mut rng: Rng) -> (String, String) {
    let (from, to) = (Kind::any(&mut rng), Kind::any(&mut rng));
    let size = if rng.bool() { length(&mut rng, 21) - 1 } else { rng.usize(..1 << 21) };
    let bytes = noise(&mut rng, size);
    match rng.u8(..10) {
        0..4 => (format!("copy from {from:?} to {to:?}"), whole(from, to, bytes, rng).await),
        4..7 => (format!("cancel from {from:?} to {to:?}"), cancelled(from, to, bytes, rng).await),
        7..9 => {
            (format!("both ways, from {from:?} to {to:?}"), both_ways(from, to, bytes, rng).await)
        }
        _ => ("copy lent pages, and rewrite them".into(), lent_pages(rng).await),
    }
}

/// Writes `bytes` in pieces, and ends the stream.
async fn feed(mut writer: Writer, bytes: Vec<u8>, mut rng: Rng) {
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let piece = rest.split_off(..rest.len().min(length(&mut rng, 20))).unwrap();
        writer.write_all(piece).await.unwrap();
    }
    writer.shutdown().await.unwrap();
}

async fn drain(mut reader: Reader) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await.unwrap();
    bytes
}

/// A stream that gives `bytes`.
async fn source(kind: Kind, bytes: Vec<u8>, rng: &mut Rng) -> Reader {
    let Link { writer, reader, .. } = link(kind, rng).await;
    let feeding = tokio::spawn(feed(writer, bytes, rng.fork()));
    if kind.is_file() {
        feeding.await.unwrap();
    }
    reader
}

/// A stream, and a future that gives all that it was written and its longest write. Await that
/// once the stream is dropped.
async fn sink(
    kind: Kind,
    rng: &mut Rng,
) -> (Writer, impl Future<Output = (Vec<u8>, usize)> + use<>) {
    let Link { writer, reader, longest_write } = link(kind, rng).await;
    let (start, started) = tokio::sync::oneshot::channel::<()>();
    let draining = tokio::spawn(async move {
        if kind.is_file() {
            started.await.unwrap_err();
        }
        drain(reader).await
    });
    (writer, async move {
        drop(start);
        (draining.await.unwrap(), longest_write.load(SeqCst))
    })
}

async fn whole(from: Kind, to: Kind, bytes: Vec<u8>, mut rng: Rng) -> String {
    let mut reader = source(from, bytes, &mut rng).await;
    let (mut writer, written) = sink(to, &mut rng).await;
    let capacity = pick(&mut rng, &[None, None, None, Some(1000), Some(100_000)]);
    let count = match capacity {
        None => io::copy(&mut reader, &mut writer).await,
        Some(size) => io::copy_buf(&mut BufReader::with_capacity(size, reader), &mut writer).await,
    };
    drop(writer);
    let (arrived, longest) = written.await;
    let excess = longest.saturating_sub(capacity.unwrap_or(BUFFER));
    format!("{:?}, {:?}, writes too long by {excess}", outcome(count), digest(&arrived))
}

/// Gives up after a few polls. Timing decides where, but the source still has all that comes later.
async fn cancelled(from: Kind, to: Kind, bytes: Vec<u8>, mut rng: Rng) -> String {
    let mut reader = source(from, bytes.clone(), &mut rng).await;
    let (mut writer, written) = sink(to, &mut rng).await;
    {
        let (mut copy, mut polls) = (pin!(io::copy(&mut reader, &mut writer)), length(&mut rng, 6));
        poll_fn(|cx| {
            polls -= 1;
            let poll = copy.as_mut().poll(cx).map(|result| _ = result.unwrap());
            if polls == 0 { Poll::Ready(()) } else { poll }
        })
        .await;
    }
    writer.shutdown().await.unwrap();
    drop(writer);
    let ((arrived, _), left) = (written.await, drain(reader).await);
    let is_intact = bytes.starts_with(&arrived) && bytes.ends_with(&left);
    let lost = bytes.len().checked_sub(arrived.len() + left.len());
    let excess = lost.map(|lost| lost.saturating_sub(BUFFER));
    format!("intact: {is_intact}, lost beyond the buffer: {excess:?}")
}

async fn both_ways(from: Kind, to: Kind, forth: Vec<u8>, mut rng: Rng) -> String {
    let back = forth.iter().rev().step_by(rng.usize(1..9)).copied().collect();
    let (a_reader, (b_writer, at_b)) =
        (source(from, forth, &mut rng).await, sink(to, &mut rng).await);
    let (b_reader, (a_writer, at_a)) =
        (source(Kind::Memory, back, &mut rng).await, sink(Kind::Foreign, &mut rng).await);
    let (mut a, mut b) = (io::join(a_reader, a_writer), io::join(b_reader, b_writer));
    let sizes = rng.bool().then(|| (500 + length(&mut rng, 17), 500 + length(&mut rng, 17)));
    let counts = match sizes {
        None => io::copy_bidirectional(&mut a, &mut b).await,
        Some((forth, back)) => io::copy_bidirectional_with_sizes(&mut a, &mut b, forth, back).await,
    };
    drop((a, b));
    let (most_at_b, most_at_a) = sizes.unwrap_or((BUFFER, BUFFER));
    let observed = [(at_b.await, most_at_b), (at_a.await, most_at_a)]
        .map(|((bytes, longest), most)| (digest(&bytes), longest.saturating_sub(most)));
    format!("{:?}, bytes and by how much writes were too long: {observed:?}", outcome(counts))
}

/// The source holds a file's own pages, and the file changes once the copy has returned.
async fn lent_pages(mut rng: Rng) -> String {
    // Any pipe or socket holds so much with nobody reading.
    let size = rng.usize(1..=60_000);
    let file = std::fs::File::create_new(format!("lent-{}", rng.u64(..))).unwrap();
    file.write_all_at(&noise(&mut rng, size), 0).unwrap();
    let (lender, mut reader): (OwnedFd, Reader) = if rng.bool() {
        let (sender, receiver) = pipe::pipe().unwrap();
        (sender.into_blocking_fd().unwrap(), Box::new(receiver))
    } else {
        let (near, far) = tcp(Some(150_000)).await;
        (near.into_std().unwrap().into(), Box::new(far))
    };
    system::lend_pages(&file, size, lender.as_fd());
    drop(lender);
    let (mut near, far) = tcp(Some(150_000)).await;
    let count = io::copy(&mut reader, &mut near).await;
    file.write_all_at(&vec![0; size], 0).unwrap();
    drop(near);
    format!("{:?}, {:?}", outcome(count), digest(&drain(Box::new(far)).await))
}
