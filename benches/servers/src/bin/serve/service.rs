//! A service whose routes do what handlers commonly do. Each answers with the same greeting.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{Uri, header::CONNECTION};
use axum::{Router, routing::get};
use bytes::Bytes;
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use tokio_postgres::{NoTls, Statement};

const GREETING: &str = "Hello, World!";
/// Each call to another process has a timeout, as it would in production.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the handlers share. A call that fails panics, and the load then reports the cut connection.
struct Backends {
    upstream: Uri,
    http: Client<HttpConnector, Body>,
    database: tokio_postgres::Client,
    successor: Statement,
}

impl Backends {
    async fn query(&self, number: i32) {
        let row = timeout(PATIENCE, self.database.query_one(&self.successor, &[&number])).await;
        assert_eq!(row.expect("an answer in time").expect("a row").get::<_, i32>(0), number + 1);
    }
}

pub async fn routes(upstream: Uri, database: &str) -> Result<Router, tokio_postgres::Error> {
    let (database, connection) = tokio_postgres::connect(database, NoTls).await?;
    tokio::spawn(connection);
    let successor = database.prepare("SELECT $1::int4 + 1").await?;
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let http = Client::builder(TokioExecutor::new()).build(connector);
    Ok(Router::new()
        .route("/hello", get(async || GREETING))
        .route("/gateway", get(gateway))
        .route("/queries", get(queries_in_turn))
        .route("/spawned", get(queries_in_tasks))
        .route("/connect", get(async || ([(CONNECTION, "close")], GREETING)))
        .route("/blocking", get(async || spawn_blocking(|| GREETING).await.expect("a greeting")))
        .with_state(Arc::new(Backends { upstream, http, database, successor })))
}

async fn gateway(State(backends): State<Arc<Backends>>) -> Bytes {
    let fetch = async {
        let response = backends.http.get(backends.upstream.clone()).await.expect("a response");
        to_bytes(Body::new(response.into_body()), GREETING.len()).await.expect("a greeting")
    };
    timeout(PATIENCE, fetch).await.expect("an answer in time")
}

async fn queries_in_turn(State(backends): State<Arc<Backends>>) -> &'static str {
    for number in 0..3 {
        backends.query(number).await;
    }
    GREETING
}

async fn queries_in_tasks(State(backends): State<Arc<Backends>>) -> &'static str {
    let mut tasks = JoinSet::new();
    for number in 0..4 {
        let backends = Arc::clone(&backends);
        tasks.spawn(async move { backends.query(number).await });
    }
    tasks.join_all().await;
    GREETING
}
