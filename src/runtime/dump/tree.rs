//! Draws stacks as a tree, in which they share the calls that they have in common.

use std::fmt;

use super::{Backtrace, BacktraceFrame, BacktraceSymbol};

struct Call {
    text: String,
    callees: Vec<Call>,
}

pub(super) fn write(stacks: &[Backtrace], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut outermost = Vec::new();
    for stack in stacks {
        let calls = stack.0.iter().rev().flat_map(describe_frame);
        // With the feature `tracing`, this wraps the future of every task.
        let is_wrapper = |text: &String| text.starts_with("<tracing::instrument::");
        calls.skip_while(is_wrapper).fold(&mut outermost, callees_of);
    }
    let mut lines = Vec::new();
    for call in &outermost {
        lines.push(format!("╼ {}", call.text));
        draw(&call.callees, "  ", &mut lines);
    }
    f.write_str(&lines.join("\n"))
}

/// Finds or adds the call `text` among `calls`.
fn callees_of(calls: &mut Vec<Call>, text: String) -> &mut Vec<Call> {
    let position = calls.iter().position(|call| call.text == text).unwrap_or_else(|| {
        calls.push(Call { text, callees: Vec::new() });
        calls.len() - 1
    });
    &mut calls[position].callees
}

fn draw(calls: &[Call], indent: &str, lines: &mut Vec<String>) {
    for (index, call) in calls.iter().enumerate() {
        let (branch, below) = if index + 1 == calls.len() { ('└', ' ') } else { ('├', '│') };
        lines.push(format!("{indent}{branch}╼ {}", call.text));
        draw(&call.callees, &format!("{indent}{below}  "), lines);
    }
}

/// The frame's functions, outermost first, or its address if the program has no symbols.
fn describe_frame(frame: &BacktraceFrame) -> Vec<String> {
    let named: Vec<_> = frame.symbols.iter().rev().filter_map(describe).collect();
    if named.is_empty() { vec![format!("{:p}", frame.ip())] } else { named }
}

fn describe(symbol: &BacktraceSymbol) -> Option<String> {
    let mut text = format!("{:#}", symbol.symbol.name()?);
    if let (Some(file), Some(line)) = (symbol.filename(), symbol.lineno()) {
        text += &format!(" at {}:{line}:{}", file.display(), symbol.colno().unwrap_or(0));
    }
    Some(text)
}
