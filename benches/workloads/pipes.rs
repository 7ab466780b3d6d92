use harness::{Session, Workload};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::pipe;
use tokio::runtime::Runtime;

use crate::common::{Workloads, share};

pub const ALL: Workloads =
    &[Workload::repeated("pipe", round_trip), Workload::repeated("pipe_pair", make_and_drop)];

fn round_trip(runtime: &Runtime, session: Session) {
    let call = |times| async move {
        let (mut question, mut asked) = pipe().unwrap();
        let (mut answer, mut answered) = pipe().unwrap();
        tokio::spawn(async move {
            let mut buffer = [0; 64];
            while let Ok(length @ 1..) = asked.read(&mut buffer).await {
                answer.write_all(&buffer[..length]).await.unwrap();
            }
        });
        let mut buffer = [0; 64];
        for _ in 0..times {
            question.write_all(&[7]).await.unwrap();
            assert_eq!(answered.read(&mut buffer).await.unwrap(), 1);
        }
    };
    session.time(|operations| share(runtime, 1, operations, call));
}

fn make_and_drop(runtime: &Runtime, session: Session) {
    let churn = |times| async move { (0..times).for_each(|_| drop(pipe().unwrap())) };
    session.time(|operations| share(runtime, 1, operations, churn));
}
