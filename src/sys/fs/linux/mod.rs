//! Proof from Linux that a call on a file will wait for no disk and no server.
//!
//! An older kernel or a sandbox may refuse any of these calls, and then there is no proof.

#![allow(unsafe_code)]

mod mount;
mod overlay;
mod path;
mod read;

use std::env;
use std::fs::File;
use std::sync::LazyLock;
#[cfg(target_has_atomic = "64")]
use std::sync::atomic::AtomicU64;

#[cfg(not(target_has_atomic = "64"))]
use portable_atomic::AtomicU64;

use self::mount::{Kind, Mount};
pub(crate) use self::path::{learn_mount_at, look_up};

/// Whether anything else in this module may be called.
pub(crate) fn can_prove() -> bool {
    static CAN_PROVE: LazyLock<bool> = LazyLock::new(|| {
        // Android kills a process for a call that it does not know, also one built for Linux.
        let is_android = env::var_os("ANDROID_ROOT").is_some();
        // Such a library may send a call to another file than the one that the kernel vouched for.
        let is_preloaded = env::var_os("LD_PRELOAD").is_some_and(|names| !names.is_empty());
        !is_android && !is_preloaded && mount::can_be_named()
    });
    *CAN_PROVE
}

/// Says of an open regular file that describing it waits for nothing.
pub(crate) struct Local {
    mount: &'static Mount,
    /// How much of a large file has been found in memory, from its start on.
    swept: AtomicU64,
}

impl Local {
    /// This may block.
    pub(crate) fn of(file: &File) -> Option<Self> {
        let mount = mount::learn(file)?;
        describes_at_once(mount, file).then_some(Self { mount, swept: AtomicU64::new(0) })
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        matches!(self.mount.kind, Kind::Disk)
    }
}

fn describes_at_once(mount: &Mount, file: &File) -> bool {
    match &mount.kind {
        Kind::Disk | Kind::Memory => true,
        Kind::Overlay(overlay) => overlay.is_local(file),
        Kind::Other => false,
    }
}
