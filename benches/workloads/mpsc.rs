use harness::{Session, Workload};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;

use crate::common::{Workloads, in_task};

pub const ALL: Workloads = &[Workload::repeated("mpsc", bounded)];

fn bounded(runtime: &Runtime, session: Session) {
    let producers = 4 * session.scale as u64;
    let consume = |each| async move {
        let (sender, mut receiver) = mpsc::channel(256);
        for _ in 0..producers {
            let sender = sender.clone();
            tokio::spawn(async move {
                for _ in 0..each {
                    sender.send(1_u64).await.unwrap();
                }
            });
        }
        drop(sender);
        let mut received = 0;
        while let Some(one) = receiver.recv().await {
            received += one;
        }
        assert_eq!(received, each * producers);
        received
    };
    session.time(|operations| in_task(runtime, consume(operations.div_ceil(producers))));
}
