//! Holds a picture's date and position against those of the incident. Only what is outside for certain is flagged.

use crate::engine::base::text::{count, printable};
use crate::engine::base::{Error, Result};
use crate::engine::file::{NamedDate, Namer, Position, Weight};
use crate::engine::jobs::{Flag, ReviewedFile};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use serde::Deserialize;
use std::fmt;
use std::str::FromStr;

/// The farthest that a clock on the wall is from UTC.
const ANY_ZONE: TimeDelta = TimeDelta::hours(14);

/// A day, or a time with or without its offset. It is parsed from ISO 8601.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    /// It is given by the clock on the wall.
    span: [NaiveDateTime; 2],
    /// That clock is this far from UTC.
    offset: Option<TimeDelta>,
    text: String,
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let text = given.trim().replacen(' ', "T", 1).to_uppercase();
        let at =
            |start: NaiveDateTime, length, offset| Self { span: [start, start + length], offset, text: text.clone() };
        let [second, minute, day] = [TimeDelta::zero(), TimeDelta::seconds(59), TimeDelta::seconds(86_399)];
        let zoned = DateTime::parse_from_rfc3339(&text).or_else(|_| DateTime::parse_from_str(&text, "%FT%R%#z"));
        let parsed = zoned
            .map(|time| at(time.naive_local(), second, Some(time.naive_local() - time.naive_utc())))
            .or_else(|_| text.parse().map(|time| at(time, second, None)))
            .or_else(|_| NaiveDateTime::parse_from_str(&text, "%FT%R").map(|time| at(time, minute, None)))
            .or_else(|_| text.parse::<NaiveDate>().map(|date| at(date.and_time(NaiveTime::MIN), day, None)));
        // "01-02-24" would parse, as a day of the year 1.
        let starts_with_year = text.bytes().take_while(u8::is_ascii_digit).count() == 4;
        parsed.ok().filter(|_| starts_with_year).ok_or_else(|| {
            let shown = printable(given, 60);
            Error::invalid(format!(
                "\"{shown}\" is not a date such as 2024-01-31, or a time such as 2024-01-31T14:30+01:00."
            ))
        })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Moment {
    /// A time that a file records. One that ends in `Z`, as in a video's header, does not say what the clock on the
    /// wall showed, and many cameras write their local time there all the same. So it may be off by any zone.
    fn recorded(text: &str) -> Option<Self> {
        let mut moment: Self = text.parse().ok()?;
        if text.ends_with('Z') {
            moment.span = [moment.span[0] - ANY_ZONE, moment.span[1] + ANY_ZONE];
        }
        Some(moment)
    }

    /// Its earliest and latest reading on the clock that `bound` is given by. A bound without an offset means the clock
    /// where the picture was taken.
    fn as_seen_by(&self, bound: &Self) -> [NaiveDateTime; 2] {
        let (shift, doubt) = match (self.offset, bound.offset) {
            (Some(offset), Some(other)) => (other - offset, TimeDelta::zero()),
            (None, Some(other)) => (other, ANY_ZONE),
            (_, None) => Default::default(),
        };
        [self.span[0] + shift - doubt, self.span[1] + shift + doubt]
    }

    /// Says how long at least it lies before `bound`.
    fn before(&self, bound: &Self) -> Option<TimeDelta> {
        Some(bound.span[0] - self.as_seen_by(bound)[1]).filter(|gap| *gap > TimeDelta::zero())
    }

    fn after(&self, bound: &Self) -> Option<TimeDelta> {
        Some(self.as_seen_by(bound)[0] - bound.span[1]).filter(|gap| *gap > TimeDelta::zero())
    }
}

/// A circle on the globe.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "descriptions of these would only lengthen the tool's schema")]
pub struct Vicinity {
    #[cfg_attr(feature = "app", schemars(range(min = -90, max = 90)))]
    pub latitude: f64,
    #[cfg_attr(feature = "app", schemars(range(min = -180, max = 180)))]
    pub longitude: f64,
    #[cfg_attr(feature = "app", schemars(range(min = 0)))]
    pub radius_km: f64,
}

impl Vicinity {
    /// Measures along a great circle.
    fn kilometres_to(&self, other: Position) -> f64 {
        const EARTH_RADIUS_KM: f64 = 6371.0;
        let half_versine = |a: f64, b: f64| ((a - b).to_radians() / 2.0).sin().powi(2);
        let narrowing = self.latitude.to_radians().cos() * other.latitude.to_radians().cos();
        let sum =
            half_versine(self.latitude, other.latitude) + narrowing * half_versine(self.longitude, other.longitude);
        2.0 * EARTH_RADIUS_KM * sum.sqrt().min(1.0).asin()
    }
}

/// This says when and where the pictures are said to be from. Start from `Incident::default()`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Incident {
    /// A day counts from its start.
    pub not_before: Option<Moment>,
    /// A day counts to its end.
    pub not_after: Option<Moment>,
    /// This is the place, with room for a poor fix.
    pub near: Option<Vicinity>,
}

fn in_words(gap: TimeDelta) -> String {
    match (gap.num_days(), gap.num_hours()) {
        (0, 0) => "shortly".into(),
        (0, hours) => format!("at least {}", count(hours, "hour")),
        (days, _) => format!("at least {}", count(days, "day")),
    }
}

