//! File systems that only root can mount. `scripts/reliability.py mounts` runs these.

use std::path::Path;
use std::pin::pin;
use std::process::Command;

use tokaido::fs::{self, File};
use tokaido::io::AsyncReadExt;

use crate::cached::{at_once, kernel_allows, on_disk, warm_up};
use crate::isolate::{alone, alone_with};
use crate::support::{occupy_blocking_thread, one_blocking_thread};

/// Runs `script` and then `test` in a folder on a disk, with mounts that only this process sees.
fn mounted(script: &str, test: impl Future<Output = ()>) {
    alone(|| {
        let scratch = on_disk(b"");
        std::env::set_current_dir(scratch.parent().unwrap()).unwrap();
        // SAFETY: the call takes no pointer.
        assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNS) }, 0, "this needs root");
        let run = |script: &str| {
            assert!(Command::new("sh").args(["-ec", script]).status().unwrap().success())
        };
        run(&format!("mount --make-rprivate /; mkdir lower upper work at; {script}"));
        one_blocking_thread().block_on(test);
        run("umount at; umount -q lower || true");
    });
}

/// Whether the file, which holds "text", is described and read without another thread.
async fn shortcuts(path: &str) -> [bool; 3] {
    warm_up(Path::new(path));
    let mut file = File::open(path).await.unwrap();
    let _occupied = occupy_blocking_thread();
    let by_path = at_once(pin!(fs::metadata(path))).await.map(|about| about.unwrap().len());
    let by_handle = at_once(pin!(file.metadata())).await.map(|about| about.unwrap().len());
    let byte = at_once(pin!(file.read_u8())).await.map(Result::unwrap);
    [by_path == Some(4), by_handle == Some(4), byte == Some(b't')]
}

#[test]
#[ignore = "needs root"]
fn an_overlay_on_one_disk_is_described_at_once_and_read_on_a_thread() {
    let script = "printf text > lower/old
        mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work at
        printf text > at/new";
    mounted(script, async {
        for path in ["at/old", "at/new"] {
            assert_eq!(shortcuts(path).await, [kernel_allows(), kernel_allows(), false]);
        }
    });
}

#[test]
#[ignore = "needs root"]
fn an_overlay_with_a_layer_elsewhere_gets_no_shortcut() {
    for inodes in ["xino=off", "xino=on"] {
        let script =
            "mount -t tmpfs none lower; printf text > lower/old; printf text > lower/copied
            mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work,$INODES at
            touch at/copied";
        alone_with(&[("INODES", inodes)], || {
            mounted(script, async {
                for path in ["at/copied", "at/old"] {
                    assert_eq!(shortcuts(path).await, [false; 3]);
                }
            });
        });
    }
}

#[test]
#[ignore = "needs root"]
fn a_mount_that_stores_each_time_of_access_is_read_on_a_thread() {
    let script =
        "printf text > lower/file; mount --bind lower at; mount -o remount,bind,strictatime at";
    mounted(script, async { assert!(!shortcuts("at/file").await[2]) });
}
