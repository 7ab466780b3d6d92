//! A task of a `LocalSet` keeps a `RefCell` borrowed across an await that is nearly always ready.

use std::cell::RefCell;
use std::rc::Rc;

use tokio::sync::mpsc::{self, Sender};
use tokio::task::LocalSet;

type Peers = Rc<RefCell<Vec<Sender<u32>>>>;

#[allow(clippy::await_holding_refcell_ref)]
async fn announce(peers: Peers) {
    for peer in peers.borrow().iter() {
        peer.send(7).await.unwrap();
    }
}

async fn announce_mended(peers: Peers) {
    let peers = peers.borrow().clone();
    for peer in peers {
        peer.send(7).await.unwrap();
    }
}

async fn check<F: Future<Output = ()> + 'static>(announce: fn(Peers) -> F) {
    let (peer, mut inbox) = mpsc::channel(8);
    let peers = Rc::new(RefCell::new(vec![peer.clone()]));
    let tasks = LocalSet::new();
    let announcer = tasks.spawn_local(announce(peers.clone()));
    let joiner = tasks.spawn_local(async move { peers.borrow_mut().push(peer) });
    tasks.run_until(async { tokio::try_join!(announcer, joiner) }).await.unwrap();
    assert_eq!(inbox.recv().await, Some(7));
}

#[tokio::test]
pub async fn buggy() {
    check(announce).await;
}

#[tokio::test]
pub async fn mended() {
    check(announce_mended).await;
}
