//! Ends a child together with the processes that it has started.
//!
//! A process group would be simpler, but Ctrl-C would no longer reach it.

pub(crate) use self::system::{end_all, end_descendants};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Force {
    /// `SIGTERM`, where there is such a thing.
    Ask,
    Kill,
}

#[cfg(unix)]
mod system {
    use std::fs;
    use std::process::Command;

    use rustix::process::{Pid, Signal, kill_process};

    use super::Force;

    pub(crate) fn end_all(child: u32, force: Force) {
        signal(&family(child), force);
    }

    /// Kills what `child` has started, and says whether there was any such process.
    pub(crate) fn end_descendants(child: u32) -> bool {
        signal(&family(child)[1..], Force::Kill) > 0
    }

    fn signal(ids: &[u32], force: Force) -> usize {
        let signal = if force == Force::Ask { Signal::TERM } else { Signal::KILL };
        let ids = ids.iter().filter_map(|&id| Pid::from_raw(id.try_into().ok()?));
        ids.filter(|&id| kill_process(id, signal).is_ok()).count()
    }

    /// `child`, and then its descendants.
    fn family(child: u32) -> Vec<u32> {
        let (parents, mut family, mut next) = (parents().unwrap_or_default(), vec![child], 0);
        while let Some(&parent) = family.get(next) {
            family.extend(parents.iter().filter(|it| it.1 == parent).map(|it| it.0));
            next += 1;
        }
        family
    }

    /// Each process with its parent. A container may lack `ps`, and other systems lack `/proc`.
    fn parents() -> Option<Vec<(u32, u32)>> {
        if cfg!(target_os = "linux") {
            let each = fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| {
                let id = entry.file_name().to_str()?.parse().ok()?;
                let status = fs::read_to_string(entry.path().join("status")).ok()?;
                let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
                Some((id, parent.trim().parse().ok()?))
            });
            return Some(each.collect());
        }
        let listed = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output().ok()?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let each = listed.lines().filter_map(|line| {
            let (id, parent) = line.trim().split_once(' ')?;
            Some((id.parse().ok()?, parent.trim().parse().ok()?))
        });
        Some(each.collect())
    }
}

#[cfg(windows)]
mod system {
    use std::process::Command;

    use super::Force;

    pub(crate) fn end_all(child: u32, _: Force) {
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.to_string()]).output();
    }

    /// `taskkill` cannot spare the root of a tree.
    pub(crate) fn end_descendants(_: u32) -> bool {
        false
    }
}
