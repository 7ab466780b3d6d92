//! What a soak is asked to do.

use std::sync::Mutex;
use std::time::Duration;

pub struct Plan {
    pub seed: u64,
    /// No round starts later than this, once each kind of runtime has had one.
    pub duration: Duration,
    pub load: Load,
    /// How many cores the process may keep busy, on average.
    pub cores: f64,
    /// This long without progress is a stall.
    pub patience: Duration,
    /// How long threads that are ending may take to give back what they have.
    pub settle: Duration,
    /// Whether resident memory is compared. Under a sanitizer it grows by design.
    pub checks_resident: bool,
    pub fault: Option<Fault>,
}

/// What is alive at once in a round.
#[derive(Clone, Copy)]
pub struct Load {
    pub tasks: usize,
    pub connections: usize,
    /// Whether some are left for the shutdown to drop.
    pub abandons: bool,
}

/// Something that the soak does wrong on purpose, to show that it would notice.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    LostWake,
    WrongByte,
    Memory,
    Thread,
    Descriptor,
}

impl Plan {
    /// Reads words such as `seed=7`.
    pub fn parse(words: &str) -> Self {
        let mut plan = Self {
            seed: 0,
            duration: Duration::ZERO,
            load: Load { tasks: 4000, connections: 50, abandons: true },
            cores: f64::INFINITY,
            patience: Duration::from_secs(120),
            settle: Duration::from_secs(30),
            checks_resident: false,
            fault: None,
        };
        for word in words.split_whitespace() {
            plan.set(word).unwrap_or_else(|| panic!("`{word}` is no setting of the soak"));
        }
        plan
    }

    fn set(&mut self, word: &str) -> Option<()> {
        let (name, value) = word.split_once('=')?;
        let seconds = || Duration::try_from_secs_f64(value.parse().ok()?).ok();
        match (name, value) {
            ("seed", _) => self.seed = value.parse().ok()?,
            ("seconds", _) => self.duration = seconds()?,
            ("tasks", _) => self.load.tasks = value.parse().ok()?,
            ("connections", _) => self.load.connections = value.parse().ok()?,
            ("cores", _) => self.cores = value.parse().ok().filter(|&cores| cores > 0.0)?,
            ("patience", _) => self.patience = seconds()?,
            ("settle", _) => self.settle = seconds()?,
            ("resident", _) => self.checks_resident = value.parse().ok()?,
            ("fault", "lost-wake") => self.fault = Some(Fault::LostWake),
            ("fault", "wrong-byte") => self.fault = Some(Fault::WrongByte),
            ("fault", "memory") => self.fault = Some(Fault::Memory),
            ("fault", "thread") => self.fault = Some(Fault::Thread),
            ("fault", "descriptor") => self.fault = Some(Fault::Descriptor),
            _ => return None,
        }
        Some(())
    }
}

impl Fault {
    /// Leaks what the fault names, if it is a leak.
    pub fn leak(self) {
        static HOARD: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
        match self {
            Self::Memory => HOARD.lock().unwrap().push(vec![1; 2 << 20]),
            Self::Thread => drop(std::thread::spawn(|| std::thread::sleep(Duration::MAX))),
            Self::Descriptor => std::mem::forget(std::fs::File::open("/dev/null").unwrap()),
            Self::LostWake | Self::WrongByte => {}
        }
    }
}
