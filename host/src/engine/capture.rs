//! What a file says of how it was made.

use super::error::Result;
use super::sandbox::Lane;
use super::sandbox::api::examining;
use super::sandbox::lift::{Lift, ensure, lift_enum};
use crate::{Credentials, CredentialsState, Engine};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Degrees, negative south of the equator and west of Greenwich.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
pub struct Position {
    /// From -90 to 90.
    pub latitude: f64,
    /// From -180 to 180.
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
    /// The camera's standard fields.
    #[serde(rename = "EXIF")]
    Exif,
    /// What editors and libraries write.
    #[serde(rename = "XMP")]
    Xmp,
    /// What newsrooms write.
    #[serde(rename = "IPTC")]
    Iptc,
    /// The camera's private fields.
    #[serde(rename = "maker note")]
    MakerNote,
    /// A signed assertion of intact Content Credentials.
    #[serde(rename = "credentials")]
    Credentials,
}

/// Camera, time and place as the file records them. Unknown is null. Anyone can write metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Capture {
    /// Make and model.
    pub camera: Option<String>,
    /// Its name, or its focal lengths and apertures.
    pub lens: Option<String>,
    /// ISO 8601, with the offset if that is known. It may be a date alone. `Z` is UTC, at an unknown local offset.
    pub taken: Option<String>,
    /// Devices without a fix write 0, 0.
    pub position: Option<Position>,
    /// Of the position. It is text only: nothing is fetched.
    pub map_url: Option<String>,
    /// Names of places, as someone wrote them.
    pub place: Option<String>,
    /// Of the camera body.
    pub serial_number: Option<String>,
    /// How many pictures the camera had taken.
    pub shutter_count: Option<u32>,
    /// As set in the camera.
    pub owner: Option<String>,
    /// Whether the file calls itself one.
    pub is_screenshot: bool,
    /// That it is a screenshot, or has no camera data.
    pub note: Option<String>,
    /// Where each field came from; also `time_zone`, if that came from elsewhere than `taken`.
    pub sources: BTreeMap<String, CaptureSource>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

lift_enum!(examining::Source => CaptureSource { Exif, Xmp, Iptc, MakerNote });

impl Lift<(String, CaptureSource)> for (String, examining::Source) {
    fn lift(self) -> Result<(String, CaptureSource)> {
        Ok((self.0.lift()?, self.1.lift()?))
    }
}

impl Lift<Position> for examining::Position {
    fn lift(self) -> Result<Position> {
        let Self { latitude, longitude } = self;
        ensure(latitude.abs() <= 90.0 && longitude.abs() <= 180.0).map(|()| Position { latitude, longitude })
    }
}

impl Lift<Capture> for examining::Capture {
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

    /// Takes from signed assertions what the metadata lacks.
    fn completed(mut self, signed: Self) -> Self {
        for field in signed.sources.into_keys().filter(|field| field != "time_zone") {
            self.sources.entry(field).or_insert(CaptureSource::Credentials);
        }
        let completed = Self {
            camera: self.camera.or(signed.camera),
            lens: self.lens.or(signed.lens),
            taken: self.taken.or(signed.taken),
            position: self.position.or(signed.position),
            place: self.place.or(signed.place),
            serial_number: self.serial_number.or(signed.serial_number),
            owner: self.owner.or(signed.owner),
            ..self
        };
        completed.explained()
    }
}

impl Engine {
    /// Broken credentials vouch for nothing, so theirs are not used.
    pub(crate) fn with_signed(&self, capture: Capture, credentials: &Credentials) -> Result<Capture> {
        let is_intact = matches!(credentials.state, CredentialsState::Valid | CredentialsState::Trusted);
        if !is_intact || credentials.properties.is_empty() {
            return Ok(capture);
        }
        let signed = self.analyse(Lane::Headers, |session| {
            Ok(session.examining().call_signed_capture(&mut *session.store, &credentials.properties)?.lift()?)
        });
        Ok(capture.completed(signed?))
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
        let both = of("own", None).completed(of("signed", Some("2024-01-15")));
        assert_eq!((both.camera.as_deref(), both.taken.as_deref()), (Some("own"), Some("2024-01-15")));
        assert_eq!([both.sources["camera"], both.sources["taken"]], [CaptureSource::Exif, CaptureSource::Credentials]);
    }
}
