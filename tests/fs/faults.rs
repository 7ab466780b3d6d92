use tokaido::fs;
use tokaido::io::AsyncWriteExt;

use crate::isolate::{alone, set_limit};
use crate::support::{Scratch, noise, one_blocking_thread};

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn a_full_disk_is_reported_with_its_own_error() {
    let is_full = |result: std::io::Result<()>| {
        assert_eq!(result.unwrap_err().raw_os_error(), Some(libc::ENOSPC));
    };
    let mut file = fs::File::options().write(true).open("/dev/full").await.unwrap();
    file.write_all(b"x").await.unwrap();
    is_full(file.flush().await);
    file.write_all(b"x").await.unwrap();
    is_full(file.sync_all().await);
    file.write_all(b"x").await.unwrap();
    is_full(file.write_all(b"y").await);
    is_full(fs::write("/dev/full", b"x").await);
}

#[test]
fn a_file_size_limit_is_reported_and_what_fitted_is_kept() {
    alone(|| {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        let before = set_limit(libc::RLIMIT_FSIZE as _, 5000);
        let (path, contents) = (Scratch::new(), noise(5, 8000));
        one_blocking_thread().block_on(async {
            let mut file = path.open();
            file.write_all(&contents).await.unwrap();
            assert_eq!(file.sync_all().await.unwrap_err().raw_os_error(), Some(libc::EFBIG));
            assert_eq!(file.set_len(6000).await.unwrap_err().raw_os_error(), Some(libc::EFBIG));
            assert!(fs::read(&path).await.unwrap() == contents[..5000]);

            set_limit(libc::RLIMIT_FSIZE as _, before);
            file.write_all(&contents[5000..]).await.unwrap();
            assert!(fs::read(&path).await.unwrap() == contents);
        });
    });
}

#[test]
fn an_open_fails_while_descriptors_are_used_up_and_works_afterwards() {
    alone(|| {
        let path = Scratch::holding(b"abc");
        one_blocking_thread().block_on(async {
            let before = set_limit(libc::RLIMIT_NOFILE as _, 3);
            let refused = fs::File::open(&path).await;
            set_limit(libc::RLIMIT_NOFILE as _, before);
            assert_eq!(refused.unwrap_err().raw_os_error(), Some(libc::EMFILE));
            assert_eq!(fs::read(&path).await.unwrap(), b"abc");
        });
    });
}
