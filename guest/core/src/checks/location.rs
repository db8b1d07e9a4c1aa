//! Where the metadata says that the picture was made.

use super::Finding;
use crate::file::Image;
use crate::metadata::named;

/// XMP writes `48,51.5N` or `48,51,30N`.
fn xmp_degrees(text: &str) -> Option<f64> {
    let parts: Option<Vec<f64>> =
        text.strip_suffix(['N', 'S', 'E', 'W'])?.split(',').map(|part| part.trim().parse().ok()).collect();
    let degrees: f64 = parts?.iter().zip([1.0, 60.0, 3600.0]).map(|(part, divisor)| part / divisor).sum();
    (degrees.abs() <= 180.0).then_some(if text.ends_with(['S', 'W']) { -degrees } else { degrees })
}

pub fn check(image: &Image) -> Finding {
    let entries = image.entries();
    const PLACES: [(&str, &[&str]); 4] = [
        ("place", &["Sub-location", "Location"]),
        ("city", &["City"]),
        ("state", &["Province-State", "State"]),
        ("country", &["Country-PrimaryLocationName", "Country"]),
    ];
    let gps = named::gps(image.exif(), &mut Vec::new());
    let from_xmp = |name| xmp_degrees(image.xmp().get(name)?);
    let position = gps
        .and_then(|gps| gps.latitude.zip(gps.longitude))
        .or_else(|| from_xmp("GPSLatitude").zip(from_xmp("GPSLongitude")));
    let places = PLACES.map(|(key, names)| {
        (key, entries.iter().find(|e| names.contains(&e.name.as_str()) && !e.value.is_empty()).map(|e| &e.value))
    });
    let innocent = ["A position can be stale, inexact or typed in later, and a place name is whatever someone wrote."];
    let finding = match position.filter(|&position| position != (0.0, 0.0)) {
        Some((latitude, longitude)) => {
            Finding::neutral(format!("The metadata records the position {latitude:.5}, {longitude:.5}."), &innocent)
                .number("latitude", (latitude * 1e7).round() / 1e7)
                .number("longitude", (longitude * 1e7).round() / 1e7)
                .number(
                    "altitude_meters",
                    gps.and_then(|gps| gps.altitude_meters).map(|meters| (meters * 100.0).round() / 100.0),
                )
        }
        None if places.iter().any(|(_, name)| name.is_some()) => {
            Finding::neutral("The metadata names a place, without a position.", &innocent)
        }
        None => Finding::not_found("The metadata records no usable position or place."),
    };
    places.into_iter().fold(finding, |finding, (key, name)| finding.text(key, name))
}
