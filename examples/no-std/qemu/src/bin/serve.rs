//! The write-ahead log, as a service on the serial port.

#![no_std]
#![no_main]

use tokaido_compat_core::FromEmbedded;
use wal::Log;
use wal_qemu::{Disk, Serial, run};

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    run(async {
        tokaido::fs::set_file_system(Disk::default()).expect("there is a file system already");
        let log = Log::open("log").await.expect("the log did not open");
        wal::protocol::serve(&log, FromEmbedded::new(Serial)).await.expect("the session failed");
        log.close().await.expect("the log failed");
    })
}
