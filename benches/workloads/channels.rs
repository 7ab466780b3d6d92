use std::sync::Arc;

use harness::{Session, Workload};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, broadcast, oneshot};

use crate::common::{Workloads, in_task};

pub const ALL: Workloads =
    &[Workload::repeated("oneshot", answer_on_oneshot), Workload::repeated("broadcast", fan_out)];

fn answer_on_oneshot(runtime: &Runtime, session: Session) {
    let batch = 100 * session.scale as u64;
    let ask = |batches| async move {
        let mut answers = Vec::new();
        for _ in 0..batches {
            for n in 0..batch {
                let (sender, answer) = oneshot::channel();
                tokio::spawn(async move { sender.send(n).unwrap() });
                answers.push(answer);
            }
            for (n, answer) in (0..).zip(answers.drain(..)) {
                assert_eq!(answer.await, Ok(n));
            }
        }
        batches * batch
    };
    session.time(|operations| in_task(runtime, ask(operations.div_ceil(batch))));
}

/// An operation is one message reaching one reader.
fn fan_out(runtime: &Runtime, session: Session) {
    // The sender waits for the readers after each burst, so that none lags.
    const BURST: u64 = 256;

    let readers = 8 * session.scale as u32;
    let send = |bursts| async move {
        let sender = broadcast::Sender::new(BURST as usize);
        let caught_up = Arc::new(Semaphore::new(0));
        for _ in 0..readers {
            let (mut receiver, caught_up) = (sender.subscribe(), Arc::clone(&caught_up));
            tokio::spawn(async move {
                for _ in 0..bursts {
                    for n in 0..BURST {
                        assert_eq!(receiver.recv().await, Ok(n));
                    }
                    caught_up.add_permits(1);
                }
            });
        }
        for _ in 0..bursts {
            for n in 0..BURST {
                sender.send(n).unwrap();
            }
            caught_up.acquire_many(readers).await.unwrap().forget();
        }
    };
    session.time(|operations| {
        let per_burst = BURST * u64::from(readers);
        let bursts = operations.div_ceil(per_burst);
        in_task(runtime, send(bursts));
        bursts * per_burst
    });
}
