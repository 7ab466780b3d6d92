//! A registration that goes on working in a child of `fork`.
//!
//! A daemon may make its listener outside any runtime, and then detach. The listener is on the global
//! runtime, whose threads stay behind in the parent. So the child registers it anew at its first use.

use std::io;
use std::ops::Deref;
use std::sync::OnceLock;

use super::reactor::Registration;
use super::runtime;

pub(crate) struct Inheritable {
    own: Registration,
    /// What takes its place in a child.
    heir: OnceLock<Box<Self>>,
}

impl From<Registration> for Inheritable {
    fn from(own: Registration) -> Self {
        Self { own, heir: OnceLock::new() }
    }
}

impl Inheritable {
    /// See [`Registration::deregister`].
    pub(crate) fn deregister(&mut self) -> io::Result<()> {
        match self.heir.get_mut() {
            Some(heir) => heir.deregister(),
            None => self.own.deregister(),
        }
    }

    #[cold]
    fn heir(&self) -> &Registration {
        self.heir.get_or_init(|| {
            match runtime::global_reactor().and_then(|reactor| self.own.repeat_on(reactor)) {
                Ok(heir) => Box::new(heir.into()),
                Err(error) => {
                    panic!("a child of `fork` cannot wait for what it inherited: {error}")
                }
            }
        })
    }
}

impl Deref for Inheritable {
    type Target = Registration;

    #[inline]
    fn deref(&self) -> &Registration {
        if self.own.reactor().is_inherited() { self.heir() } else { &self.own }
    }
}
