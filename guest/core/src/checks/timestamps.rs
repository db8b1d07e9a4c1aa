//! Dates that contradict each other or GPS time.

use super::Finding;
use crate::file::Image;
use crate::metadata::capture::ANDROID_CONSTANT;
use crate::metadata::named;
use crate::metadata::time::Stamp;
use chrono::{Datelike, NaiveDateTime, TimeDelta};
use exif::Tag;

/// A camera writes its three dates from one clock, but a long exposure and its processing may lie between them.
pub const SAME_CLOCK: TimeDelta = TimeDelta::minutes(2);
/// Time zones reach from 12 hours behind UTC to 14 ahead.
pub const ANY_ZONE: TimeDelta = TimeDelta::hours(26);
/// The clock of a camera that has its time zone set may drift by this much.
const DRIFT: TimeDelta = TimeDelta::minutes(30);

struct Dates {
    taken: Option<Stamp>,
    digitised: Option<Stamp>,
    modified: Option<Stamp>,
    gps: Option<Stamp>,
    xmp_taken: Option<Stamp>,
    xmp_created: Option<Stamp>,
    xmp_modified: Option<Stamp>,
}

/// Firmware gets this date wrong in many ways, such as the day of the year for that of the month, or zeros or the
/// start of 1970 or 1980 for no fix. None of them says anything about the picture.
fn gps_time(image: &Image) -> Option<Stamp> {
    let [hour, minute, second] = image.exif().numbers(Tag::GPSTimeStamp)[..] else { return None };
    let date = named::date(image.exif(), Tag::GPSDateStamp).filter(|_| (hour + minute + second).is_finite())?;
    let stamp = Stamp::parse(&format!("{date} {:02}:{:02}:{:02}Z", hour as u8, minute as u8, second as u8))?;
    stamp.clock.is_some_and(|clock| clock.year() > 1980).then_some(stamp)
}

impl Dates {
    fn of(image: &Image) -> Self {
        let with_time = |text: &str| Stamp::parse(text).filter(|stamp| stamp.has_time);
        let in_exif = |tag, offset| {
            let date = named::date(image.exif(), tag).filter(|date| date != ANDROID_CONSTANT)?;
            with_time(
                &(date + &image.exif().text(offset).filter(|text| text.starts_with(['+', '-'])).unwrap_or_default()),
            )
        };
        // Editors copy Android's constant into XMP.
        let in_xmp = |prefix, name| {
            with_time(image.xmp().get(prefix, name).filter(|date| !date.starts_with("2002-12-08T12:00:00"))?)
        };
        Self {
            taken: in_exif(Tag::DateTimeOriginal, Tag::OffsetTimeOriginal),
            digitised: in_exif(Tag::DateTimeDigitized, Tag::OffsetTimeDigitized),
            modified: in_exif(Tag::DateTime, Tag::OffsetTime),
            gps: gps_time(image),
            xmp_taken: in_xmp("exif", "DateTimeOriginal").or_else(|| in_xmp("photoshop", "DateCreated")),
            xmp_created: in_xmp("xmp", "CreateDate"),
            xmp_modified: in_xmp("xmp", "ModifyDate"),
        }
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, &Stamp)> {
        let all = [
            ("taken", &self.taken),
            ("digitised", &self.digitised),
            ("modified", &self.modified),
            ("gps_time", &self.gps),
            ("xmp_taken", &self.xmp_taken),
            ("xmp_created", &self.xmp_created),
            ("xmp_modified", &self.xmp_modified),
        ];
        all.into_iter().filter_map(|(name, stamp)| Some((name, stamp.as_ref()?)))
    }