fn sending_flag(taken: Option<&str>, sent: Option<&str>) -> Option<Flag> {
    /// One of the two clocks may drift, or have missed the change to summer time.
    const SLACK: TimeDelta = TimeDelta::hours(2);
    let gap = Moment::recorded(taken?)?.after(&sent?.parse().ok()?).filter(|&gap| gap > SLACK)?;
    let summary = format!(
        "It is dated {} after the e-mail that carries it was sent. One of the two clocks may be wrong.",
        in_words(gap)
    );
    Some(Flag::new("after_sending", "Newer than its e-mail", Weight::Weak, summary))
}

impl Incident {
    pub(super) fn check(&self) -> Result<()> {
        let is_place =
            |near: Vicinity| near.latitude.abs() <= 90.0 && near.longitude.abs() <= 180.0 && near.radius_km > 0.0;
        if self.not_before.as_ref().zip(self.not_after.as_ref()).is_some_and(|(start, end)| end.before(start).is_some())
        {
            Err(Error::invalid("not_after is earlier than not_before.").about("not_after", None))
        } else if !self.near.is_none_or(is_place) {
            let message = "near needs a latitude from -90 to 90, a longitude from -180 to 180, and a radius above 0.";
            Err(Error::invalid(message).about("near", None))
        } else {
            Ok(())
        }
    }

    pub(super) fn has_dates(&self) -> bool {
        self.not_before.is_some() || self.not_after.is_some()
    }

    /// Says how far a recorded date is outside, as "at least 3 days before 2024-01-31" does. With `may_be_older` it is
    /// only the latest date that the picture can have.
    fn how_far_outside(&self, date: &str, may_be_older: bool) -> Option<String> {
        let date = Moment::recorded(date)?;
        let early = self.not_before.as_ref().and_then(|bound| Some((date.before(bound)?, "before", bound)));
        let late = || self.not_after.as_ref().and_then(|bound| Some((date.after(bound)?, "after", bound)));
        let (gap, side, bound) = early.or_else(|| late().filter(|_| !may_be_older))?;
        Some(format!("{} {side} {bound}", in_words(gap)))
    }

    fn date_flag(&self, taken: Option<&str>) -> Option<Flag> {
        let outside = self.how_far_outside(taken?, false)?;
        let summary = format!("It is dated {outside}. A clock can be wrong, and saving a copy can renew a date.");
        Some(Flag::new("outside_dates", "Outside the dates", Weight::Strong, summary))
    }

    fn name_flag(&self, named: &NamedDate) -> Option<Flag> {
        let outside = self.how_far_outside(&named.date, named.by != Namer::Camera)?;
        let summary = format!("The date in its name is {outside}. Anyone can rename a file, and a clock can be wrong.");
        Some(Flag::new("outside_dates", "Outside the dates", Weight::Weak, summary))
    }

    /// Gives the flags of a picture or a video against this incident, and against the e-mail that carries it.
    pub(super) fn flags(&self, row: &ReviewedFile) -> impl Iterator<Item = Flag> + use<> {
        let taken = row.capture.taken.as_deref();
        let dated = self.date_flag(taken).or_else(|| self.name_flag(row.named_date.as_ref()?));
        [dated, self.place_flag(row.capture.position), sending_flag(taken, row.sent.as_deref())].into_iter().flatten()
    }

    fn place_flag(&self, position: Option<Position>) -> Option<Flag> {
        let (near, position) = self.near.zip(position.filter(|recorded| recorded.is_place()))?;
        let away = Some(near.kilometres_to(position)).filter(|&away| away > near.radius_km)?;
        let decimals = if away < 10.0 { 2 } else { 0 };
        let summary =
            format!("Its position is {away:.decimals$} km from the place given. A phone can record a stale fix.");
        Some(Flag::new("far_from_place", "Far from the place", Weight::Strong, summary))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_flagged_only_if_it_is_outside_in_any_zone_that_it_could_be_in() {
        for (bound, taken, is_flagged) in [
            ("2024-03-10", "2024-03-10T23:59:59", false),
            ("2024-03-10", "2024-03-10T00:00:00+09:00", false),
            ("2024-03-10", "2024-03-11T00:00:00-05:00", true),
            ("2024-03-10", "2024-03-09", true),
            ("2024-03-10", "2024-03-11T04:00:00+00:00", true),
            ("2024-03-10", "2024-03-11T04:00:00Z", false),
            ("2024-03-10T21:00+09:00", "2024-03-10T21:00:00Z", false),
            ("2024-03-10", "2024-03-11T15:00:00Z", true),
            ("2024-03-10 12:00", "2024-03-10", false),
            ("2024-03-10T12:00+01:00", "2024-03-10T06:00:00-05:00", false),
            ("2024-03-10T12:00+01:00", "2024-03-10T12:00:00-05:00", true),
            ("2024-03-10T12:00Z", "2024-03-10T20:00:00", false),
        ] {
            let incident = Incident { not_before: bound.parse().ok(), not_after: bound.parse().ok(), near: None };
            assert!(incident.not_before.is_some(), "{bound}");
            assert_eq!(incident.date_flag(Some(taken)).is_some(), is_flagged, "{taken} against {bound}");
        }
        assert!(["01/02/2024", "01-02-24", "2024-02-30"].iter().all(|text| text.parse::<Moment>().is_err()));
    }

    #[test]
    fn distances_go_the_short_way_round() {
        let near = Vicinity { latitude: 0.0, longitude: 179.5, radius_km: 1.0 };
        assert_eq!(near.kilometres_to(Position { latitude: 0.0, longitude: -179.5 }).round(), 111.0);
    }
}
