//! Camera, time, place and owner, each from the first kind of metadata that has it.

use super::exif::ExifData;
use super::makers::MAKERS;
use super::time::{Stamp, zone};
use super::{Entry, named};
use crate::api::metadata::{Capture, Position, Source};
use crate::text::clean;
use chrono::FixedOffset;

const MAX_TEXT: usize = 200;

/// An entry's group and name. `EXIF` stands for its main directories, and `Maker` for any maker's note.
pub type Key = (&'static str, &'static str);

pub const MAKES: &[Key] = &[("EXIF", "Make"), ("XMP-tiff", "Make")];
pub const MODELS: &[Key] = &[("EXIF", "Model"), ("XMP-tiff", "Model")];
const LENSES: &[Key] = &[
    ("EXIF", "LensModel"),
    ("Maker", "LensModel"),
    ("Panasonic", "LensType"),
    ("XMP-exifEX", "LensModel"),
    ("XMP-aux", "Lens"),
];
/// A number that is printed on the body comes before one that only the maker uses.
const SERIAL_NUMBERS: &[Key] = &[
    ("EXIF", "SerialNumber"),
    ("Maker", "SerialNumber"),
    ("EXIF", "CameraSerialNumber"),
    ("XMP-exifEX", "SerialNumber"),
    ("XMP-aux", "SerialNumber"),
    ("Maker", "InternalSerialNumber"),
];
const OWNERS: &[Key] =
    &[("EXIF", "OwnerName"), ("Maker", "OwnerName"), ("XMP-exifEX", "OwnerName"), ("XMP-aux", "OwnerName")];
const TIMES_TAKEN: &[Key] =
    &[("EXIF", "DateTimeOriginal"), ("XMP-exif", "DateTimeOriginal"), ("XMP-photoshop", "DateCreated")];
/// When the file was made, which is when the picture was taken only if a camera made it.
const TIMES_MADE: &[Key] = &[("EXIF", "CreateDate"), ("XMP-xmp", "CreateDate")];
pub const PLACES: [(&str, &[Key]); 4] = [
    ("place", &[("IPTC", "Sub-location"), ("XMP-iptcCore", "Location")]),
    ("city", &[("IPTC", "City"), ("XMP-photoshop", "City")]),
    ("state", &[("IPTC", "Province-State"), ("XMP-photoshop", "State")]),
    ("country", &[("IPTC", "Country-PrimaryLocationName"), ("XMP-photoshop", "Country")]),
];
const SCREENSHOT_TOOLS: [&str; 8] =
    ["screenshot", "greenshot", "sharex", "spectacle", "snipaste", "flameshot", "snagit", "snipping tool"];

/// Many Android phones write this as the time of digitising, whatever the date.
pub const ANDROID_CONSTANT: &str = "2002:12:08 12:00:00";

/// Metadata to look things up in.
#[derive(Clone, Copy)]
pub struct Clues<'a> {
    pub exif: &'a ExifData,
    pub entries: &'a [Entry],
}

impl Entry {
    fn is(&self, &(group, name): &Key) -> bool {
        self.name == name
            && match group {
                "EXIF" => matches!(self.group.as_str(), "IFD0" | "ExifIFD"),
                "Maker" => MAKERS.contains(&self.group.as_str()),
                _ => self.group == group,
            }
    }

    fn source(&self) -> Source {
        match self.group.as_str() {
            "IPTC" => Source::Iptc,
            group if group.starts_with("XMP") => Source::Xmp,
            group if MAKERS.contains(&group) => Source::MakerNote,
            _ => Source::Exif,
        }
    }
}

/// Cameras fill a field that is not set with blanks, zeros, dashes or a word.
fn is_set(text: &str) -> bool {
    let is_word = ["unknown", "n/a", "none", "9999:99:99 00:00"].iter().any(|word| text.eq_ignore_ascii_case(word));
    !is_word && text.contains(|c: char| c.is_alphanumeric() && c != '0')
}

/// XMP writes `48,51.5N` or `48,51,30N`. Some programs write a number, and put the hemisphere in a property of its own.
fn xmp_degrees(text: &str, reference: Option<&str>, limit: f64) -> Option<f64> {
    let number = text.trim_end_matches(['N', 'S', 'E', 'W']);
    let part = |part: &str| match part.trim().split_once('/') {
        Some((above, below)) => Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?),
        None => part.trim().parse().ok(),
    };
    let parts: Vec<f64> = number.split(',').map(part).collect::<Option<_>>()?;
    let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, divisor)| part.abs() / divisor).sum();
    let side = Some(&text[number.len()..]).filter(|side| !side.is_empty()).or(reference).unwrap_or_default();
    (degrees <= limit).then_some(if side.starts_with(['S', 'W']) || text.starts_with('-') { -degrees } else { degrees })
}

/// "NIKON CORPORATION" and "NIKON D90" give "NIKON D90".
fn camera_name(make: &str, model: &str) -> String {
    let (lower_make, lower_model) = (make.to_lowercase(), model.to_lowercase());
    let mut words = lower_make.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1);
    if words.any(|word| lower_model.starts_with(word)) { model.into() } else { format!("{make} {model}").trim().into() }
}

