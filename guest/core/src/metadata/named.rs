//! The commonly wanted EXIF fields, with everything doubtful turned into an absence and a warning.

use super::exif::ExifData;
use crate::api::metadata::{Exif, Gps};
use crate::text::clean;
use exif::Tag;

/// Text fields share one result, so each may be long only while the others are not.
const TEXT_BUDGET: usize = 7000;

pub const NO_FIX: &str = "The file records 0°, 0°, which devices write when they have no fix.";

pub fn damage_warning(exif: &ExifData) -> Option<String> {
    exif.damage.map(|damage| format!("The EXIF block is damaged ({damage}); what could be read is given."))
}

pub fn fields(exif: &ExifData, mut warnings: Vec<String>) -> Exif {
    if let Some(damage) = damage_warning(exif) {
        warnings.push(damage);
    } else if exif.fields.is_empty() {
        warnings.push("No EXIF data was found. Most websites and messaging apps remove it.".into());
    }
    let mut budget = TEXT_BUDGET;
    let mut text = |value: Option<String>| {
        let text = clean(&value?, budget.clamp(64, super::MAX_VALUE));
        budget = budget.saturating_sub(text.len());
        Some(text)
    };
    let mut number = |tag: Tag| finite(exif, tag, &mut warnings);
    Exif {
        camera_make: text(exif.text(Tag::Make)),
        camera_model: text(exif.text(Tag::Model)),
        datetime_original: text(date(exif, Tag::DateTimeOriginal)),
        utc_offset: text(exif.text(Tag::OffsetTimeOriginal).filter(|offset| offset.contains(char::is_numeric))),
        iso: iso(exif),
        f_number: number(Tag::FNumber),
        exposure_time: number(Tag::ExposureTime),
        focal_length: number(Tag::FocalLength),
        gps: gps(exif, &mut warnings),
        orientation: exif.uint(Tag::Orientation),
        software: text(exif.text(Tag::Software)),
        lens_make: text(exif.text(Tag::LensMake)),
        lens_model: text(exif.text(Tag::LensModel)),
        warnings,
    }
}

/// The usual tag has 16 bits. A higher sensitivity fills it, and stands in one of three longer tags.
pub fn iso(exif: &ExifData) -> Option<u32> {
    let short = exif.uint(Tag::PhotographicSensitivity);
    let long = [Tag::StandardOutputSensitivity, Tag::RecommendedExposureIndex, Tag::ISOSpeed];
    let higher = || long.into_iter().filter_map(|tag| exif.uint(tag)).find(|&iso| iso > u16::MAX.into());
    short.filter(|&iso| iso != u32::from(u16::MAX)).or_else(higher).or(short)
}

/// Blanks and zeros are EXIF's ways to write an unknown date.
pub fn date(exif: &ExifData, tag: Tag) -> Option<String> {
    exif.text(tag).filter(|date| date.contains(|c| !" :0".contains(c)))
}

fn finite(exif: &ExifData, tag: Tag, warnings: &mut Vec<String>) -> Option<f64> {
    let value = *exif.numbers(tag).first()?;
    if !value.is_finite() {
        warnings.push(format!("{tag} is a fraction over zero, so it is unknown."));
    }
    value.is_finite().then_some(value)
}

pub fn gps(exif: &ExifData, warnings: &mut Vec<String>) -> Option<Gps> {
    let mut angle = |tag: Tag, reference: Tag, [positive, negative]: [char; 2], limit: f64| {
        let parts = exif.numbers(tag);
        let degrees: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, divisor)| part / divisor).sum();
        let side = exif.text(reference).and_then(|text| text.to_ascii_uppercase().chars().next());
        let fault = match side {
            _ if parts.is_empty() => return None,
            _ if !degrees.is_finite() => "holds a fraction over zero",
            _ if degrees.abs() > limit => "is out of range",
            Some(side) if side == positive => return Some(degrees),
            Some(side) if side == negative => return Some(0.0 - degrees.abs()),
            _ => "has no valid Ref tag to give its hemisphere",
        };
        warnings.push(format!("{tag} {fault}, so the position is unknown."));
        None
    };
    let latitude = angle(Tag::GPSLatitude, Tag::GPSLatitudeRef, ['N', 'S'], 90.0);
    let position = latitude.zip(angle(Tag::GPSLongitude, Tag::GPSLongitudeRef, ['E', 'W'], 180.0));
    if position == Some((0.0, 0.0)) {
        warnings.push(NO_FIX.into());
    }
    let is_below = matches!(exif.uint(Tag::GPSAltitudeRef), Some(1 | 3));
    let altitude_meters = finite(exif, Tag::GPSAltitude, warnings).map(|v| if is_below { 0.0 - v.abs() } else { v });
    let (latitude, longitude) = position.unzip();
    (position.is_some() || altitude_meters.is_some()).then_some(Gps { latitude, longitude, altitude_meters })
}
