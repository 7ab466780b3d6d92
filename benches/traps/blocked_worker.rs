//! A task blocks its worker for 200 ms, while the other worker has nothing to do.

use std::time::{Duration, Instant};

use tokio::time::sleep;

/// How late a timer is, and how long the task waits that was spawned just before the block.
async fn delays() -> [Duration; 2] {
    let blocker = tokio::spawn(async {
        sleep(Duration::from_millis(10)).await;
        let spawned = Instant::now();
        let neighbour = tokio::spawn(async move { spawned.elapsed() });
        std::thread::sleep(Duration::from_millis(200));
        neighbour.await.unwrap()
    });
    let due = Instant::now() + Duration::from_millis(20);
    tokio::time::sleep_until(due.into()).await;
    [due.elapsed(), blocker.await.unwrap()]
}

#[tokio::main(worker_threads = 2)]
pub async fn main() {
    let mut tries = Vec::new();
    for _ in 0..5 {
        tries.push(delays().await);
    }
    tries.sort_by_key(|[timer, task]| *timer.max(task));
    let [timer, task] = tries[tries.len() / 2];
    let outcome = format!("a timer was {timer:.1?} late, and a new task waited {task:.1?}");
    assert!(timer.max(task) < Duration::from_millis(5), "{outcome}");
    println!("{outcome}");
}
