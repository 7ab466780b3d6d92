//! How lengths of time and times of day are spelled.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Reads `250us`, `100ms` or `1.5s`. It uses no float, whose parser would be in every program.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let unit = match unit {
        "us" => Duration::from_micros(1),
        "ms" => Duration::from_millis(1),
        "s" => Duration::from_secs(1),
        _ => return None,
    };
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    let digits: u32 = [whole, fraction].concat().parse().ok()?;
    unit.checked_mul(digits)?.checked_div(10_u32.checked_pow(fraction.len() as u32)?)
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
