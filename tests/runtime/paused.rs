use std::pin::pin;

use futures::poll;
use tokaido::io::AsyncReadExt;
use tokaido::time::MissedTickBehavior::{Burst, Delay, Skip};
use tokaido::time::{self, Duration, Instant, interval, sleep, timeout};

use crate::support::*;

#[tokaido::test(start_paused = true)]
async fn an_idle_runtime_jumps_to_the_next_timer_rounded_up() {
    let start = Instant::now();
    sleep(Duration::from_micros(1500)).await;
    assert_eq!(start.elapsed(), ms(2));
    let century = Duration::from_secs(100 * 365 * 86_400);
    for _ in 0..10 {
        time::sleep_until(Instant::now() + century).await;
    }
    assert_eq!(start.elapsed(), ms(2) + 10 * century);
}

#[tokaido::test(start_paused = true)]
async fn the_clock_does_not_jump_to_a_cancelled_timer() {
    let start = Instant::now();
    assert!(poll!(pin!(sleep(ms(500)))).is_pending());
    let (sender, receiver) = tokaido::sync::oneshot::channel();
    std::thread::spawn(|| (std::thread::sleep(ms(20)), sender.send(())));
    receiver.await.unwrap();
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokaido::test(start_paused = true)]
async fn the_clock_does_not_jump_while_a_blocking_task_runs() {
    for _ in 0..50 {
        let job = tokaido::task::spawn_blocking(|| std::thread::sleep(Duration::from_micros(100)));
        assert!(timeout(ms(1), job).await.is_ok());
    }
    tokaido::task::spawn_blocking(|| std::thread::sleep(ms(10)));
    sleep(PATIENCE).await;
}

#[tokaido::test(start_paused = true)]
async fn the_clock_does_not_jump_while_io_is_ready() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (server, _) = listener.accept().unwrap();
    std::io::Write::write_all(&mut client, &[6]).unwrap();
    server.peek(&mut [0]).unwrap();
    server.set_nonblocking(true).unwrap();
    let (mut server, start) = (tokaido::net::TcpStream::from_std(server).unwrap(), Instant::now());
    assert_eq!(timeout(ms(1), server.read_u8()).await.unwrap().unwrap(), 6);
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokaido::test(start_paused = true)]
async fn advance_fires_what_it_passes_and_resume_goes_on_from_there() {
    let start = Instant::now();
    let (mut near, mut far) = (pin!(sleep(PATIENCE)), pin!(sleep(PATIENCE + ms(3))));
    assert!(poll!(&mut near).is_pending() && poll!(&mut far).is_pending());
    time::advance(PATIENCE).await;
    assert!(near.is_elapsed() && !far.is_elapsed());
    time::resume();
    far.await;
    assert!(start.elapsed() >= PATIENCE + ms(3));
}

#[tokaido::test(start_paused = true)]
async fn each_behaviour_makes_up_for_missed_ticks_as_documented() {
    for (behavior, expected) in
        [(Burst, [35, 35, 40, 50]), (Delay, [45, 55, 65, 75]), (Skip, [40, 50, 60, 70])]
    {
        let mut ticks = interval(ms(10));
        ticks.set_missed_tick_behavior(behavior);
        let start = ticks.tick().await;
        time::advance(ms(35)).await;
        assert_eq!(ticks.tick().await, start + ms(10));
        for millis in expected {
            ticks.tick().await;
            assert_eq!(start.elapsed(), ms(millis), "{behavior:?}");
        }
    }
}

#[test]
fn misuse_of_the_clock_is_named() {
    assert!(panic_of(time::pause).contains("outside the Tokio runtime"));
    assert!(panic_of(|| multi(1).block_on(async { time::pause() })).contains("current_thread"));
    assert_eq!(
        panic_of(|| single().block_on(async { (time::pause(), time::pause()) })),
        "time is already frozen"
    );
    assert_eq!(panic_of(|| single().block_on(async { time::resume() })), "time is not frozen");
}

#[tokaido::test(start_paused = true)]
async fn a_jump_from_between_two_milliseconds_lands_on_one() {
    let start = Instant::now();
    time::advance(Duration::from_micros(300)).await;
    sleep(ms(1)).await;
    assert_eq!(start.elapsed(), ms(2));
}

#[tokaido::test(start_paused = true)]
async fn timers_that_one_advance_has_passed_fire_by_their_deadlines() {
    let (mut random, mut tasks) = (fastrand::Rng::with_seed(7), tokaido::task::JoinSet::new());
    for _ in 0..500 {
        let wait = ms(random.u64(2..600_000));
        tasks.spawn(async move {
            sleep(wait).await;
            wait
        });
    }
    sleep(ms(1)).await;
    time::advance(ms(600_000)).await;
    let order = tasks.join_all().await;
    assert!(order.len() == 500 && order.is_sorted(), "{order:?}");
}
