//! An axum service with two faulty handlers, for `tokio-console` to find. See docs/console.md.
//!
//! Nothing here knows of tokaido: the patch in `Cargo.toml` puts it under every crate.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tokio::task::Builder;

type Visits = Arc<Mutex<u64>>;

async fn count(State(visits): State<Visits>) -> String {
    let mut visits = visits.lock().await;
    *visits += 1;
    format!("{visits}\n")
}

/// Starts a task that blocks its worker.
async fn export() -> &'static str {
    let export = async { std::thread::sleep(Duration::from_secs(3600)) };
    Builder::new().name("export").spawn(export).map_or("failed\n", |_| "started\n")
}

/// Starts a task whose future keeps no waker.
async fn subscribe() -> &'static str {
    let feed = std::future::pending::<()>();
    Builder::new().name("feed").spawn(feed).map_or("failed\n", |_| "started\n")
}

async fn forget_visits(visits: Visits) {
    let mut ticks = tokio::time::interval(Duration::from_secs(60));
    loop {
        ticks.tick().await;
        *visits.lock().await = 0;
    }
}

fn main() -> io::Result<()> {
    console_subscriber::init();
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:3000".into());
    // One of the workers will be lost to `export`.
    tokio::runtime::Builder::new_multi_thread().worker_threads(4).enable_all().build()?.block_on(
        async {
            let visits = Arc::new(Mutex::new(0));
            Builder::new().name("janitor").spawn(forget_visits(visits.clone()))?;
            let app = Router::new()
                .route("/", get(count))
                .route("/export", get(export))
                .route("/subscribe", get(subscribe))
                .with_state(visits);
            let listener = TcpListener::bind(address).await?;
            println!("http://{}", listener.local_addr()?);
            axum::serve(listener, app).await
        },
    )
}
