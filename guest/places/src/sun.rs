//! Where the sun stands, by the Astronomical Almanac's approximation (Michalsky 1988), which is good to 0.01 degrees.

use chrono::{DateTime, Utc};
use image_forensics_core::api::metadata::Position;

/// This is noon of 1 January 2000, from which the formulas count days.
const EPOCH: i64 = 946_728_000;

/// Gives the degrees of its middle above the horizon, without refraction.
pub fn elevation(position: Position, instant: DateTime<Utc>) -> f64 {
    let days = (instant.timestamp() - EPOCH) as f64 / 86_400.0;
    let anomaly = (357.528 + 0.985_600_3 * days).to_radians();
    let mean_longitude = 280.460 + 0.985_647_4 * days;
    let longitude = (mean_longitude + 1.915 * anomaly.sin() + 0.020 * (2.0 * anomaly).sin()).to_radians();
    let obliquity = (23.439 - 0.000_000_4 * days).to_radians();
    let right_ascension = (obliquity.cos() * longitude.sin()).atan2(longitude.cos());
    let declination = (obliquity.sin() * longitude.sin()).asin();
    let sidereal_time = (280.460_618_37 + 360.985_647_366_29 * days + position.longitude).to_radians();
    let latitude = position.latitude.to_radians();
    let turning = latitude.cos() * declination.cos() * (sidereal_time - right_ascension).cos();
    (latitude.sin() * declination.sin() + turning).clamp(-1.0, 1.0).asin().to_degrees()
}
