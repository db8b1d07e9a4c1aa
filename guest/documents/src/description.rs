//! The commonly wanted fields, picked from a document's or a video's metadata entries.

use crate::api::{Description, Exif, Properties};
use crate::container::Metadata;
use image_forensics_core::api::metadata::Gps;
use image_forensics_core::metadata::time::{Stamp, zone};
use image_forensics_core::metadata::{Entry, Listing, named};
use image_forensics_text::clean;

/// Names of entries, the best source first. A video's local time comes before the one in its header.
const CREATED: [&str; 6] =
    ["CreationDate", "ContentCreateDate", "DateTimeOriginal", "CreationDateValue", "CreateDate", "Date"];
const MAKE: [&str; 3] = ["Make", "AndroidMake", "DeviceManufacturer"];
const MODEL: [&str; 4] = ["Model", "AndroidModel", "SamsungModel", "DeviceModelName"];
const PRODUCER: [&str; 6] = ["Producer", "Software", "SoftwareVersion", "Encoder", "WritingApp", "Mailer"];

pub const MAIL_FORMATS: [&str; 3] = ["EML", "MSG", "TNEF"];

/// A field is a name or a line, and `tags` has the rest of a longer one.
const MAX_TEXT: usize = 300;

/// The group of the entries from the header of an MP4 or a QuickTime file.
const VIDEO_HEADER: &str = "QuickTime";
const HEADER_TIME: &str = "The time is that of the video's header, which is meant to be UTC. Many cameras write \
    their local time there, and converting a video renews it.";

struct Entries<'a>(&'a [Entry]);

impl<'a> Entries<'a> {
    fn all(&self, names: &[&str]) -> impl Iterator<Item = &'a Entry> {
        let entries = self.0;
        let named =
            move |name| entries.iter().filter(move |entry| entry.name == name && !entry.value.trim().is_empty());
        names.iter().copied().flat_map(named)
    }

    fn text(&self, names: &[&str]) -> Option<String> {
        self.all(names).next().map(|entry| clean(entry.value.trim(), MAX_TEXT))
    }

    fn time(&self, names: &[&str]) -> Option<(Stamp, &'a Entry)> {
        self.all(names)
            .find_map(|entry| Some((Stamp::parse(entry.value.trim()).filter(|stamp| stamp.clock.is_some())?, entry)))
    }
}

/// ISO 6709 writes an angle as degrees, or with two more digits for minutes and two for seconds.
fn angle(text: &str, degree_digits: usize, limit: f64) -> Option<f64> {
    let (value, digits) = (text.parse::<f64>().ok()?, text.find('.').unwrap_or(text.len()).checked_sub(1)?);
    let size = value.abs();
    let degrees = match digits.saturating_sub(degree_digits) {
        0 => size,
        2 => (size / 100.0).floor() + size % 100.0 / 60.0,
        4 => (size / 1e4).floor() + (size / 100.0).floor() % 100.0 / 60.0 + size % 100.0 / 3600.0,
        _ => return None,
    };
    (degrees <= limit).then_some(if value < 0.0 { -degrees } else { degrees })
}

/// From text such as `+51.1789-001.8262+102.000/`.
fn position(text: &str) -> Option<Gps> {
    let text = text.trim().split(['/', 'C']).next()?;
    let starts: Vec<_> = text.match_indices(['+', '-']).map(|(at, _)| at).chain([text.len()]).collect();
    let mut numbers = starts.windows(2).map(|ends| &text[ends[0]..ends[1]]);
    let (latitude, longitude) = (angle(numbers.next()?, 2, 90.0)?, angle(numbers.next()?, 3, 180.0)?);
    let altitude_meters = numbers.next().and_then(|text| text.parse().ok()).filter(|metres: &f64| metres.is_finite());
    Some(Gps { latitude: Some(latitude), longitude: Some(longitude), altitude_meters })
}

/// When a document or a video was made.
struct Creation {
    stamp: Stamp,
    /// True for the time in a video's header, unless the device says what its own clock showed.
    is_doubtful: bool,
}

