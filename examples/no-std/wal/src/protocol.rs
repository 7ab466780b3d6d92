//! A line protocol for the log, on any stream: `put KEY VALUE`, `get KEY` and `quit`.

use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, Error,
    ErrorKind, Result,
};

use crate::Log;

/// A longer line ends the session, before it can fill a small heap.
const LONGEST_LINE: u64 = 4096;

const PATIENCE: Duration = Duration::from_secs(10);

/// Answers each line of `stream` with one of its own, until `quit` or the end of the stream.
pub async fn serve(log: &Log, stream: impl AsyncRead + AsyncWrite + Unpin) -> Result<()> {
    let (mut stream, mut line) = (BufReader::with_capacity(256, stream), Vec::new());
    say(&mut stream, b"ready").await?;
    loop {
        line.clear();
        match (&mut stream).take(LONGEST_LINE).read_until(b'\n', &mut line).await? as u64 {
            0 => return Ok(()),
            LONGEST_LINE if !line.ends_with(b"\n") => return Err(invalid("a line is too long")),
            _ => {}
        }
        let answer = match line.trim_ascii() {
            b"" => continue,
            b"quit" => return say(&mut stream, b"bye").await,
            request => answer(log, request).await,
        };
        say(&mut stream, &answer.unwrap_or_else(|error| format!("error: {error}").into())).await?;
    }
}

async fn answer(log: &Log, request: &[u8]) -> Result<Vec<u8>> {
    let words: Vec<&[u8]> = request.splitn(3, |&byte| byte == b' ').collect();
    match words[..] {
        [b"put", key, value] => {
            log.put(parse_key(key)?, value.to_vec(), PATIENCE).await?;
            Ok(b"stored".to_vec())
        }
        [b"get", key] => Ok(match log.table().await.get(&parse_key(key)?) {
            Some(value) => [b"value ", &value[..]].concat(),
            None => b"missing".to_vec(),
        }),
        _ => Err(invalid("say `put KEY VALUE`, `get KEY` or `quit`")),
    }
}

fn parse_key(word: &[u8]) -> Result<u32> {
    let key = core::str::from_utf8(word).ok().and_then(|word| word.parse().ok());
    key.ok_or_else(|| invalid("the key is not a number"))
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

async fn say(stream: &mut (impl AsyncWrite + Unpin), line: &[u8]) -> Result<()> {
    stream.write_all(line).await?;
    stream.write_u8(b'\n').await?;
    stream.flush().await
}
