//! `places.wasm`: the nearest town, its time zone on a day, and the sun, all offline. `wit/checking.wit` is its API.
#![cfg(target_family = "wasm")]

mod shot;
mod sun;
mod towns;

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "checks",
        with: {
            "forensics:image/types@0.1.0": image_forensics_core::api::bindings::forensics::image::types,
            "forensics:image/metadata@0.1.0": image_forensics_core::api::metadata,
            "forensics:image/inspection@0.1.0": image_forensics_core::api::inspection,
        },
    });
    use super::Shot;
    export!(Shot);
}

use bindings::exports::forensics::image::checking::{self, Answer, Checker, Subject, Town};
use image_forensics_core::api::Failure;
use image_forensics_core::api::inspection::{Check, Depth, Finding};
use image_forensics_core::error::Result;
use shot::Shot;

struct Row {
    name: &'static str,
    title: &'static str,
    run: fn(&Shot) -> Finding,
}

const CHECKS: [Row; 2] = [
    Row { name: "daylight", title: "Daylight at night", run: Shot::daylight },
    Row { name: "time_zone", title: "Time zone of another place", run: Shot::time_zone },
];

impl checking::Guest for Shot {
    type Checker = Self;

    fn list_checks() -> Vec<Check> {
        CHECKS.iter().map(|row| Check { name: row.name.into(), title: row.title.into(), depth: Depth::Quick }).collect()
    }
}

impl checking::GuestChecker for Shot {
    fn open(Subject { capture, details, .. }: Subject) -> Result<Checker> {
        let (position, taken) = capture.map(|capture| (capture.position, capture.taken)).unwrap_or_default();
        let position = position.ok_or_else(|| Failure::Other("The file records no position.".into()))?;
        Ok(Checker::new(Shot::new(position, taken.as_deref(), details.and_then(|details| details.exposure_value))))
    }

    fn run_check(&self, name: String) -> Result<Answer> {
        let unknown = || Failure::InvalidArgument("There is no check of that name.".into());
        let row = CHECKS.iter().find(|row| row.name == name).ok_or_else(unknown)?;
        // The table places a town to within a kilometre.
        let near = self.towns.first().map(|town| Town {
            name: town.name.into(),
            country: town.country.into(),
            distance_km: town.distance_km.round(),
        });
        let (properties, warnings, gaps, page) = Default::default();
        Ok(Answer {
            findings: vec![(row.run)(self).named(row.name, row.title)],
            properties,
            warnings,
            gaps,
            page,
            near,
        })
    }
}