impl Creation {
    fn of(entries: &Entries) -> Option<Self> {
        let (mut stamp, entry) = entries.time(&CREATED)?;
        let is_header = entry.group == VIDEO_HEADER;
        if is_header {
            stamp = in_utc(stamp);
        }
        let device_zone = entries.text(&["AndroidTimeZone"]).and_then(|text| zone(&text));
        Some(match device_zone.filter(|_| stamp.is_utc_only).and_then(|zone| stamp.in_zone(zone)) {
            Some(local) => Self { stamp: local, is_doubtful: false },
            None => Self { stamp, is_doubtful: is_header },
        })
    }

    /// From the EXIF block that some cameras put in a video.
    fn of_camera(exif: &Exif) -> Option<Self> {
        let text = exif.datetime_original.clone()? + exif.utc_offset.as_deref().unwrap_or_default();
        Some(Self { stamp: Stamp::parse(&text).filter(|stamp| stamp.clock.is_some())?, is_doubtful: false })
    }
}

fn in_utc(stamp: Stamp) -> Stamp {
    Stamp { zone: zone("Z"), is_utc_only: true, ..stamp }
}

fn modified(entries: &Entries) -> Option<String> {
    let (stamp, entry) = entries.time(&["ModifyDate"])?;
    if entry.group == VIDEO_HEADER { in_utc(stamp).iso() } else { stamp.iso() }
}

/// `known` is what a camera's own EXIF block says, which comes first.
fn exif(entries: &Entries, known: Option<Exif>, creation: Option<Creation>, mut warnings: Vec<String>) -> Exif {
    let mut exif =
        known.unwrap_or_else(|| Exif { warnings: Vec::new(), ..named::fields(&Default::default(), Vec::new()) });
    if let Some(Creation { stamp, is_doubtful }) = creation {
        let pattern = if stamp.has_time { "%Y:%m:%d %T" } else { "%Y:%m:%d" };
        exif.datetime_original = stamp.clock.map(|clock| clock.format(pattern).to_string());
        if is_doubtful {
            warnings.push(HEADER_TIME.into());
        } else {
            exif.utc_offset = stamp.zone.map(|zone| zone.to_string());
        }
    }
    let gps = entries.all(&["GPSCoordinates"]).find_map(|entry| position(&entry.value));
    if gps.is_some_and(|position| (position.latitude, position.longitude) == (Some(0.0), Some(0.0))) {
        warnings.push(named::NO_FIX.into());
    }
    Exif {
        camera_make: exif.camera_make.or_else(|| entries.text(&MAKE)),
        camera_model: exif.camera_model.or_else(|| entries.text(&MODEL)),
        lens_model: exif.lens_model.or_else(|| entries.text(&["LensModel"])),
        software: exif.software.or_else(|| entries.text(&PRODUCER)),
        gps: exif.gps.or(gps),
        warnings: [exif.warnings, warnings].concat(),
        ..exif
    }
}

pub fn of(format: &str, Metadata { entries: all, exif: known, warnings }: Metadata) -> Description {
    let entries = Entries(&all);
    let creation = known.as_ref().and_then(Creation::of_camera).or_else(|| Creation::of(&entries));
    let properties = Properties {
        format: format.into(),
        title: entries
            .text(&["Title"])
            .or_else(|| entries.text(&["Subject"]).filter(|_| MAIL_FORMATS.contains(&format))),
        author: entries.text(&["Author", "From"]),
        // In XMP the creator is a person.
        creator: (entries
            .all(&["Creator"])
            .find(|entry| entry.group == "PDF")
            .map(|entry| clean(&entry.value, MAX_TEXT)))
        .or_else(|| entries.text(&["CreatorTool"])),
        producer: entries.text(&PRODUCER),
        created: creation.as_ref().and_then(|creation| creation.stamp.iso()),
        modified: modified(&entries),
        pages: entries.text(&["PageCount", "Pages"]).and_then(|count| count.parse().ok()),
        duration_seconds: entries
            .text(&["Duration"])
            .and_then(|text| text.parse().ok())
            .filter(|seconds: &f64| seconds.is_finite()),
    };
    let mut exif = exif(&entries, known, creation, warnings);
    let listed = Listing { entries: all, warnings: Vec::new() }.into_tags();
    exif.warnings.extend(listed.warnings);
    Description { exif, properties, tags: listed.tags }
}
