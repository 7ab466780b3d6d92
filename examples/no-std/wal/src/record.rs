//! One entry of the log: a checksum of the rest, the key, the value's length, and the value.

use alloc::vec::Vec;

use tokio::io::{Error, ErrorKind, Result};

static CRC: crc::Crc<u32, crc::NoTable> = crc::Crc::<u32, crc::NoTable>::new(&crc::CRC_32_ISCSI);

pub(crate) struct Record {
    pub(crate) key: u32,
    pub(crate) value: Vec<u8>,
}

impl Record {
    pub(crate) fn new(key: u32, value: Vec<u8>) -> Result<Self> {
        match u16::try_from(value.len()) {
            Ok(_) => Ok(Self { key, value }),
            Err(_) => Err(Error::new(ErrorKind::InvalidInput, "a value must be under 64 KiB")),
        }
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let length = self.value.len() as u16;
        let body = [&self.key.to_le_bytes()[..], &length.to_le_bytes(), &self.value].concat();
        out.extend(CRC.checksum(&body).to_le_bytes());
        out.extend(body);
    }

    /// Takes a record off the front of `bytes`, if a whole one is there.
    pub(crate) fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let (checksum, body) = bytes.split_first_chunk()?;
        let (key, rest) = body.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (value, rest) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        if CRC.checksum(&body[..body.len() - rest.len()]) != u32::from_le_bytes(*checksum) {
            return None;
        }
        *bytes = rest;
        Some(Self { key: u32::from_le_bytes(*key), value: value.to_vec() })
    }
}
