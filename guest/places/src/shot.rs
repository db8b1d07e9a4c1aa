//! The checks that hold a picture's time against its place.

use crate::towns::Town;
use crate::{sun, towns};
use chrono::{DateTime, FixedOffset, NaiveDateTime, TimeDelta, Utc};
use image_forensics_core::api::inspection::Finding;
use image_forensics_core::api::metadata::Position;
use image_forensics_core::metadata::time::Stamp;

/// An overcast day has 12, and the brightest lamps, in a stadium or a shop window, 9.
const MIN_DAYLIGHT: f64 = 10.0;
/// Civil twilight ends here. The sky then gives an exposure value of about 0.
const DARK_BELOW_DEGREES: f64 = -6.0;
/// Further out, at sea or in the air, no town's zone applies.
const MAX_TOWN_KM: f64 = 300.0;
/// A camera may follow a change to or from summer time this late.
const CHANGEOVER: TimeDelta = TimeDelta::days(1);

const NO_TIME: &str = "The file records no time of day.";

/// This is what a file says of where and when it was taken.
pub struct Shot {
    position: Position,
    taken: Option<Stamp>,
    exposure_value: Option<f64>,
    /// The nearest comes first.
    pub towns: Vec<Town>,
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn instant(clock: NaiveDateTime, offset: FixedOffset) -> DateTime<Utc> {
    (clock - offset).and_utc()
}

impl Shot {
    pub fn new(position: Position, taken: Option<&str>, exposure_value: Option<f64>) -> Self {
        let taken = taken.and_then(Stamp::parse).filter(|stamp| stamp.has_time);
        Self { position, taken, exposure_value, towns: towns::around(position) }
    }

    /// Gives the offsets that the clocks of the towns around had within a day of an instant.
    fn local_offsets(&self, at: DateTime<Utc>) -> impl Iterator<Item = FixedOffset> {
        let instants = [at, at - CHANGEOVER, at + CHANGEOVER];
        self.towns.iter().flat_map(move |town| instants.map(|instant| town.offset_at(instant))).flatten()
    }

    /// Gives each instant that the clock may stand for, the likeliest first. A traveller may have set the clock and
    /// not the zone, so the local zones count beside a recorded one.
    fn instants(&self) -> Vec<DateTime<Utc>> {
        let Some(Stamp { clock: Some(clock), zone, is_utc_only, .. }) = self.taken else { return Vec::new() };
        let local = self.local_offsets(clock.and_utc()).filter(|_| !is_utc_only);
        zone.into_iter().chain(local).map(|offset| instant(clock, offset)).collect()
    }

    pub fn daylight(&self) -> Finding {
        const INNOCENT: [&str; 2] = [
            "The camera's clock was wrong, or still showed the time at home.",
            "The moon, a fire or a lamp filled the picture, or the exposure was set by hand.",
        ];
        let elevations: Vec<_> = self.instants().into_iter().map(|at| sun::elevation(self.position, at)).collect();
        let finding = match (self.exposure_value, elevations.iter().copied().reduce(f64::max)) {
            (_, None) => return Finding::not_applicable(NO_TIME),
            (None, _) => Finding::not_applicable("The file records no exposure, or a flash fired."),
            (Some(value), Some(highest)) if value >= MIN_DAYLIGHT && highest < DARK_BELOW_DEGREES => {
                let summary = format!(
                    "The exposure is that of daylight, but at the recorded time and place the sun was {:.0} degrees or more below the horizon.",
                    (-highest).floor()
                );
                Finding::weak(summary, &INNOCENT)
            }
            _ => Finding::not_found("The exposure fits the sun."),
        };
        finding.number("sun_elevation", tenths(elevations[0])).number("exposure_value", self.exposure_value.map(tenths))
    }

    pub fn time_zone(&self) -> Finding {
        const INNOCENT: [&str; 2] = [
            "A traveller's camera, or a phone without a network, keeps the zone of its home.",
            "Nobody set the camera to summer time, or the position is stale.",
        ];
        let Some(Stamp { clock: Some(clock), zone: Some(recorded), is_utc_only: false, .. }) = self.taken else {
            return Finding::not_applicable("The file records no offset from UTC.");
        };
        let (at, town) = (instant(clock, recorded), &self.towns[0]);
        let Some(local) = town.offset_at(at).filter(|_| town.distance_km <= MAX_TOWN_KM) else {
            return Finding::not_applicable("The position is too far from any town to have a known zone.");
        };
        let finding = if self.local_offsets(at).any(|offset| offset == recorded) {
            Finding::not_found("It fits the place.")
        } else {
            let summary = format!(
                "The time is recorded at UTC{recorded}, but clocks at that place showed UTC{local} on that day."
            );
            Finding::weak(summary, &INNOCENT)
        };
        finding.text("zone", Some(town.zone_name)).text("zone_offset", Some(local.to_string()))
    }
}
