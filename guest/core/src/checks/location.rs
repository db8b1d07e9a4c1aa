//! Where the metadata says that the picture was made.

use super::Finding;
use crate::file::Image;
use crate::metadata::capture::PLACES;
use crate::metadata::named;

pub fn check(image: &Image) -> Finding {
    let places = PLACES.map(|(key, entries)| (key, image.clues().text(entries).map(|(name, _)| name)));
    let innocent = ["A position can be stale, or typed in later."];
    let finding = match image.clues().position() {
        Some((position, _)) => {
            let (latitude, longitude) = (position.latitude, position.longitude);
            let altitude = named::gps(image.exif(), &mut Vec::new()).and_then(|gps| gps.altitude_meters);
            let summary = if position.is_no_fix() {
                named::NO_FIX.into()
            } else {
                format!("The metadata records the position {latitude:.5}, {longitude:.5}.")
            };
            Finding::neutral(summary, &innocent)
                .number("latitude", (latitude * 1e7).round() / 1e7)
                .number("longitude", (longitude * 1e7).round() / 1e7)
                .number("altitude_meters", altitude.map(|meters| (meters * 100.0).round() / 100.0))
        }
        None if places.iter().any(|(_, name)| name.is_some()) => {
            Finding::neutral("The metadata names a place, without a position.", &innocent)
        }
        None => Finding::not_found("The metadata records no usable position or place."),
    };
    places.into_iter().fold(finding, |finding, (key, name)| finding.text(key, name))
}
