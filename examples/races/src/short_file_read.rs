//! One `read` of a file is trusted to fill its buffer, since the file is long enough.

use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::support::Job;

async fn read_magic(mut file: File) -> [u8; 8] {
    let mut magic = [0; 8];
    let _read = file.read(&mut magic).await.unwrap();
    magic
}

async fn read_magic_mended(mut file: File) -> [u8; 8] {
    let mut magic = [0; 8];
    file.read_exact(&mut magic).await.unwrap();
    magic
}

async fn check<F: Job<[u8; 8]>>(read_magic: fn(File) -> F) {
    let archive = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&archive, "!<arch>\nand its members").unwrap();
    let file = File::open(&archive).await.unwrap();
    assert_eq!(&read_magic(file).await, b"!<arch>\n", "the header is cut short");
}

#[tokio::test]
pub async fn buggy() {
    check(read_magic).await;
}

#[tokio::test]
pub async fn mended() {
    check(read_magic_mended).await;
}