/// "18 55 3.5 5.6" gives "18-55mm f/3.5-5.6".
fn lens_name(specification: &str) -> Option<String> {
    let numbers: Vec<f64> = specification.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let [short, long, wide, narrow] = numbers[..] else { return None };
    let range = |from: f64, to: f64| if from == to { from.to_string() } else { format!("{from}-{to}") };
    (short > 0.0 && wide > 0.0).then(|| format!("{}mm f/{}", range(short, long), range(wide, narrow)))
}

impl<'a> Clues<'a> {
    pub fn all(self, keys: &'a [Key]) -> impl Iterator<Item = &'a Entry> {
        keys.iter().flat_map(move |key| self.entries.iter().filter(move |entry| entry.is(key) && is_set(&entry.value)))
    }

    pub fn text(self, keys: &'a [Key]) -> Option<(&'a str, Source)> {
        self.all(keys).next().map(|entry| (entry.value.as_str(), entry.source()))
    }

    fn value(self, key: Key) -> Option<&'a str> {
        self.entries.iter().find(|entry| entry.is(&key)).map(|entry| entry.value.as_str())
    }

    fn camera(self) -> Option<(String, Source)> {
        let (make, model) = (self.text(MAKES), self.text(MODELS));
        Some((camera_name(make.map_or("", |make| make.0), model.map_or("", |model| model.0)), model.or(make)?.1))
    }

    fn lens(self) -> Option<(String, Source)> {
        let named = self.text(LENSES).map(|(name, source)| (name.into(), source));
        named.or_else(|| Some((lens_name(self.value(("Nikon", "Lens"))?)?, Source::MakerNote)))
    }

    fn serial_number(self) -> Option<(String, Source)> {
        let entry = self.all(SERIAL_NUMBERS).next()?;
        // Sony's is a list of bytes, which is quoted in hexadecimal.
        let bytes = || entry.value.split(' ').map(|byte| byte.parse().ok()).collect::<Option<Vec<u8>>>();
        let quoted = entry.is(&("Sony", "InternalSerialNumber")).then(bytes).flatten().map(hex::encode);
        Some((quoted.unwrap_or_else(|| entry.value.clone()), entry.source()))
    }

    fn shutter_count(self) -> Option<(u32, Source)> {
        // Nikon writes a number near the largest there is for a camera that does not count.
        let count = self.value(("Maker", "ShutterCount"))?.parse().ok().filter(|count| (1..1 << 31).contains(count));
        Some((count?, Source::MakerNote))
    }

    fn iptc_time(self) -> Option<Stamp> {
        let date = self.value(("IPTC", "DateCreated"))?;
        let time = self.value(("IPTC", "TimeCreated")).unwrap_or_default();
        let day = format!("{}-{}-{}", date.get(..4)?, date.get(4..6)?, date.get(6..)?);
        let with_time = || Some(format!("{day} {}:{}:{}", time.get(..2)?, time.get(2..4)?, time.get(4..)?));
        Stamp::parse(&with_time().unwrap_or(day))
    }

    /// Canon's zone includes summer time, and Nikon's does not.
    fn maker_zone(self) -> Option<FixedOffset> {
        let number = |key| self.value(key)?.parse::<i16>().ok().map(i32::from);
        let nikon = || Some(number(("Nikon", "TimeZone"))? + 60 * number(("Nikon", "DaylightSavings"))?);
        FixedOffset::east_opt(60 * number(("Canon", "TimeZone")).or_else(nikon)?)
    }

    /// With the source of the time, and that of its zone if it has another.
    fn taken(self) -> Option<(String, Source, Option<Source>)> {
        let stamps = |keys| {
            let real = self.all(keys).filter(|entry| entry.value != ANDROID_CONSTANT);
            real.filter_map(|entry| Some((Stamp::parse(&entry.value)?, entry.source())))
        };
        let made = stamps(TIMES_MADE).filter(|_| self.camera().is_some());
        let candidates = stamps(TIMES_TAKEN).chain(self.iptc_time().map(|stamp| (stamp, Source::Iptc))).chain(made);
        let candidates: Vec<_> = candidates.filter(|(stamp, _)| stamp.clock.is_some()).collect();
        let (stamp, source) = candidates.first()?;
        let recorded = || Some((zone(self.value(("EXIF", "OffsetTimeOriginal"))?)?, Source::Exif));
        let same_time = |(other, source): &(Stamp, Source)| {
            other.zone.filter(|_| other.clock == stamp.clock && !other.is_utc_only).zip(Some(*source))
        };
        let zone = match source {
            Source::Exif => recorded()
                .or_else(|| self.maker_zone().zip(Some(Source::MakerNote)))
                .or_else(|| candidates.iter().find_map(same_time)),
            _ => candidates.iter().find_map(same_time),
        };
        let text = match zone {
            Some((zone, _)) => Stamp { zone: Some(zone), is_utc_only: false, ..stamp.clone() }.iso()?,
            None => stamp.iso()?,
        };
        Some((text, *source, zone.map(|zone| zone.1).filter(|zone_source| zone_source != source)))
    }

