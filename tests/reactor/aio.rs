//! POSIX AIO on FreeBSD.

use std::future::poll_fn;
use std::io::Write;
use std::os::fd::{AsRawFd, BorrowedFd};

use tokaido::io::bsd::{Aio, AioSource};

use crate::support::{guarded, stays_pending};

struct Request(Box<libc::aiocb>);

impl AioSource for Request {
    fn register_borrowed(&mut self, kq: BorrowedFd<'_>, token: usize) {
        let event = &mut self.0.aio_sigevent;
        event.sigev_notify = libc::SIGEV_KEVENT;
        // For this kind of notification, the field holds the queue.
        event.sigev_signo = kq.as_raw_fd();
        event.sigev_value.sival_ptr = token as _;
    }

    fn deregister(&mut self) {
        self.0.aio_sigevent.sigev_notify = libc::SIGEV_NONE;
    }
}

#[tokaido::test]
async fn a_request_is_ready_once_it_has_ended() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(b"data").unwrap();
    let bytes = Box::into_raw(Box::new([0u8; 4]));
    // SAFETY: a control block is integers and raw pointers.
    let mut block: Box<libc::aiocb> = Box::new(unsafe { std::mem::zeroed() });
    (block.aio_fildes, block.aio_buf, block.aio_nbytes) = (file.as_raw_fd(), bytes.cast(), 4);

    let mut request = Aio::new_for_aio(Request(block)).unwrap();
    assert!(stays_pending(poll_fn(|cx| request.poll_ready(cx))).await);
    // SAFETY: the block and the bytes stay in place until the request has ended.
    assert_eq!(unsafe { libc::aio_read(&mut *request.0) }, 0);
    let event = guarded(poll_fn(|cx| request.poll_ready(cx))).await.unwrap();
    // SAFETY: the request has ended, so the kernel has let go of both.
    let result = unsafe { (libc::aio_return(&mut *request.0), *Box::from_raw(bytes)) };
    assert_eq!(result, (4, *b"data"));

    request.clear_ready(event);
    assert!(stays_pending(poll_fn(|cx| request.poll_ready(cx))).await);
}
