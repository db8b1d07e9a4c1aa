//! What a file says of how it was made.

use crate::engine::base::{Input, MetadataSidecar, Result};
use crate::engine::file::{Exif, NamedDate, Namer};
use crate::engine::sandbox::api::{checking, metadata};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_enum, lift_record};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Degrees, negative south of the equator and west of Greenwich.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
pub struct Position {
    /// It runs from -90 to 90.
    pub latitude: f64,
    /// It runs from -180 to 180.
    pub longitude: f64,
}

impl Position {
    /// Devices without a fix write 0, 0, which is no place.
    pub fn is_place(self) -> bool {
        (self.latitude, self.longitude) != (0.0, 0.0)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Five decimals are about a metre.
        write!(f, "{:.5}, {:.5}", self.latitude, self.longitude)
    }
}

/// The kind of metadata that a value was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum CaptureSource {
    /// These are the camera's standard fields.
    #[serde(rename = "EXIF")]
    Exif,
    /// Editors and libraries write this.
    #[serde(rename = "XMP")]
    Xmp,
    /// Newsrooms write this.
    #[serde(rename = "IPTC")]
    Iptc,
    /// These are the camera's private fields.
    #[serde(rename = "maker note")]
    MakerNote,
    /// This is a signed assertion of intact Content Credentials.
    #[serde(rename = "credentials")]
    Credentials,
    /// This is an `.xmp` file beside the picture.
    #[serde(rename = "XMP sidecar")]
    XmpSidecar,
    /// This is the JSON that Google Takeout puts beside it. Without a date in the picture, Google gives that of the upload.
    #[serde(rename = "Takeout sidecar")]
    TakeoutSidecar,
}

/// The nearest town of over 5,000 people, from GeoNames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Town {
    /// It may be that of a city's district.
    pub name: String,
    /// It has two letters, as in ISO 3166.
    pub country: String,
    /// This is measured to its middle.
    pub distance_km: f64,
}

lift_record!(checking::Town => Town { name, country, distance_km });

pub const POSITIONS_WITHHELD: &str = "The policy withholds positions and places.";

/// Camera, time and place as the file records them. Unknown is null. Anyone can write metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Capture {
    /// This is the make and the model.
    pub camera: Option<String>,
    /// This is its name, or its focal lengths and apertures.
    pub lens: Option<String>,
    /// ISO 8601, with the offset if that is known. It may be a date alone. `Z` is UTC, at an unknown local offset.
    pub taken: Option<String>,
    /// This is the date in the file's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named_date: Option<NamedDate>,
    /// Devices without a fix write 0, 0.
    pub position: Option<Position>,
    /// This links to a map of the position. It is text only: nothing is fetched.
    pub map_url: Option<String>,
    /// This is the town that is nearest to the position.
    pub near: Option<Town>,
    /// These are names of places, as someone wrote them.
    pub place: Option<String>,
    /// This is the camera body's.
    pub serial_number: Option<String>,
    /// This says how many pictures the camera had taken.
    pub shutter_count: Option<u32>,
    /// This is the name that was set in the camera.
    pub owner: Option<String>,
    /// This is what someone wrote about the picture.
    pub caption: Option<String>,
    /// This is the agency, or the notice of copyright.
    pub credit: Option<String>,
    /// This is the photographer.
    pub author: Option<String>,
    /// This says whether the file calls itself one.
    pub is_screenshot: bool,
    /// That it is a screenshot, or has no camera data.
    pub note: Option<String>,
    /// This says where each field came from; also `time_zone`, if that came from elsewhere than `taken`.
    pub sources: BTreeMap<String, CaptureSource>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

lift_enum!(metadata::Source => CaptureSource { Exif, Xmp, Iptc, MakerNote });

impl Lift<(String, CaptureSource)> for (String, metadata::Source) {
    fn lift(self) -> Result<(String, CaptureSource)> {
        Ok((self.0.lift()?, self.1.lift()?))
    }
}

impl Lift<Position> for metadata::Position {
    fn lift(self) -> Result<Position> {
        let Self { latitude, longitude } = self;
        ensure(latitude.abs() <= 90.0 && longitude.abs() <= 180.0).map(|()| Position { latitude, longitude })
    }
}

impl Lift<Capture> for metadata::Capture {
    fn lift(self) -> Result<Capture> {
        let capture = Capture {
            camera: self.camera.lift()?,
            lens: self.lens.lift()?,
            taken: self.taken.lift()?,
            position: self.position.lift()?,
            place: self.place.lift()?,
            serial_number: self.serial_number.lift()?,
            shutter_count: self.shutter_count,
            owner: self.owner.lift()?,
            is_screenshot: self.is_screenshot,
            sources: Lift::<Vec<_>>::lift(self.sources)?.into_iter().collect(),
            warnings: self.warnings.lift()?,
            ..Capture::default()
        };
        Ok(capture.explained())
    }
}

impl Capture {
    /// Gives what a video says of its device, time and place.
    fn of_video(exif: &Exif) -> Self {
        let camera = match (&exif.camera_make, &exif.camera_model) {
            (Some(make), Some(model)) if !model.to_lowercase().starts_with(&make.to_lowercase()) => {
                Some(format!("{make} {model}"))
            }
            (make, model) => model.clone().or(make.clone()),
        };
        let position = exif.gps.and_then(|gps| Some(Position { latitude: gps.latitude?, longitude: gps.longitude? }));
        let taken = exif.document.as_ref().and_then(|video| video.created.clone());
        Self { camera, lens: exif.lens_model.clone(), taken, position, ..Self::default() }.explained()
    }

