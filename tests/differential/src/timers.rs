//! When timers fire, and in which order.

use std::time::Duration;

use fastrand::Rng;
use tokio::sync::mpsc;
use tokio::time::{self, Instant};

use crate::same;
use crate::setting::Setting;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn run(rng: &mut Rng) {
    #[cfg(feature = "test-util")]
    if rng.u8(..4) > 0 {
        return paused::run(rng);
    }
    if rng.bool() { never_early(rng) } else { overdue(rng) }
}

/// Sleeps, timeouts and resets on the real clock, in many tasks.
fn never_early(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::any(rng), rng.fork());
    setting.run(async move {
        let sleeper = |mut rng: Rng| async move {
            let mut early = 0;
            for _ in 0..4 {
                let deadline = Instant::now() + Duration::from_micros(rng.u64(..8000));
                match rng.u8(..3) {
                    0 => time::sleep_until(deadline).await,
                    1 => {
                        _ = time::timeout_at(deadline, time::sleep(ms(1_000_000)))
                            .await
                            .unwrap_err()
                    }
                    _ => {
                        let mut sleep = std::pin::pin!(time::sleep(ms(rng.u64(..20))));
                        _ = time::timeout(ms(1), sleep.as_mut()).await;
                        sleep.as_mut().reset(deadline);
                        sleep.await;
                    }
                }
                early += usize::from(Instant::now() < deadline);
            }
            early
        };
        let tasks: Vec<_> =
            (0..rng.usize(1..200)).map(|_| tokio::spawn(sleeper(rng.fork()))).collect();
        let mut early = 0;
        for task in tasks {
            early += task.await.unwrap();
        }
        same("timers that fired early", early);
    });
}

/// The one thread is held up while many timers come due.
fn overdue(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::among(rng, &[0], &[1]), rng.fork());
    setting.run(async move {
        let (first, (sender, mut fired)) = (Instant::now() + ms(50), mpsc::unbounded_channel());
        let mut offsets: Vec<u64> = (0..rng.u64(10..60)).map(|step| 3 * step).collect();
        rng.shuffle(&mut offsets);
        for &offset in &offsets {
            let sender = sender.clone();
            tokio::spawn(async move {
                let sleep = time::sleep_until(first + ms(offset));
                // On a busy machine a task may start so late that its timer has no place in line.
                let mut has_waited = false;
                let mut sleep = std::pin::pin!(sleep);
                std::future::poll_fn(|cx| {
                    let poll = sleep.as_mut().poll(cx);
                    has_waited |= poll.is_pending() && Instant::now() < first;
                    poll
                })
                .await;
                if has_waited {
                    sender.send(offset).unwrap();
                }
            });
        }
        drop(sender);
        time::sleep_until(first - ms(10)).await;
        std::thread::sleep(ms(10 + 3 * offsets.len() as u64));
        let mut order = Vec::new();
        while let Some(offset) = fired.recv().await {
            order.push(offset);
        }
        same("overdue timers fire by deadline", order.is_sorted());
    });
}

#[cfg(feature = "test-util")]
mod paused {
    use tokio::time::MissedTickBehavior::{Burst, Delay, Skip};

    use super::*;
    use crate::{length, pick};

    /// Tasks wait on a paused clock, which jumps now and then.
    pub fn run(rng: &mut Rng) {
        let (setting, mut rng) = (Setting::among(rng, &[0], &[1]), rng.fork());
        let runtime = setting.builder().start_paused(true).build().unwrap();
        setting.run_on(&runtime, async move {
            if rng.bool() { one_jump(&mut rng).await } else { timelines(&mut rng).await }
        });
    }

    async fn one_jump(rng: &mut Rng) {
        let (sender, mut fired) = mpsc::unbounded_channel();
        let mut delays: Vec<u64> =
            (0..rng.usize(2..200)).map(|_| 2 + length(rng, 24) as u64).collect();
        // Timers of one millisecond have no order.
        delays.sort_unstable();
        delays.dedup();
        rng.shuffle(&mut delays);
        for delay in delays {
            let (sender, sleep) = (sender.clone(), time::sleep(ms(delay)));
            tokio::spawn(async move {
                sleep.await;
                sender.send(delay).unwrap();
            });
        }
        drop(sender);
        time::sleep(ms(1)).await;
        time::advance(ms(1 << rng.u32(10..26))).await;
        let mut order = Vec::new();
        while let Some(delay) = fired.recv().await {
            order.push(delay);
        }
        same("the order of timers after a jump", order);
    }

    async fn timelines(rng: &mut Rng) {
        let tasks: Vec<_> =
            (0..rng.usize(1..30)).map(|_| tokio::spawn(timeline(rng.fork()))).collect();
        for task in tasks {
            same("the times at which a task went on", task.await.unwrap());
        }
    }

    async fn timeline(mut rng: Rng) -> Vec<(Duration, bool)> {
        let (start, mut times) = (Instant::now(), Vec::new());
        let mut ticks = time::interval(ms(length(&mut rng, 12) as u64));
        ticks.set_missed_tick_behavior(pick(&mut rng, &[Burst, Delay, Skip]));
        for _ in 0..12 {
            let [one, other] = [(); 2].map(|()| ms(length(&mut rng, 16) as u64));
            let mut has_timed_out = false;
            match rng.u8(..5) {
                0 => time::sleep(one).await,
                1 => has_timed_out = time::timeout(one, time::sleep(other)).await.is_err(),
                2 => _ = ticks.tick().await,
                3 => ticks.reset_after(one),
                // The clock stands still for a blocking job.
                _ => tokio::task::spawn_blocking(std::thread::yield_now).await.unwrap(),
            }
            times.push((start.elapsed(), has_timed_out));
        }
        times
    }
}
