//! What a program has set up around its calls: hooks, preloaded libraries and filters.

use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokaido::runtime::Builder;

use crate::cached::on_disk;
use crate::isolate::{alone, alone_with};
use crate::sandbox::kill_for;
use crate::shortcuts::{PROOFS, all_agree_with_std};
use crate::support::one_blocking_thread;

/// Asserts that `path` leads to `expected`, also once the caches are warm.
async fn leads_to(path: &str, expected: &str) {
    for _ in 0..3 {
        let mut text = String::new();
        File::open(path).await.unwrap().read_to_string(&mut text).await.unwrap();
        assert_eq!(text, expected);
        assert_eq!(fs::read_to_string(path).await.unwrap(), expected);
        assert_eq!(fs::metadata(path).await.unwrap().len(), expected.len() as u64);
    }
}

#[test]
fn each_call_sees_the_folder_that_a_hook_gave_the_runtimes_threads() {
    alone(|| {
        let (mains, runtimes) = (on_disk(b"main"), on_disk(b"runtime"));
        std::env::set_current_dir(mains.parent().unwrap()).unwrap();
        let folder = runtimes.parent().unwrap().to_owned();
        let mut builder = Builder::new_current_thread();
        builder.on_thread_start(move || {
            // SAFETY: the call takes no pointer.
            assert_eq!(unsafe { libc::unshare(libc::CLONE_FS) }, 0);
            std::env::set_current_dir(&folder).unwrap();
        });
        // A container's filter may refuse even this much of `unshare`.
        // SAFETY: as above.
        if unsafe { libc::unshare(libc::CLONE_FS) } == 0 {
            builder.build().unwrap().block_on(leads_to("file", "runtime"));
        }
    });
}

#[cfg(all(target_env = "gnu", target_arch = "x86_64"))]
#[test]
fn each_call_sees_the_file_that_a_preloaded_library_sends_it_to() {
    // It hides itself from the environment, as some do, so that only going through it helps.
    const LIBRARY: &str = r#"
        #include <stdlib.h>
        #include <string.h>
        long syscall(long, ...);
        __attribute__((constructor)) static void hide(void) { unsetenv("LD_PRELOAD"); }
        static const char *to(const char *path) {
            return path && !strcmp(path, "file") ? "other" : path;
        }
        int open64(const char *path, int flags, int mode) { return syscall(2, to(path), flags, mode); }
        int statx(int from, const char *path, int flags, unsigned mask, void *about) {
            return syscall(332, from, to(path), flags, mask, about);
        }
    "#;
    let source = on_disk(LIBRARY.as_bytes());
    let library = source.with_file_name("redirect.so");
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-xc"]).arg(&*source).arg("-o").arg(&library);
    assert!(compiler.status().unwrap().success());
    alone_with(&[("LD_PRELOAD", library.to_str().unwrap())], || {
        let path = on_disk(b"asked for");
        std::fs::write(path.with_file_name("other"), "sent to").unwrap();
        std::env::set_current_dir(path.parent().unwrap()).unwrap();
        one_blocking_thread().block_on(leads_to("file", "sent to"));
    });
}

#[test]
fn android_and_strict_mode_get_none_of_the_calls_that_prove_a_shortcut() {
    for variable in [("ANDROID_ROOT", "/system"), ("TOKAIDO_STRICT", "1")] {
        alone_with(&[variable], || {
            PROOFS.into_iter().chain([libc::SYS_io_uring_setup]).for_each(kill_for);
            one_blocking_thread().block_on(all_agree_with_std());
        });
    }
}

#[test]
fn strict_mode_asks_nothing_about_a_file_that_the_program_does_not_ask() {
    alone_with(&[("TOKAIDO_STRICT", "1")], || {
        let path = on_disk(b"");
        let calls = async {
            File::create(&path).await?.write_all(b"dropped").await?;
            let mut file = File::options().read(true).write(true).open(&path).await?;
            file.write_all(b"ab").await?;
            file.rewind().await?;
            file.read_u8().await
        };
        // The filter stays with that thread, so this one can still remove the folder.
        let filtered = || {
            kill_for(libc::SYS_statx);
            Builder::new_current_thread().max_blocking_threads(1).build().unwrap().block_on(calls)
        };
        assert_eq!(
            std::thread::scope(|scope| scope.spawn(filtered).join()).unwrap().unwrap(),
            b'a'
        );
    });
}
