//! A subscriber that relates spans and events to each other by the rules of console-subscriber.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use tokaido::runtime::Builder;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

const TASK: &str = "runtime.spawn";
const RESOURCE: &str = "runtime.resource";
const OPERATION: &str = "runtime.resource.async_op";

/// What is known of one span.
#[derive(Clone, Debug, Default)]
pub struct Span {
    name: &'static str,
    /// Its own fields, and the attributes that events have set.
    fields: Fields,
    handles: usize,
    pub entries: usize,
    pub wakers: isize,
    pub wakes: usize,
    pub self_wakes: usize,
}

impl Span {
    pub fn get(&self, field: &str) -> &str {
        self.fields.0.get(field).map_or("", String::as_str)
    }

    pub fn is_open(&self) -> bool {
        self.handles > 0
    }
}

#[derive(Clone, Debug, Default)]
struct Fields(BTreeMap<&'static str, String>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.0.insert(field.name(), format!("{value:?}"));
    }
}

/// It follows the spans of one thread.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    spans: Vec<Span>,
    entered: Vec<usize>,
}

/// Runs `test` on a current-thread runtime, with a subscriber of its own.
pub fn record(test: impl AsyncFnOnce(&Recorder)) {
    // With a single subscriber, `tracing` asks only the thread that first meets a call site.
    static SECOND: std::sync::OnceLock<tracing::Dispatch> = std::sync::OnceLock::new();
    SECOND.get_or_init(|| Recorder::default().into());

    let recorder = Recorder::default();
    let _subscribed = tracing::subscriber::set_default(recorder.clone());
    Builder::new_current_thread().enable_all().build().unwrap().block_on(test(&recorder));
}

impl Recorder {
    /// The latest task whose `field` has `value`.
    #[track_caller]
    pub fn task(&self, field: &str, value: &str) -> Span {
        self.find(TASK, field, value)
    }

    /// The latest resource of that type that is not internal.
    #[track_caller]
    pub fn resource(&self, concrete_type: &str) -> Span {
        self.find(RESOURCE, "concrete_type", concrete_type)
    }

    /// The latest counter under a semaphore or a lock.
    #[track_caller]
    pub fn counter(&self) -> Span {
        self.find(RESOURCE, "is_internal", "true")
    }

    /// The latest operation of that method. Its `task` and `resource` are filled in.
    #[track_caller]
    pub fn operation(&self, source: &str) -> Span {
        self.find(OPERATION, "source", source)
    }

    #[track_caller]
    fn find(&self, name: &str, field: &str, value: &str) -> Span {
        let spans = self.0.lock().unwrap().spans.clone();
        let is_wanted = |span: &&Span| span.name == name && span.get(field) == value;
        let is_visible = |span: &&Span| field == "is_internal" || span.get("is_internal") != "true";
        let found = spans.iter().filter(is_wanted).rfind(is_visible);
        found.unwrap_or_else(|| panic!("no {name} with {field} = {value} in {spans:#?}")).clone()
    }
}

impl State {
    fn innermost(&mut self, name: &str) -> Option<&mut Span> {
        let index = self.entered.iter().copied().rfind(|&index| self.spans[index].name == name)?;
        Some(&mut self.spans[index])
    }

    fn count_waker(&mut self, fields: &Fields) {
        let index = fields.0["task.id"].parse::<usize>().unwrap() - 1;
        let (is_entered, task) = (self.entered.contains(&index), &mut self.spans[index]);
        let (wakers, wakes) = match fields.0["op"].as_str() {
            "waker.clone" => (1, 0),
            "waker.drop" => (-1, 0),
            "waker.wake" => (-1, 1),
            "waker.wake_by_ref" => (0, 1),
            other => panic!("no such operation: {other}"),
        };
        task.wakers += wakers;
        task.wakes += wakes;
        task.self_wakes += if is_entered { wakes } else { 0 };
    }

    fn update(&mut self, span: &str, fields: &Fields) {
        let Some(span) = self.innermost(span) else { return };
        let (name, value) = fields.0.iter().find(|(name, _)| !name.contains('.')).unwrap();
        let number = |text: &str| text.parse::<i64>().unwrap();
        let value = match fields.0[format!("{name}.op").as_str()].as_str() {
            "add" => (number(span.get(name)) + number(value)).to_string(),
            "sub" => (number(span.get(name)) - number(value)).to_string(),
            "override" => value.clone(),
            other => panic!("no such update: {other}"),
        };
        span.fields.0.insert(name, value);
    }
}

fn index(id: &Id) -> usize {
    id.into_u64() as usize - 1
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let mut state = self.0.lock().unwrap();
        let mut span = Span { name: attributes.metadata().name(), handles: 1, ..Span::default() };
        attributes.record(&mut span.fields);
        if let Some(resource) = state.innermost(RESOURCE) {
            span.fields.0.insert("resource", resource.get("concrete_type").into());
        }
        state.spans.push(span);
        Id::from_u64(state.spans.len() as u64)
    }

    fn event(&self, event: &Event<'_>) {
        let mut state = self.0.lock().unwrap();
        let mut fields = Fields::default();
        event.record(&mut fields);
        match event.metadata().target() {
            "tokio::task::waker" => state.count_waker(&fields),
            "runtime::resource::state_update" => state.update(RESOURCE, &fields),
            "runtime::resource::async_op::state_update" => state.update(OPERATION, &fields),
            "runtime::resource::poll_op" => {
                let task = state.innermost(TASK).unwrap().get("task.name").into();
                let operation = state.innermost(OPERATION).unwrap();
                operation.fields.0.extend(fields.0.into_iter().chain([("task", task)]));
            }
            _ => {}
        }
    }

    fn enter(&self, id: &Id) {
        let mut state = self.0.lock().unwrap();
        state.spans[index(id)].entries += 1;
        state.entered.push(index(id));
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().entered.pop();
    }

    fn clone_span(&self, id: &Id) -> Id {
        self.0.lock().unwrap().spans[index(id)].handles += 1;
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        let span = &mut self.0.lock().unwrap().spans[index(&id)];
        span.handles -= 1;
        !span.is_open()
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}
