//! The watchdog, started in code. There is one for each process, so each test has its own.

use std::io::ErrorKind;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{iter, thread};

use tokaido::diagnostics::{Report, ReportKind, Watchdog};
use tokaido::runtime::{Handle, Runtime};
use tokaido::task::Builder;

use crate::isolate::alone;

const LIMIT: Duration = Duration::from_millis(20);

pub fn watch() -> Receiver<Report> {
    let (log, reports) = mpsc::channel();
    Watchdog::new(LIMIT).on_report(move |report| _ = log.send(report)).start().unwrap();
    reports
}

/// A loaded machine can make any poll long, so there may be reports that are not `wanted`.
pub fn first(reports: &Receiver<Report>, wanted: impl FnMut(&Report) -> bool) -> Report {
    iter::repeat_with(|| reports.recv_timeout(Duration::from_secs(60)).unwrap())
        .find(wanted)
        .unwrap()
}

#[test]
fn a_runtime_that_is_already_running_is_watched() {
    alone(|| {
        let runtime = Runtime::new().unwrap();
        runtime.block_on(runtime.spawn(async {})).unwrap();
        let reports = watch();
        let (_release, released) = mpsc::channel::<()>();
        let hog =
            Builder::new().name("hog").spawn_on(async move { released.recv() }, runtime.handle());
        let id = hog.unwrap().id();

        let report = first(&reports, |report| report.task_id() == Some(id));
        assert_eq!((report.kind(), report.task_name()), (ReportKind::LongPoll, Some("hog")));
        assert_eq!(report.spawned_at().unwrap().file(), file!());
        assert!(report.duration() > LIMIT);
        assert!(report.to_string().starts_with(&format!("long poll: task {id} \"hog\"")));
    });
}

#[test]
fn the_callback_runs_outside_the_runtime_and_may_panic_or_start_the_global_one() {
    alone(|| {
        let (log, reports) = mpsc::channel();
        let callback = move |report| {
            assert!(Handle::try_current().is_err());
            let log = log.clone();
            tokaido::spawn(async move { log.send(report) });
            panic!("the watchdog goes on");
        };
        Watchdog::new(LIMIT).on_report(callback).start().unwrap();
        let runtime = Runtime::new().unwrap();
        runtime.block_on(runtime.spawn(async { thread::sleep(2 * LIMIT) })).unwrap();

        let report = first(&reports, |report| report.kind() == ReportKind::GlobalRuntime);
        assert!(report.to_string().contains("\"tokaido-watchdog\""), "{report}");
        assert_eq!(report.task_id(), None);
    });
}

#[test]
fn a_second_start_takes_over_unless_it_fails() {
    alone(|| {
        let (log, replaced) = mpsc::channel();
        Watchdog::new(Duration::MAX).on_report(move |it| _ = log.send(it)).start().unwrap();
        let reports = watch();
        assert_eq!(
            Watchdog::new(Duration::ZERO).start().unwrap_err().kind(),
            ErrorKind::InvalidInput
        );

        Runtime::new().unwrap().block_on(async {
            tokaido::spawn(async { thread::sleep(2 * LIMIT) }).await.unwrap();
        });
        first(&reports, |report| report.kind() == ReportKind::LongPoll);
        assert!(replaced.recv().is_err());
    });
}