    /// 0°, 0° is given only if there is no other.
    pub fn position(self) -> Option<(Position, Source)> {
        let gps = named::gps(self.exif, &mut Vec::new());
        let in_exif = gps.and_then(|gps| Some((gps.latitude.zip(gps.longitude)?, Source::Exif)));
        let angle = |name, reference, limit| {
            xmp_degrees(self.value(("XMP-exif", name))?, self.value(("XMP-exif", reference)), limit)
        };
        let in_xmp = angle("GPSLatitude", "GPSLatitudeRef", 90.0).zip(angle("GPSLongitude", "GPSLongitudeRef", 180.0));
        let candidates = in_exif.into_iter().chain(in_xmp.zip(Some(Source::Xmp)));
        let ((latitude, longitude), source) = candidates.min_by_key(|(angles, _)| *angles == (0.0, 0.0))?;
        Some((Position { latitude, longitude }, source))
    }

    fn place(self) -> Option<(String, Source)> {
        let names: Vec<_> = PLACES.iter().filter_map(|(_, keys)| self.text(keys)).collect();
        Some((names.iter().map(|name| name.0).collect::<Vec<_>>().join(", "), names.first()?.1))
    }

    fn is_screenshot(self) -> bool {
        let says_so = |entry: &Entry| match entry.name.as_str() {
            "UserComment" | "Comment" | "ImageDescription" => entry.value.eq_ignore_ascii_case("screenshot"),
            "Software" | "CreatorTool" => SCREENSHOT_TOOLS.iter().any(|tool| entry.value.to_lowercase().contains(tool)),
            "DigitalSourceType" => entry.value.ends_with("/screenCapture"),
            _ => false,
        };
        self.entries.iter().any(says_so)
    }

    pub fn capture(self) -> Capture {
        let mut sources = Vec::new();
        let mut text = |field: &str, sourced: Option<(String, Source)>| {
            sourced.map(|(text, source)| {
                sources.push((field.to_owned(), source));
                clean(&text, MAX_TEXT)
            })
        };
        let (taken, position, shutter_count) = (self.taken(), self.position(), self.shutter_count());
        let mut capture = Capture {
            camera: text("camera", self.camera()),
            lens: text("lens", self.lens()),
            taken: text("taken", taken.clone().map(|(text, source, _)| (text, source))),
            place: text("place", self.place()),
            serial_number: text("serial_number", self.serial_number()),
            owner: text("owner", self.text(OWNERS).map(|(name, source)| (name.into(), source))),
            position: position.map(|(position, _)| position),
            shutter_count: shutter_count.map(|(count, _)| count),
            is_screenshot: self.is_screenshot(),
            sources,
            warnings: Vec::new(),
        };
        let further = [
            ("time_zone", taken.and_then(|(_, _, zone_source)| zone_source)),
            ("position", position.map(|(_, source)| source)),
            ("shutter_count", shutter_count.map(|(_, source)| source)),
        ];
        capture.sources.extend(further.into_iter().filter_map(|(field, source)| Some((field.into(), source?))));
        capture.warnings.extend(capture.position.filter(Position::is_no_fix).map(|_| named::NO_FIX.into()));
        capture
    }
}

impl Position {
    pub fn is_no_fix(&self) -> bool {
        (self.latitude, self.longitude) == (0.0, 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_make_is_not_doubled() {
        for (make, model, expected) in [
            ("NIKON CORPORATION", "NIKON D90", "NIKON D90"),
            ("EASTMAN KODAK COMPANY", "KODAK DX4330", "KODAK DX4330"),
            ("Apple", "iPhone 15", "Apple iPhone 15"),
            ("Apple", "", "Apple"),
        ] {
            assert_eq!(camera_name(make, model), expected);
        }
    }

    #[test]
    fn signed_properties_are_read_as_xmp() {
        let signed = [("exif:Make", "Example"), ("exif:GPSLatitude", "-3.5"), ("exif:GPSLongitude", "7,30E")];
        let entries =
            crate::metadata::xmp::Xmp::of_named(&signed.map(|(name, value)| (name.into(), value.into()))).entries();
        let capture = Clues { exif: &ExifData::default(), entries: &entries }.capture();
        assert_eq!(capture.camera.as_deref(), Some("Example"));
        assert_eq!(capture.position, Some(Position { latitude: -3.5, longitude: 7.5 }));
    }

    #[test]
    fn xmp_angles_come_in_several_spellings() {
        let angles = [("48,30N", None), ("48,15,900S", None), ("48.5", Some("W")), ("-48.5", None), ("97/2", None)];
        let read = angles.map(|(text, reference)| xmp_degrees(text, reference, 90.0));
        assert_eq!(read, [48.5, -48.5, -48.5, -48.5, 48.5].map(Some));
        assert_eq!(["91,0N", "NaN", "1/0", ""].map(|text| xmp_degrees(text, None, 90.0)), [None; 4]);
    }
}