    pub(super) fn with_details(self, details: &metadata::Details) -> Result<Self> {
        let metadata::Details { caption, credit, author, .. } = details.clone();
        Ok(Self { caption: caption.lift()?, credit: credit.lift()?, author: author.lift()?, ..self })
    }

    fn with_name(self, name: Option<&str>) -> Self {
        let named_date = name.and_then(NamedDate::of);
        let is_screenshot =
            self.is_screenshot || named_date.as_ref().is_some_and(|named| named.by == Namer::Screenshot);
        Self { named_date, is_screenshot, ..self }.explained()
    }

    /// Gives it as a component takes it, without its sources.
    pub(super) fn lowered(&self) -> metadata::Capture {
        let Self { camera, lens, taken, position, place, serial_number, shutter_count, owner, is_screenshot, .. } =
            self.clone();
        let position = position.map(|Position { latitude, longitude }| metadata::Position { latitude, longitude });
        let (sources, warnings) = Default::default();
        metadata::Capture {
            camera,
            lens,
            taken,
            position,
            place,
            serial_number,
            shutter_count,
            owner,
            is_screenshot,
            sources,
            warnings,
        }
    }

    fn explained(self) -> Self {
        let map_url = self.position.filter(|position| position.is_place()).map(|Position { latitude, longitude }| {
            format!("https://www.openstreetmap.org/?mlat={latitude:.5}&mlon={longitude:.5}")
        });
        let has_camera_data = self.camera.is_some() || self.lens.is_some() || self.serial_number.is_some();
        let note = match (self.is_screenshot, has_camera_data) {
            (true, _) => Some("The file calls itself a screenshot, so its date is that of the screenshot."),
            (false, false) => Some("The file has no camera data. Most websites and messaging apps remove it."),
            (false, true) => None,
        };
        Self { map_url, note: note.map(String::from), ..self }
    }

    pub(super) fn without_position(mut self) -> Self {
        self.sources.retain(|field, _| field != "position" && field != "place");
        self.warnings.push(POSITIONS_WITHHELD.into());
        Self { position: None, map_url: None, place: None, ..self }
    }

    /// Takes from another source what the file's own metadata lacks.
    fn completed(mut self, other: Self, source: CaptureSource) -> Self {
        if other.position.is_some() && self.position.take_if(|position| !position.is_place()).is_some() {
            self.sources.remove("position");
        }
        for field in other.sources.into_keys().filter(|field| field != "time_zone") {
            self.sources.entry(field).or_insert(source);
        }
        let completed = Self {
            camera: self.camera.or(other.camera),
            lens: self.lens.or(other.lens),
            taken: self.taken.or(other.taken),
            position: self.position.or(other.position),
            place: self.place.or(other.place),
            serial_number: self.serial_number.or(other.serial_number),
            shutter_count: self.shutter_count.or(other.shutter_count),
            owner: self.owner.or(other.owner),
            ..self
        };
        completed.explained()
    }
}

impl Engine {
    /// Completes a capture from properties that a signature vouches for.
    pub(super) fn with_signed(&self, capture: Capture, properties: &[(String, String)]) -> Result<Capture> {
        if properties.is_empty() {
            return Ok(capture);
        }
        let signed = self.analyse(Lane::Headers, |session| {
            Ok(session.examining.call_signed_capture(&mut *session.store, properties)?.lift()?)
        });
        Ok(capture.completed(signed?, CaptureSource::Credentials))
    }

    pub(crate) fn video_capture(&self, exif: &Exif, video: &Input) -> Result<Capture> {
        self.with_sidecars(Capture::of_video(exif), video)
    }

    /// Completes a capture from the file's name, and from the sidecars that a photo library has put beside it.
    pub(crate) fn with_sidecars(&self, mut capture: Capture, input: &Input) -> Result<Capture> {
        /// An editor's history can make some megabytes of XMP. The date and the place are then still within this.
        const MAX_BYTES: u64 = 32 << 20;
        for (kind, sidecar) in &input.metadata_sidecars {
            let read = self.analyse(Lane::Headers, |session| {
                let mut buffer = Vec::new();
                let bytes = sidecar.read(0, MAX_BYTES, &mut buffer)?;
                Ok(session.examining.call_sidecar_capture(&mut *session.store, bytes)?.lift()?)
            });
            let source =
                if *kind == MetadataSidecar::Xmp { CaptureSource::XmpSidecar } else { CaptureSource::TakeoutSidecar };
            match read {
                Ok(beside) => capture = capture.completed(beside, source),
                Err(error) => capture.warnings.push(format!("A sidecar was not read. {}", error.unless_fatal()?)),
            }
        }
        let capture = capture.with_name(input.name.as_deref());
        Ok(if self.withholds_positions { capture.without_position() } else { capture })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_assertions_fill_the_gaps_and_are_named_as_the_source() {
        let of = |camera: &str, taken: Option<&str>| {
            let fields = ["camera"].into_iter().chain(taken.map(|_| "taken"));
            let sources = fields.map(|field| (field.into(), CaptureSource::Exif)).collect();
            Capture { camera: Some(camera.into()), taken: taken.map(String::from), sources, ..Capture::default() }
        };
        let both = of("embedded", None).completed(of("signed", Some("2024-01-15")), CaptureSource::Credentials);
        assert_eq!((both.camera.as_deref(), both.taken.as_deref()), (Some("embedded"), Some("2024-01-15")));
        assert_eq!([both.sources["camera"], both.sources["taken"]], [CaptureSource::Exif, CaptureSource::Credentials]);
    }
}
