//! The metadata that photo libraries keep in a file beside a picture: XMP, or the JSON of Google Takeout.

use super::capture::Clues;
use super::xmp::Xmp;
use crate::api::metadata::Capture;
use serde_json::Value;

/// Gives a Takeout file's time and position as the properties that XMP has for them.
fn takeout_properties(takeout: &Value) -> Vec<(String, String)> {
    let stamp = &takeout["photoTakenTime"]["timestamp"];
    let seconds = stamp.as_i64().or_else(|| stamp.as_str()?.parse().ok()).filter(|&seconds| seconds > 0);
    let taken = seconds.and_then(|seconds| chrono::DateTime::from_timestamp(seconds, 0));
    let angles = |place: &Value| place["latitude"].as_f64().zip(place["longitude"].as_f64());
    // Google writes zeros for a picture without a position. `geoData` may have been typed in later.
    let position =
        ["geoDataExif", "geoData"].iter().find_map(|key| angles(&takeout[key]).filter(|&at| at != (0.0, 0.0)));
    let known = [
        ("exif:DateTimeOriginal", taken.map(|time| time.format("%FT%TZ").to_string())),
        ("exif:GPSLatitude", position.map(|(latitude, _)| latitude.to_string())),
        ("exif:GPSLongitude", position.map(|(_, longitude)| longitude.to_string())),
    ];
    known.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

/// A file of any other kind gives an empty capture.
pub fn capture(file: Vec<u8>) -> Capture {
    let xmp = match serde_json::from_slice(file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file)) {
        Ok(takeout) => Xmp::of_named(&takeout_properties(&takeout)),
        Err(_) => Xmp::parse(&[file]),
    };
    Clues { exif: &Default::default(), entries: &xmp.entries() }.capture()
}
