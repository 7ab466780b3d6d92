//! How lengths of time and times of day are spelled.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Reads `250us`, `100ms` or `1.5s`. It uses no float, whose parser would be in every program.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    const UNITS: [(&str, u64); 3] = [("us", 1_000), ("ms", 1_000_000), ("s", 1_000_000_000)];

    let strip = |&(unit, nanos): &(&str, u64)| Some((text.strip_suffix(unit)?, nanos));
    let (number, unit) = UNITS.iter().find_map(strip)?;
    let (mut nanos, mut place) = (None, None);
    for byte in number.trim_ascii_end().bytes() {
        let (so_far, digit) = (nanos.unwrap_or(0_u64), u64::from(byte.wrapping_sub(b'0')));
        match (byte, place) {
            (b'.', None) => place = Some(unit / 10),
            (b'0'..=b'9', None) => nanos = Some(so_far.checked_mul(10)?.checked_add(digit * unit)?),
            (b'0'..=b'9', Some(worth)) => {
                (nanos, place) = (Some(so_far.checked_add(digit * worth)?), Some(worth / 10));
            }
            _ => return None,
        }
    }
    nanos.map(Duration::from_nanos)
}

/// Such as `118ms` or `6.02s`.
pub(super) fn length(duration: Duration) -> String {
    let decimals = if duration.as_secs() == 0 { 0 } else { 2 };
    format!("{duration:.decimals$?}")
}

/// Such as `2026-03-01T17:04:09.250Z`.
pub(super) fn utc(time: SystemTime) -> String {
    let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let (seconds, millis) = (since_epoch.as_secs(), since_epoch.subsec_millis());
    let (mut year, mut month, mut days) = (1970_u64, 1, seconds / 86_400);
    loop {
        let length = match month {
            2 => 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            break;
        }
        (year, month, days) = (year + month / 12, month % 12 + 1, days - length);
    }
    let (day, hour, minute, second) =
        (days + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}Z")
}

/// Such as `1 task` or `2 tasks`.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_unit() {
        let micros = |text| parse_duration(text).map(|duration| duration.as_micros());
        let good = ["100ms", "1.5s", ".25s", "250us", "100 ms", "0s"].map(micros);
        assert_eq!(good, [100_000, 1_500_000, 250_000, 250, 100_000, 0].map(Some));
        assert_eq!(["100", "ms", "-1s", "1h", "1e99s", "infs", "1.2.3s"].map(micros), [None; 7]);
    }

    #[test]
    fn dates_follow_the_leap_years() {
        let at = |millis| utc(UNIX_EPOCH + Duration::from_millis(millis));
        assert_eq!(at(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(at(951_868_799_999), "2000-02-29T23:59:59.999Z");
        assert_eq!(at(1_798_761_599_050), "2026-12-31T23:59:59.050Z");
        assert_eq!(at(4_107_542_400_000), "2100-03-01T00:00:00.000Z");
    }
}
