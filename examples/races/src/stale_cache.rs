//! A reader fills the cache with a value that a writer has replaced and evicted meanwhile.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::support::Job;

struct Store {
    database: Mutex<u32>,
    cache: Mutex<Option<u32>>,
}

async fn get(store: Arc<Store>) -> u32 {
    if let Some(cached) = *store.cache.lock().await {
        return cached;
    }
    let value = *store.database.lock().await;
    *store.cache.lock().await = Some(value);
    value
}

async fn get_mended(store: Arc<Store>) -> u32 {
    let mut cache = store.cache.lock().await;
    match *cache {
        Some(cached) => cached,
        None => *cache.insert(*store.database.lock().await),
    }
}

async fn set(store: Arc<Store>, value: u32) {
    *store.database.lock().await = value;
    *store.cache.lock().await = None;
}

async fn check<F: Job<u32>>(get: fn(Arc<Store>) -> F) {
    let store = Arc::new(Store { database: Mutex::new(1), cache: Mutex::new(None) });
    let reader = tokio::spawn(get(store.clone()));
    let writer = tokio::spawn(set(store.clone(), 2));
    tokio::try_join!(reader, writer).unwrap();
    assert_eq!(get(store).await, 2, "the cache is stale");
}

#[tokio::test]
pub async fn buggy() {
    check(get).await;
}

#[tokio::test]
pub async fn mended() {
    check(get_mended).await;
}
