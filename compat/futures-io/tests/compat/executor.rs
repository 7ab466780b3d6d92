//! tokaido's resources under an executor that is not ours.

use std::time::{Duration, Instant};

use futures::executor::block_on;
use futures::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};
use tokaido::{fs, runtime, time};
use tokaido_compat::Compat;

use crate::noise;

#[test]
fn sockets_work_under_a_foreign_executor() {
    // More than the kernel buffers, so that both ends have to wait.
    let sent = noise(8 << 20);
    let mut received = Vec::new();
    block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let server =
            async { Compat::new(listener.accept().await?.0).read_to_end(&mut received).await };
        let client = async {
            let mut stream = Compat::new(TcpStream::connect(address).await?);
            stream.write_all(&sent).await?;
            stream.close().await
        };
        futures::try_join!(server, client).unwrap();
    });
    assert!(received == sent);
}

#[test]
fn timers_work_under_a_foreign_executor() {
    let (start, pause) = (Instant::now(), Duration::from_millis(20));
    block_on(time::sleep(pause));
    assert!(start.elapsed() >= pause);
    assert!(block_on(time::timeout(pause, std::future::pending::<()>())).is_err());
}

#[test]
fn files_work_under_a_foreign_executor() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    block_on(fs::write(&path, b"content")).unwrap();
    assert_eq!(block_on(fs::read(&path)).unwrap(), b"content");
}

#[test]
fn an_adapter_outlives_the_runtime_in_which_it_was_first_used() {
    let mut file = Compat::new(fs::File::from_std(tempfile::tempfile().unwrap()));
    let runtime = runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        file.write_all(b"first").await.unwrap();
        file.flush().await.unwrap();
    });
    drop(runtime);

    block_on(async {
        file.write_all(b"second").await.unwrap();
        file.flush().await.unwrap();
        assert_eq!(file.get_ref().metadata().await.unwrap().len(), 11);
    });
}