    /// Says whether the time taken is over a year from GPS time, without one of the two faults that cause that. A
    /// receiver counts weeks in ten bits, so an old one is off by a multiple of 1,024 weeks. A clock that has lost its
    /// power starts again at the beginning of some earlier year.
    fn is_years_from_gps(&self) -> bool {
        const ROLLOVER_DAYS: i64 = 1024 * 7;
        let Some((gap, _)) = between(&self.taken, &self.gps) else { return false };
        let days = gap.num_days();
        let is_rollover = (days.abs() + 2) % ROLLOVER_DAYS <= 4;
        let is_at_a_start = |clock: NaiveDateTime| clock.month() == 1 || clock.year() <= 2000;
        let is_reset = days < 0 && self.taken.as_ref().and_then(|taken| taken.clock).is_some_and(is_at_a_start);
        days.abs() > 366 && !is_rollover && !is_reset
    }

    fn contradictions(&self) -> Vec<String> {
        let too_early = |later, earlier, slack: TimeDelta, [what, than]: [&str; 2]| {
            let (gap, _) =
                between(later, earlier).filter(|&(gap, zoned)| -gap > if zoned { SAME_CLOCK } else { slack })?;
            Some(format!("The file was {what} {} before it was {than}.", span(gap)))
        };
        let is_far_from_gps = |&(gap, has_zone): &(TimeDelta, bool)| {
            let (behind, ahead) = if has_zone { (DRIFT, DRIFT) } else { (TimeDelta::hours(13), TimeDelta::hours(15)) };
            gap < -behind || gap > ahead
        };
        let faults = [
            self.named().any(|(_, stamp)| stamp.clock.is_none()).then(|| "A recorded date does not exist.".into()),
            too_early(&self.digitised, &self.taken, SAME_CLOCK, ["digitised", "taken"]),
            too_early(&self.modified, &self.taken, SAME_CLOCK, ["modified", "taken"]),
            too_early(&self.xmp_modified, &self.xmp_created, ANY_ZONE, ["modified", "created"]),
            between(&self.taken, &self.gps).filter(is_far_from_gps).map(|(gap, _)| {
                format!("The time taken is {} from GPS time, which its time zone cannot explain.", span(gap))
            }),
            between(&self.xmp_taken, &self.taken)
                .filter(|(gap, _)| gap.abs() > ANY_ZONE)
                .map(|(gap, _)| format!("EXIF and XMP put the time taken {} apart.", span(gap))),
        ];
        faults.into_iter().flatten().collect()
    }
}

fn between(later: &Option<Stamp>, earlier: &Option<Stamp>) -> Option<(TimeDelta, bool)> {
    later.as_ref()?.since(earlier.as_ref()?)
}

/// Gives a length of time in words.
pub fn span(gap: TimeDelta) -> String {
    match gap.abs() {
        gap if gap.num_hours() < 2 => format!("{} minutes", gap.num_minutes()),
        gap if gap.num_days() < 2 => format!("{} hours", gap.num_hours()),
        gap => format!("{} days", gap.num_days()),
    }
}

pub fn check(image: &Image) -> Finding {
    const INNOCENT: [&str; 2] = [
        "A clock was wrong or in another time zone, or the GPS fix was old.",
        "Someone corrected a date in a photo library.",
    ];
    const AGREE: &str = "The dates agree.";
    let dates = Dates::of(image);
    let faults = dates.contradictions();
    let finding = if dates.is_years_from_gps() {
        Finding::strong(faults.join(" "), &INNOCENT)
    } else if !faults.is_empty() {
        Finding::weak(faults.join(" "), &INNOCENT)
    } else if dates.named().count() < 2 {
        Finding::not_applicable("The file has fewer than two dates to compare.")
    } else if let Some((gap, _)) = between(&dates.modified, &dates.taken).filter(|(gap, _)| *gap > SAME_CLOCK) {
        Finding::not_found(format!("{AGREE} The file was last modified {} after it was taken.", span(gap)))
    } else {
        Finding::not_found(AGREE)
    };
    dates.named().fold(finding, |finding, (name, stamp)| finding.text(name, Some(&stamp.text)))
}
