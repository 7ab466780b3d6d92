//! A driver for the serial port, with the traits that embassy's drivers have.

use core::convert::Infallible;

use embedded_io_async::{ErrorType, Read, Write};
use tokaido::sync::Notify;

use crate::board;

static RECEIVED: Notify = Notify::const_new();

/// The serial port. It turns the `\r` with which a terminal ends a line into `\n`.
pub struct Serial;

impl ErrorType for Serial {
    type Error = Infallible;
}

impl Read for Serial {
    /// It is cancel safe, since it never waits once it has taken a byte.
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, Infallible> {
        loop {
            let mut count = 0;
            for (place, byte) in buf.iter_mut().zip(core::iter::from_fn(board::receive)) {
                *place = if byte == b'\r' { b'\n' } else { byte };
                count += 1;
            }
            if count > 0 || buf.is_empty() {
                return Ok(count);
            }
            board::interrupt_on_receipt(Some(|| {
                board::interrupt_on_receipt(None);
                RECEIVED.notify_one();
            }));
            RECEIVED.notified().await;
        }
    }
}

impl Write for Serial {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, Infallible> {
        buf.iter().copied().for_each(board::send);
        Ok(buf.len())
    }

    async fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
