//! ezk looked a request's transaction up and registered it later, so a retransmission on another
//! thread was handled as new. <https://github.com/kbalt/ezk/issues/16>

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct Endpoint {
    transactions: Mutex<HashSet<String>>,
    calls: Mutex<Vec<String>>,
}

impl Endpoint {
    async fn receive(self: Arc<Self>, branch: &str, is_mended: bool) {
        if self.transactions.lock().unwrap().contains(branch) {
            return;
        }
        let call = format!("INVITE {branch}");
        if is_mended {
            if !self.transactions.lock().unwrap().insert(branch.to_owned()) {
                return;
            }
        } else {
            self.transactions.lock().unwrap().insert(branch.to_owned());
        }
        self.calls.lock().unwrap().push(call);
    }
}

async fn a_request_starts_one_call(is_mended: bool) {
    let endpoint = Arc::new(Endpoint::default());
    let first = tokio::spawn(endpoint.clone().receive("z9hG4bK1", is_mended));
    let second = tokio::spawn(endpoint.clone().receive("z9hG4bK1", is_mended));
    tokio::try_join!(first, second).unwrap();
    assert_eq!(endpoint.calls.lock().unwrap().len(), 1);
}

#[tokio::test]
pub async fn buggy() {
    a_request_starts_one_call(false).await;
}

#[tokio::test]
pub async fn mended() {
    a_request_starts_one_call(true).await;
}
