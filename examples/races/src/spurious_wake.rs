//! A future takes its second poll as proof that what it waits for has happened.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::support::Job;

#[derive(Default)]
struct Call {
    answer: Option<u32>,
    caller: Option<Waker>,
}

async fn answer(call: Arc<Mutex<Call>>) -> u32 {
    let mut has_waited = false;
    poll_fn(|cx| {
        let mut call = call.lock().unwrap();
        if has_waited || call.answer.is_some() {
            return Poll::Ready(call.answer.expect("woken with no answer"));
        }
        has_waited = true;
        call.caller = Some(cx.waker().clone());
        Poll::Pending
    })
    .await
}

async fn answer_mended(call: Arc<Mutex<Call>>) -> u32 {
    poll_fn(|cx| {
        let mut call = call.lock().unwrap();
        call.caller = Some(cx.waker().clone());
        call.answer.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

async fn check<F: Job<u32>>(answer: fn(Arc<Mutex<Call>>) -> F) {
    let call = Arc::new(Mutex::new(Call::default()));
    let answered = answer(call.clone());
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_millis(5)).await;
        let mut call = call.lock().unwrap();
        call.answer = Some(42);
        if let Some(caller) = call.caller.take() {
            caller.wake();
        }
    });
    assert_eq!(tokio::spawn(answered).await.unwrap(), 42);
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(answer).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(answer_mended).await;
}
