//! The list covers the whole process, so each test looks only for its own tasks.

use std::future::pending;
use std::sync::mpsc;

use tokaido::diagnostics::{TaskInfo, TaskState, tasks};
use tokaido::runtime::Runtime;
use tokaido::task::{Builder, LocalSet, yield_now};

fn named(name: &str) -> Option<TaskInfo> {
    tasks().into_iter().find(|task| task.name() == Some(name))
}

#[tokaido::test]
async fn a_task_is_listed_with_its_state_until_it_ends() {
    let state = || named("listed").map(|task| task.state());
    let (line, builder) = (line!() + 1, Builder::new().name("listed"));
    let task = builder.spawn(pending::<()>()).unwrap();
    let info = named("listed").unwrap();
    assert_eq!((info.id(), info.state()), (task.id(), TaskState::Queued));
    assert_eq!((info.spawned_at().file(), info.spawned_at().line()), (file!(), line));

    yield_now().await;
    assert_eq!(state(), Some(TaskState::Waiting));
    task.abort();
    task.await.unwrap_err();
    assert_eq!(state(), None);
}

#[test]
fn a_blocked_task_is_seen_from_outside_until_its_runtime_is_dropped() {
    let runtime = Runtime::new().unwrap();
    let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let block = async move {
        started.send(()).unwrap();
        released.recv().unwrap_err();
        pending::<()>().await;
    };
    Builder::new().name("blocked").spawn_on(block, runtime.handle()).unwrap();
    has_started.recv().unwrap();
    assert_eq!(named("blocked").unwrap().state(), TaskState::Running);
    drop((release, runtime));
    assert!(named("blocked").is_none());
}

#[test]
fn local_tasks_are_listed_and_print_as_a_table() {
    let kept = LocalSet::new();
    let task = Builder::new().name("two\nlines").spawn_local_on(async {}, &kept).unwrap();
    (0..100).for_each(|_| drop(LocalSet::new()));

    let info = named("two\nlines").unwrap();
    let (id, place) = (task.id().to_string(), info.spawned_at().to_string());
    assert_eq!(
        info.to_string(),
        format!("task {id} \"two\\nlines\" (spawned at {place}) is queued")
    );

    let table = tasks().to_string();
    let (heading, row) = (table.lines().next(), table.lines().find(|row| row.ends_with(&place)));
    let (heading, row) = (heading.unwrap(), row.unwrap());
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), [&id, "queued", "two", "lines", &place]);
    assert_eq!(heading.find("SPAWNED AT"), row.find(&place));
}
