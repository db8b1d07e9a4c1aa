//! Dates and times as EXIF, XMP and IPTC write them.

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, TimeDelta};

#[derive(Clone, Debug)]
pub struct Stamp {
    /// This is the time as it was written.
    pub text: String,
    /// This is what the clock read. None for a date that does not exist.
    pub clock: Option<NaiveDateTime>,
    /// It is false for a date alone.
    pub has_time: bool,
    pub zone: Option<FixedOffset>,
    /// It is true for a time that ends in `Z`. As in RFC 9557, that gives the instant and not the clock on the wall,
    /// while `+00:00` says that the clock on the wall showed UTC.
    pub is_utc_only: bool,
}

/// `Z`, `+02:00`, `+0200` or `+02`.
pub fn zone(text: &str) -> Option<FixedOffset> {
    if text == "Z" { FixedOffset::east_opt(0) } else { text.parse().or_else(|_| format!("{text}:00").parse()).ok() }
}

fn numbers(text: &str) -> Option<Vec<u32>> {
    text.split([':', '-', '/']).map(|number| number.parse().ok()).collect()
}

impl Stamp {
    /// `2024:01:15 10:30:00` or ISO 8601, in which the seconds or the whole time of day may be missing.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, rest) = text.split_once([' ', 'T']).unwrap_or((text, ""));
        let [year, month, day] = numbers(date)?[..] else { return None };
        let (time, offset) = rest.split_at(rest.find(['+', '-', 'Z']).unwrap_or(rest.len()));
        let time = numbers(time.trim().split(['.', ',']).next()?);
        let [hour, minute, second] = match time.as_deref() {
            Some(&[hour, minute]) => [hour, minute, 0],
            Some(&[hour, minute, second]) => [hour, minute, second],
            _ => [0; 3],
        };
        // Some Android versions write the hour after midnight as 24, and a leap second is 60.
        let (hour, second) = (if hour == 24 { 0 } else { hour }, second - u32::from(second == 60));
        let day = NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| (1000..=9999).contains(&year));
        let (clock, has_time) = (day.and_then(|day| day.and_hms_opt(hour, minute, second)), time.is_some());
        Some(Self { text: text.into(), clock, has_time, zone: zone(offset), is_utc_only: offset == "Z" })
    }

    /// ISO 8601, with as much as is known.
    pub fn iso(&self) -> Option<String> {
        let clock = self.clock?;
        let zone = match self.zone {
            Some(_) if self.is_utc_only => "Z".into(),
            Some(zone) => zone.to_string(),
            None => String::new(),
        };
        Some(if self.has_time { format!("{}T{}{zone}", clock.date(), clock.time()) } else { clock.date().to_string() })
    }

    /// Gives the same instant by the clock of a place. None if the instant is not known.
    pub fn in_zone(&self, zone: FixedOffset) -> Option<Self> {
        let clock = self.clock?.checked_sub_offset(self.zone?)?.checked_add_offset(zone)?;
        Some(Self { clock: Some(clock), zone: Some(zone), is_utc_only: false, ..self.clone() })
    }

    /// The time from `earlier` to this, and whether both time zones are known.
    pub fn since(&self, earlier: &Self) -> Option<(TimeDelta, bool)> {
        let zones = self.zone.zip(earlier.zone).map(|(zone, other)| zone.local_minus_utc() - other.local_minus_utc());
        Some((self.clock? - earlier.clock? - TimeDelta::seconds(zones.unwrap_or(0).into()), zones.is_some()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_iso_8601() {
        for (written, expected) in [
            ("2024:01:15 10:30:07", Some("2024-01-15T10:30:07")),
            ("2024-01-15T10:30", Some("2024-01-15T10:30:00")),
            ("2024-01-15T10:30+01:00", Some("2024-01-15T10:30:00+01:00")),
            ("2024-01-15T10:30:07.25Z", Some("2024-01-15T10:30:07Z")),
            ("2024-01-15T10:30:07+0000", Some("2024-01-15T10:30:07+00:00")),
            ("2024:01:15 24:05:00 -0330", Some("2024-01-15T00:05:00-03:30")),
            ("2024-01-15", Some("2024-01-15")),
            ("2023:02:29 10:30:00", None),
            ("0000:00:00 00:00:00", None),
            ("yesterday", None),
        ] {
            assert_eq!(Stamp::parse(written).and_then(|stamp| stamp.iso()).as_deref(), expected, "{written}");
        }
    }
}
