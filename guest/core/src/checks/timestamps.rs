//! Dates that contradict each other or GPS time.

use super::Finding;
use crate::file::Image;
use crate::metadata::named;
use exif::Tag;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

struct Stamp {
    text: String,
    /// As the clock read, in seconds from an arbitrary day. None for an impossible date.
    clock: Option<i64>,
    /// Seconds ahead of UTC.
    zone: Option<i64>,
}

impl Stamp {
    /// EXIF's and ISO 8601's forms. A text without a time of day is no stamp.
    fn parse(text: String) -> Option<Self> {
        let numbers: Vec<i64> =
            text.get(..19)?.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let [year, month, day, hour, minute, second] = numbers[..] else { return None };
        let days_before = |month: i64| {
            let (year, month) = if month < 3 { (year - 1, month + 12) } else { (year, month) };
            year * 365 + year / 4 - year / 100 + year / 400 + (153 * (month - 3) + 2) / 5
        };
        let is_real = (1..=12).contains(&month)
            && (1..=days_before(month + 1) - days_before(month)).contains(&day)
            && hour <= 24
            && minute < 60
            && second <= 60;
        let clock = is_real.then(|| (days_before(month) + day) * 24 * HOUR + hour * HOUR + minute * MINUTE + second);
        let rest = text[19..].trim_start_matches(|c: char| c == '.' || c == ' ' || c.is_ascii_digit());
        let offset = |sign: i64| {
            let (hours, minutes) = rest[1..].split_once(':')?;
            Some(sign * (i64::from(hours.parse::<u8>().ok()?) * HOUR + i64::from(minutes.parse::<u8>().ok()?) * MINUTE))
        };
        let zone = match rest.chars().next() {
            Some('Z') => Some(0),
            Some('+') => offset(1),
            Some('-') => offset(-1),
            _ => None,
        };
        Some(Self { text, clock, zone })
    }

    /// Seconds from `earlier` to this, and whether both time zones are known.
    fn since(&self, earlier: &Self) -> Option<(i64, bool)> {
        let zones = self.zone.zip(earlier.zone).map(|(own, other)| own - other);
        Some((self.clock? - earlier.clock? - zones.unwrap_or(0), zones.is_some()))
    }
}

fn span(seconds: i64) -> String {
    match seconds.abs() {
        s if s < 2 * HOUR => format!("{} minutes", s / MINUTE),
        s if s < 48 * HOUR => format!("{} hours", s / HOUR),
        s => format!("{} days", s / (24 * HOUR)),
    }
}

pub fn check(image: &Image) -> Finding {
    let exif = image.exif();
    let tagged = |tag, offset| {
        Stamp::parse(
            named::date(exif, tag)? + &exif.text(offset).filter(|o| o.starts_with(['+', '-'])).unwrap_or_default(),
        )
    };
    let in_xmp = |name| Stamp::parse(image.xmp().get(name)?.into());
    let gps = match exif.numbers(Tag::GPSTimeStamp)[..] {
        [h, m, s] if (h + m + s).is_finite() => named::date(exif, Tag::GPSDateStamp)
            .and_then(|date| Stamp::parse(format!("{date} {:02}:{:02}:{:02}Z", h as u8, m as u8, s as u8))),
        _ => None,
    };
    let stamps = [
        ("taken", tagged(Tag::DateTimeOriginal, Tag::OffsetTimeOriginal)),
        ("digitised", tagged(Tag::DateTimeDigitized, Tag::OffsetTimeDigitized)),
        ("modified", tagged(Tag::DateTime, Tag::OffsetTime)),
        ("gps_time", gps),
        ("xmp_taken", in_xmp("DateTimeOriginal").or_else(|| in_xmp("DateCreated"))),
        ("xmp_created", in_xmp("CreateDate")),
        ("xmp_modified", in_xmp("ModifyDate")),
    ];
    let between = |later: usize, earlier: usize| stamps[later].1.as_ref()?.since(stamps[earlier].1.as_ref()?);
    let mut faults = Vec::new();
    if stamps.iter().any(|(_, stamp)| stamp.as_ref().is_some_and(|stamp| stamp.clock.is_none())) {
        faults.push("A recorded date does not exist.".into());
    }
    // A camera writes its three dates from one clock; an editor's may be in any time zone.
    for (later, earlier, what, slack) in
        [(1, 0, "digitised", 2 * MINUTE), (2, 0, "modified", 2 * MINUTE), (6, 5, "modified", 26 * HOUR)]
    {
        if let Some((gap, _)) =
            between(later, earlier).filter(|&(gap, zoned)| gap < -if zoned { 2 * MINUTE } else { slack })
        {
            faults.push(format!(
                "The file was {what} {} before it was {}.",
                span(gap),
                if earlier == 0 { "taken" } else { "created" }
            ));
        }
    }
    // Time zones reach from 12 hours behind UTC to 14 ahead, and a GPS fix may be a little old.
    let is_impossible = |&(gap, zoned): &(i64, bool)| {
        if zoned { gap.abs() > HOUR / 2 } else { !(-13 * HOUR..15 * HOUR).contains(&gap) }
    };
    faults.extend(
        between(0, 3).filter(is_impossible).map(|(gap, _)| {
            format!("The time taken is {} from GPS time, which its time zone cannot explain.", span(gap))
        }),
    );
    faults.extend(
        between(4, 0)
            .filter(|(gap, _)| gap.abs() > 26 * HOUR)
            .map(|(gap, _)| format!("EXIF and XMP put the time taken {} apart.", span(gap))),
    );
    let finding = match stamps.iter().filter(|(_, stamp)| stamp.is_some()).count() {
        _ if !faults.is_empty() => {
            let innocent = [
                "A clock was wrong or in another time zone, or the GPS fix was old.",
                "Someone corrected a date in a photo library.",
            ];
            Finding::weak(faults.join(" "), &innocent)
        }
        0 | 1 => Finding::not_applicable("The file has fewer than two dates to compare."),
        _ => match between(2, 0).filter(|(gap, _)| *gap > 2 * MINUTE) {
            Some((gap, _)) => Finding::not_found(format!(
                "The dates do not contradict each other. The file was last modified {} after it was taken.",
                span(gap)
            )),
            None => Finding::not_found("The dates do not contradict each other."),
        },
    };
    stamps.iter().fold(finding, |finding, (name, stamp)| finding.text(name, stamp.as_ref().map(|stamp| &stamp.text)))
}
