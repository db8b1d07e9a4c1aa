//! What a file's headers say. No pixels are decoded.

use super::error::Result;
use super::sandbox::Lane;
use super::sandbox::api::{documents_metadata, metadata as api, unpacking};
use super::sandbox::lift::{Lift, lift_list, lift_record};
use super::{Engine, input::Input};
use crate::Size;
use serde::Serialize;

/// Nearly every JPEG's metadata ends within this much.
const HEAD_BYTES: u64 = 192 << 10;
const MAX_TAGS: usize = 10_000;
/// That many tags of the longest kind.
const MAX_TAG_BYTES: usize = 64 << 20;

/// Format and size, with Pillow's names and values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Facts {
    /// `JPEG`, `MPO`, `PNG`, `HEIF` and so on.
    pub format: String,
    /// As Pillow opens the file: TIFF, HEIF and JPEG XL are already upright, the rest are not.
    pub width: u32,
    /// Likewise.
    pub height: u32,
    /// `RGB`, `P`, `I;16` and so on.
    pub mode: String,
    /// Of the whole file.
    pub file_size_bytes: u64,
    /// At least 1.
    pub frames: u32,
    /// The usual one for the format.
    pub mime_type: String,
    /// Once the orientation tag is obeyed.
    pub upright_width: u32,
    /// Likewise.
    pub upright_height: u32,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Facts {
    pub(crate) fn of(facts: api::Facts, input: &Input) -> Result<Self> {
        Ok(Self {
            format: facts.format.lift()?,
            width: facts.width,
            height: facts.height,
            mode: facts.mode.lift()?,
            file_size_bytes: input.length(),
            frames: facts.frames,
            mime_type: facts.mime_type.lift()?,
            upright_width: facts.upright_width,
            upright_height: facts.upright_height,
            warnings: facts.warnings.lift()?,
        })
    }

    /// The size that regions refer to.
    pub fn upright_size(&self) -> Size {
        Size { width: self.upright_width, height: self.upright_height }
    }
}

/// Latitude and longitude are both present or both absent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gps {
    /// Degrees, negative south of the equator.
    pub latitude: Option<f64>,
    /// Degrees, negative west of Greenwich.
    pub longitude: Option<f64>,
    /// Negative below sea level.
    pub altitude_meters: Option<f64>,
}

/// The commonly wanted EXIF fields. What is unknown or doubtful is absent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Exif {
    /// As written.
    pub camera_make: Option<String>,
    /// As written.
    pub camera_model: Option<String>,
    /// As written, normally `2024:01:15 10:30:00` in the camera's local time.
    pub datetime_original: Option<String>,
    /// Of that time, such as `+02:00`.
    pub utc_offset: Option<String>,
    /// The sensitivity.
    pub iso: Option<u32>,
    /// The aperture.
    pub f_number: Option<f64>,
    /// Seconds.
    pub exposure_time: Option<f64>,
    /// Millimetres.
    pub focal_length: Option<f64>,
    /// The position.
    pub gps: Option<Gps>,
    /// The tag's value; 1 to 8 are defined.
    pub orientation: Option<u32>,
    /// The firmware, or an editor.
    pub software: Option<String>,
    /// As written.
    pub lens_make: Option<String>,
    /// As written.
    pub lens_model: Option<String>,
    /// Of a document or a video.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentFacts>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// What a document or a video says of itself. Dates are ISO 8601, with the offset if that is known.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DocumentFacts {
    /// `PDF`, `DOCX`, `EML`, `MOV` and so on.
    pub format: String,
    /// Or an e-mail's subject.
    pub title: Option<String>,
    /// Or an e-mail's sender.
    pub author: Option<String>,
    /// The program that it was written in.
    pub creator: Option<String>,
    /// The program that wrote the file.
    pub producer: Option<String>,
    /// As `datetime_original`.
    pub created: Option<String>,
    /// When it was last saved.
    pub modified: Option<String>,
    /// Or slides.
    pub pages: Option<u32>,
    /// Of a video.
    pub duration_seconds: Option<f64>,
}

/// One metadata entry, named as ExifTool names it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tag {
    /// `IFD0`, `GPS`, `XMP-dc`, `Canon` and so on.
    pub group: String,
    /// Within its group.
    pub name: String,
    /// Numbers are unconverted, as `exiftool -n` prints them.
    pub value: String,
}

