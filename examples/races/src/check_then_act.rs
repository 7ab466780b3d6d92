//! An actor is asked whether a name is free, and is then told to take it. Two callers both hear yes.

use std::collections::HashSet;

use tokio::sync::{mpsc, oneshot};

use super::support::Job;

enum Request {
    IsFree,
    Take,
}

type Registry = mpsc::Sender<(Request, &'static str, oneshot::Sender<bool>)>;

fn start_registry() -> Registry {
    let (registry, mut requests): (Registry, _) = mpsc::channel(8);
    tokio::spawn(async move {
        let mut names = HashSet::new();
        while let Some((request, name, answer)) = requests.recv().await {
            _ = answer.send(match request {
                Request::IsFree => !names.contains(name),
                Request::Take => names.insert(name),
            });
        }
    });
    registry
}

async fn ask(registry: &Registry, request: Request, name: &'static str) -> bool {
    let (answer, answered) = oneshot::channel();
    registry.send((request, name, answer)).await.unwrap();
    answered.await.unwrap()
}

async fn sign_up(registry: Registry, name: &'static str) -> bool {
    let is_free = ask(&registry, Request::IsFree, name).await;
    if is_free {
        ask(&registry, Request::Take, name).await;
    }
    is_free
}

async fn sign_up_mended(registry: Registry, name: &'static str) -> bool {
    ask(&registry, Request::Take, name).await
}

async fn check<F: Job<bool>>(sign_up: fn(Registry, &'static str) -> F) {
    let registry = start_registry();
    let first = tokio::spawn(sign_up(registry.clone(), "ada"));
    let second = tokio::spawn(async move {
        for other in ["bob", "eve"] {
            assert!(sign_up(registry.clone(), other).await);
        }
        sign_up(registry, "ada").await
    });
    assert_ne!(first.await.unwrap(), second.await.unwrap(), "the name is given twice");
}

#[tokio::test]
pub async fn buggy() {
    check(sign_up).await;
}

#[tokio::test]
pub async fn mended() {
    check(sign_up_mended).await;
}
