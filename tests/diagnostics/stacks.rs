//! The stacks in the watchdog's reports.

use std::hint::black_box;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::{env, iter};

use tokaido::diagnostics::{Report, ReportKind};
use tokaido::runtime::Runtime;
use tokaido::signal::unix::{SignalKind, signal};

use crate::child::{Run, solo, spawn, until_reported};
use crate::isolate::{self, alone};
use crate::reports::{first, watch};

/// Runs `stall` in a task, until it has been reported and `release` has been called.
fn report_of(stall: impl FnOnce() + Send + 'static, release: impl FnOnce()) -> Report {
    let (reports, runtime) = (watch(), Runtime::new().unwrap());
    let task = runtime.spawn(async { stall() });
    let report = first(&reports, |report| report.task_id() == Some(task.id()));
    release();
    runtime.block_on(task).unwrap();
    report
}

#[inline(never)]
fn read_the_ledger(mut stream: UnixStream) {
    assert_eq!(stream.read(&mut [0]).unwrap(), 1, "the read goes on after the signal");
}

fn report_of_a_read() -> Report {
    let (mut near, far) = UnixStream::pair().unwrap();
    report_of(|| read_the_ledger(far), || near.write_all(b"!").unwrap())
}

#[test]
fn a_poll_that_blocks_is_reported_with_the_calls_of_its_task() {
    alone(|| {
        let report = report_of_a_read();
        let stack = report.stack().unwrap();
        assert!(
            report.to_string().contains("\n> in diagnostics::stacks::read_the_ledger"),
            "{stack}"
        );
        assert!(!stack.contains("on_signal") && !stack.contains("Worker"), "{stack}");
    });
}

#[test]
fn a_poll_that_allocates_in_a_deep_recursion_is_reported_with_its_innermost_calls() {
    static IS_RELEASED: AtomicBool = AtomicBool::new(false);

    #[inline(never)]
    fn descend(levels: usize) {
        match levels {
            0 => {
                while !IS_RELEASED.load(Relaxed) {
                    black_box(vec![0_u8; 5000]);
                }
            }
            _ => descend(levels - 1),
        }
        black_box(levels);
    }

    alone(|| {
        let report = report_of(|| descend(1000), || IS_RELEASED.store(true, Relaxed));
        let calls = report.stack().unwrap().matches("::descend").count();
        assert!((100..=128).contains(&calls), "{report}");
    });
}

#[test]
fn a_program_that_handles_the_signal_itself_is_not_sent_it() {
    alone(|| {
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        let _urgent = signal(SignalKind::from_raw(libc::SIGURG)).unwrap();
        assert_eq!(report_of_a_read().stack(), None);
    });
}

#[test]
fn a_thread_that_blocks_the_signal_is_reported_without_a_stack_and_the_next_with_one() {
    #[allow(unsafe_code)]
    fn mask(how: libc::c_int) {
        // SAFETY: zeros are an empty set, which outlives the calls.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGURG);
            libc::pthread_sigmask(how, &set, std::ptr::null_mut());
        }
    }

    alone(|| {
        let (mut near, far) = UnixStream::pair().unwrap();
        let deaf = || {
            mask(libc::SIG_BLOCK);
            read_the_ledger(far);
            mask(libc::SIG_UNBLOCK);
        };
        assert_eq!(report_of(deaf, || near.write_all(b"!").unwrap()).stack(), None);
        assert!(report_of_a_read().stack().is_some());
    });
}

#[test]
fn the_start_of_the_global_runtime_is_reported_with_the_call_that_needed_it() {
    #[inline(never)]
    fn spawn_by_mistake() {
        black_box(tokaido::spawn(async {}));
    }

    alone(|| {
        let reports = watch();
        spawn_by_mistake();
        let report = first(&reports, |report| report.kind() == ReportKind::GlobalRuntime);
        let stack = report.stack().unwrap();
        assert!(stack.contains("spawn_by_mistake") && !stack.contains("watchdog"), "{stack}");
    });
}

#[test]
fn the_programs_own_calls_are_marked_and_come_within_the_first_lines() {
    alone(|| {
        let report = report_of_a_read();
        let text = report.to_string();
        let own = text.lines().position(|line| line.starts_with("> in ")).expect(&text);
        assert!(own <= 4 && text.lines().nth(own).unwrap().contains("read_the_ledger"), "{text}");
        let mut marked = text.lines().filter(|line| line.starts_with('>'));
        assert!(marked.all(|line| line.starts_with("> in diagnostics::")), "{text}");
        assert!(report.stack().unwrap().contains("harness") && !text.contains("harness"), "{text}");
    });
}