/// Every metadata entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tags {
    /// Up to 10,000, of 4 KB each.
    pub tags: Vec<Tag>,
    /// What is damaged, or was cut off at a limit.
    pub warnings: Vec<String>,
}

lift_record!(unpacking::Properties => DocumentFacts {
    format, title, author, creator, producer, created, modified, pages, duration_seconds,
});

/// Each of the two components has its own Rust types for these records.
macro_rules! lift_metadata {
    ($($api:ident),*) => {$(
        lift_record!($api::Gps => Gps { latitude, longitude, altitude_meters });
        lift_record!($api::Tag => Tag { group, name, value });
        lift_record!($api::Exif => Exif {
            camera_make, camera_model, datetime_original, utc_offset, iso, f_number, exposure_time, focal_length, gps,
            orientation, software, lens_make, lens_model, warnings; document: None
        });
    )*};
}

lift_metadata!(api, documents_metadata);

impl Engine {
    /// Format, size, mode and frames.
    pub fn facts(&self, input: &Input) -> Result<Facts> {
        self.analyse(Lane::Headers, |session| {
            let image = session.open(input)?;
            Ok(Facts::of(session.images().call_facts(&mut *session.store, image)?, input)?)
        })
    }

    fn describe(&self, input: &Input) -> Result<(Exif, Tags)> {
        let found =
            self.unpack(input, |unpacker| unpacker.call(|document, store, own| document.call_describe(store, own)))?;
        let exif = Exif { document: Some(found.properties.lift()?), ..found.exif.lift()? };
        Ok((exif, Tags { tags: lift_list(found.tags, MAX_TAGS)?, warnings: Vec::new() }))
    }

    /// Camera, time, exposure and position, also of a video. Of a JPEG only the start is read.
    pub fn exif(&self, input: &Input) -> Result<Exif> {
        match self.image_exif(input) {
            Err(error) if error.details.is_container => self.describe(input).map(|(exif, _)| exif),
            found => found,
        }
    }

    /// EXIF, maker notes, XMP, IPTC, the ICC header and texts, or what a document or a video has instead.
    pub fn tags(&self, input: &Input) -> Result<Tags> {
        match self.image_tags(input) {
            Err(error) if error.details.is_container => self.describe(input).map(|(_, tags)| tags),
            found => found,
        }
    }

    /// When the outermost e-mail around a part was sent, in seconds since 1970. That is the one that was received; a
    /// message that it forwards could say anything.
    pub(crate) fn sent(&self, file: &Input, part: &str) -> Result<Option<i64>> {
        let inner_containers = part.match_indices('/').map(|(end, _)| self.part(file, &part[..end]));
        for container in std::iter::once(Ok(file.clone())).chain(inner_containers) {
            let Some(document) = self.exif(&container?)?.document else { continue };
            if document.format == "EML" {
                let sent = document.created.and_then(|text| chrono::DateTime::parse_from_rfc3339(&text).ok());
                return Ok(sent.map(|time| time.timestamp()));
            }
        }
        Ok(None)
    }

    fn image_exif(&self, input: &Input) -> Result<Exif> {
        self.analyse(Lane::Headers, |session| {
            let files = session.examining().file();
            if input.length() > HEAD_BYTES {
                let head = session.new_file(input, HEAD_BYTES)?;
                files.call_append(&mut *session.store, head, input.read(0, HEAD_BYTES, &mut Vec::new())?)?;
                if files.call_has_all_metadata(&mut *session.store, head)? {
                    return Ok(files.call_read_exif(&mut *session.store, head)??.lift()?);
                }
            }
            let file = session.load(input)?;
            Ok(files.call_read_exif(&mut *session.store, file)??.lift()?)
        })
    }

    fn image_tags(&self, input: &Input) -> Result<Tags> {
        self.analyse(Lane::Headers, |session| {
            let file = session.load(input)?;
            session.store.set_hostcall_fuel(MAX_TAG_BYTES);
            let read = session.examining().file().call_read_tags(&mut *session.store, file)??;
            Ok(Tags { tags: lift_list(read.tags, MAX_TAGS)?, warnings: read.warnings.lift()? })
        })
    }
}
