//! Tasks are trusted to run in the order of their spawning.

use tokio::sync::mpsc::{self, Sender};

use super::support::Job;

async fn journal(entries: [&'static str; 3], log: Sender<&'static str>) {
    for entry in entries {
        let log = log.clone();
        tokio::spawn(async move { log.send(entry).await.unwrap() });
    }
}

async fn journal_mended(entries: [&'static str; 3], log: Sender<&'static str>) {
    tokio::spawn(async move {
        for entry in entries {
            log.send(entry).await.unwrap();
        }
    });
}

async fn check<F: Job>(journal: fn([&'static str; 3], Sender<&'static str>) -> F) {
    let (log, mut logged) = mpsc::channel(8);
    let entries = ["begin", "update", "commit"];
    journal(entries, log).await;
    for entry in entries {
        assert_eq!(logged.recv().await, Some(entry), "the journal is out of order");
    }
}

#[tokio::test]
pub async fn buggy() {
    check(journal).await;
}

#[tokio::test]
pub async fn mended() {
    check(journal_mended).await;
}
