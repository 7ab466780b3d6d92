use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use tokaido::fs::File;
use tokaido::io::AsyncWriteExt;

use crate::isolate::{child, child_argument};
use crate::support::{Scratch, noise, one_blocking_thread};
use crate::tries::tries;

fn record(n: u64) -> Vec<u8> {
    noise(n, 1 + (n as usize * 977) % 9000)
}

/// Writes records for ever, and says on stderr how many a flush or a sync has confirmed.
async fn write_records(path: &str) {
    let mut file = File::create(path).await.unwrap();
    for n in 0.. {
        file.write_all(&record(n)).await.unwrap();
        match n % 16 {
            15 => file.sync_all().await.unwrap(),
            0 | 1 | 4 | 9 => file.flush().await.unwrap(),
            _ => continue,
        }
        std::io::stderr().write_all(format!("{}\n", n + 1).as_bytes()).unwrap();
    }
}

#[test]
fn each_confirmed_record_survives_a_kill_in_order() {
    if let Some(path) = child_argument() {
        return one_blocking_thread().block_on(write_records(&path));
    }
    let mut random = fastrand::Rng::with_seed(9);
    for kill in 0..tries(30, 1000) {
        let path = Scratch::new();
        let mut writer =
            child(&*path).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut confirmations = BufReader::new(writer.stderr.take().unwrap()).lines();
        let first = confirmations.next().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..5000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let confirmed: u64 = confirmations.last().unwrap_or(first).unwrap().parse().unwrap();

        let stored = std::fs::read(&path).unwrap();
        let promised: usize = (0..confirmed).map(|n| record(n).len()).sum();
        assert!(stored.len() >= promised, "kill {kill}: a confirmed record is missing");
        let expected = (0..).flat_map(record).take(stored.len());
        assert!(expected.eq(stored), "kill {kill}: the records are damaged");
    }
}