#[test]
fn handlers_that_one_line_spawns_are_told_apart_and_each_stack_is_given_once() {
    #[inline(never)]
    fn pay(release: mpsc::Receiver<()>) {
        black_box(release.recv().unwrap_err());
    }

    #[inline(never)]
    fn search(release: mpsc::Receiver<()>) {
        black_box(release.recv().is_ok());
    }

    alone(|| {
        let (reports, runtime) = (watch(), Runtime::new().unwrap());
        let mut told = Vec::new();
        for (handler, is_new) in [(pay as fn(_), true), (pay, false), (search, true), (pay, false)]
        {
            let (release, released) = mpsc::channel();
            let task = runtime.spawn(async move { handler(released) });
            if is_new {
                told.push(first(&reports, |it| it.task_id() == Some(task.id())).to_string());
            } else {
                std::thread::sleep(std::time::Duration::from_millis(300));
            }
            drop(release);
            runtime.block_on(task).unwrap();
        }
        drop(runtime);
        assert!(told[0].contains("::pay") && told[1].contains("::search"), "{told:?}");
        // A stack has a line for the call that blocks, and a repeat has only the program's.
        let rest: Vec<_> = iter::from_fn(|| reports.try_recv().ok()).collect();
        assert!(rest.iter().all(|report| !report.to_string().contains("\n  in ")), "{rest:?}");
        let is_count =
            |report: &Report| report.repeats() > 0 && report.to_string().contains("::pay");
        assert!(rest.iter().any(is_count), "{rest:?}");
    });
}

#[test]
fn a_stripped_binary_gives_its_build_id_and_a_command_that_resolves_its_calls() {
    let program =
        || solo().block_on(async { spawn("hog", async { until_reported() }).await.unwrap() });
    if isolate::child_argument().is_some() {
        return program();
    }
    let output =
        |command: &mut Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (whole, shipped) = (env::current_exe().unwrap(), folder.path().join("Ann's shop"));
    output(Command::new("strip").arg(&whole).arg("-o").arg(&shipped));

    let run = Run::with(&[("TOKAIDO_WATCHDOG", "20ms")]).in_copy(&shipped);
    let stderr = run.releasing_at("addr2line").stderr_of(program);
    assert!(stderr.contains("\n  in Ann's shop+0x") && !stderr.contains("until_"), "{stderr}");
    let notes = output(Command::new("readelf").arg("-n").arg(&whole).env("LC_ALL", "C"));
    let id = notes.split_once("Build ID: ").and_then(|(_, rest)| rest.lines().next());
    let id = id.map_or("no build id".into(), |id| format!("build id {id}"));
    assert!(stderr.contains(&format!("Ann's shop has {id}.")), "{stderr}");

    std::fs::copy(&whole, &shipped).unwrap();
    let command = stderr.lines().find(|line| line.contains("addr2line") && line.contains("shop"));
    let names = output(Command::new("sh").args(["-c", command.unwrap()]));
    assert!(names.contains("until_reported"), "{names}");
}

#[test]
fn the_feature_can_be_asked_for_as_the_page_says_where_tokio_is_no_direct_dependency() {
    const ROOT: &str = env!("CARGO_MANIFEST_DIR");

    let folder = tempfile::tempdir().unwrap();
    let package = |name: &str, rest: &str| {
        let home = folder.path().join(name);
        std::fs::create_dir_all(home.join("src")).unwrap();
        std::fs::write(home.join("src/lib.rs"), "").unwrap();
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
        std::fs::write(home.join("Cargo.toml"), manifest).unwrap();
        std::fs::copy(format!("{ROOT}/Cargo.lock"), home.join("Cargo.lock")).unwrap();
        home
    };
    package("web", "[dependencies]\ntokio = { version = '1', features = ['rt'] }");
    let has_stacks = |added: &str| {
        let patch = format!("[patch.crates-io]\ntokio.path = '{ROOT}/compat/tokio'");
        let shop =
            package("shop", &format!("{patch}\n[dependencies]\nweb.path = '../web'\n{added}"));
        let words = ["tree", "--offline", "--features", "tokio/watchdog-stacks"];
        let output = Command::new(env!("CARGO")).args(words).current_dir(shop).output().unwrap();
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).contains("backtrace v")
    };
    assert!(!has_stacks(""));
    assert!(has_stacks("tokio = '1'"));
}
