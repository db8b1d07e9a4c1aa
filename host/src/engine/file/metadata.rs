//! What a file's headers say. No pixels are decoded.

use crate::engine::base::{Input, Result, Size};
use crate::engine::sandbox::api::{metadata, unpacking};
use crate::engine::sandbox::{Engine, Lane, Lift, lift_list, lift_record};
use serde::{Deserialize, Serialize};

/// Nearly every JPEG's metadata ends within this much.
const HEAD_BYTES: u64 = 192 << 10;
pub const MAX_TAGS: usize = 10_000;
/// That many tags of the longest kind.
const MAX_TAG_BYTES: usize = 64 << 20;

/// Format and size, with Pillow's names and values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Facts {
    /// This is `JPEG`, `MPO`, `PNG`, `HEIF` or the like.
    pub format: String,
    /// This is as Pillow opens the file: TIFF, HEIF and JPEG XL are already upright, the rest are not.
    pub width: u32,
    /// It goes with `width`.
    pub height: u32,
    /// This is `RGB`, `P`, `I;16` or the like.
    pub mode: String,
    /// This is the length of the whole file.
    pub file_size_bytes: u64,
    /// There is at least 1.
    pub frames: u32,
    /// This is the usual one for the format.
    pub mime_type: String,
    /// Once the orientation tag is obeyed.
    pub upright_width: u32,
    /// It goes with `upright_width`.
    pub upright_height: u32,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Facts {
    pub(crate) fn of(facts: metadata::Facts, input: &Input) -> Result<Self> {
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

    /// Gives the size that regions refer to.
    pub fn upright_size(&self) -> Size {
        Size { width: self.upright_width, height: self.upright_height }
    }
}

/// Latitude and longitude are both present or both absent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gps {
    /// It counts degrees, and is negative south of the equator.
    pub latitude: Option<f64>,
    /// It counts degrees, and is negative west of Greenwich.
    pub longitude: Option<f64>,
    /// It is negative below sea level.
    pub altitude_meters: Option<f64>,
}

/// The commonly wanted EXIF fields. What is unknown or doubtful is absent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Exif {
    /// It is given as written.
    pub camera_make: Option<String>,
    /// It is given as written.
    pub camera_model: Option<String>,
    /// It is given as written, normally `2024:01:15 10:30:00` in the camera's local time.
    pub datetime_original: Option<String>,
    /// This is the offset of that time, such as `+02:00`.
    pub utc_offset: Option<String>,
    /// This is the sensitivity.
    pub iso: Option<u32>,
    /// This is the aperture.
    pub f_number: Option<f64>,
    /// It counts seconds.
    pub exposure_time: Option<f64>,
    /// It counts millimetres.
    pub focal_length: Option<f64>,
    /// This is the position.
    pub gps: Option<Gps>,
    /// The tag's value; 1 to 8 are defined.
    pub orientation: Option<u32>,
    /// This is the firmware, or an editor.
    pub software: Option<String>,
    /// It is given as written.
    pub lens_make: Option<String>,
    /// It is given as written.
    pub lens_model: Option<String>,
    /// Only a document or a video has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<DocumentFacts>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// This is what a document or a video says of itself. Dates are ISO 8601, with the offset if that is known.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DocumentFacts {
    /// This is `PDF`, `DOCX`, `EML`, `MOV` or the like.
    pub format: String,
    /// For an e-mail this is its subject.
    pub title: Option<String>,
    /// For an e-mail this is its sender.
    pub author: Option<String>,
    /// The program that it was written in.
    pub creator: Option<String>,
    /// This is the program that wrote the file.
    pub producer: Option<String>,
    /// This is the time of `datetime_original`.
    pub created: Option<String>,
    /// This says when it was last saved.
    pub modified: Option<String>,
    /// For a presentation this counts slides.
    pub pages: Option<u32>,
    /// Only a video has one.
    pub duration_seconds: Option<f64>,
}

/// This is what decides how a file that is no picture is examined.
#[derive(Clone, Copy, PartialEq)]
pub enum DocumentKind {
    Pdf,
    Office,
    Video,
    Mail,
    Archive,
}

/// These are the formats that `wit/unpacking.wit` names, but for archives and wrappings.
const DOCUMENT_FORMATS: [(&str, DocumentKind, &str); 18] = [
    ("PDF", DocumentKind::Pdf, "application/pdf"),
    ("DOCX", DocumentKind::Office, "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("PPTX", DocumentKind::Office, "application/vnd.openxmlformats-officedocument.presentationml.presentation"),
    ("XLSX", DocumentKind::Office, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("ODT", DocumentKind::Office, "application/vnd.oasis.opendocument.text"),
    ("ODS", DocumentKind::Office, "application/vnd.oasis.opendocument.spreadsheet"),
    ("ODP", DocumentKind::Office, "application/vnd.oasis.opendocument.presentation"),
    ("ODG", DocumentKind::Office, "application/vnd.oasis.opendocument.graphics"),
    ("ODF", DocumentKind::Office, "application/zip"),
    ("MP4", DocumentKind::Video, "video/mp4"),
    ("MOV", DocumentKind::Video, "video/quicktime"),
    ("3GP", DocumentKind::Video, "video/3gpp"),
    ("WEBM", DocumentKind::Video, "video/webm"),
    ("MKV", DocumentKind::Video, "video/matroska"),
    ("AVI", DocumentKind::Video, "video/x-msvideo"),
    ("MPEG-TS", DocumentKind::Video, "video/mp2t"),
    ("EML", DocumentKind::Mail, "message/rfc822"),
    ("MSG", DocumentKind::Mail, "application/vnd.ms-outlook"),
];

impl DocumentFacts {
    fn kind_and_type(&self) -> (DocumentKind, &'static str) {
        let known = DOCUMENT_FORMATS.iter().find(|(format, ..)| *format == self.format);
        known.map_or((DocumentKind::Archive, "application/octet-stream"), |&(_, kind, mime_type)| (kind, mime_type))
    }

    pub(crate) fn kind(&self) -> DocumentKind {
        self.kind_and_type().0
    }

    /// A document has no pixels of its own, so its size is zero and its mode is empty.
    pub(crate) fn as_facts(&self, input: &Input) -> Facts {
        let (width, height, upright_width, upright_height, mode, warnings) = Default::default();
        let (format, mime_type, file_size_bytes) = (self.format.clone(), self.kind_and_type().1.into(), input.length());
        let frames = self.pages.unwrap_or(1).max(1);
        Facts {
            format,
            width,
            height,
            mode,
            file_size_bytes,
            frames,
            mime_type,
            upright_width,
            upright_height,
            warnings,
        }
    }
}

/// One metadata entry, named as ExifTool names it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tag {
    /// This is `IFD0`, `GPS`, `XMP-dc`, `Canon` or the like.
    pub group: String,
    /// This names it within its group.
    pub name: String,
    /// Numbers are unconverted, as `exiftool -n` prints them.
    pub value: String,
}

/// Every metadata entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tags {
    /// There are up to 10,000, of 4 KB each.
    pub tags: Vec<Tag>,
    /// This is what is damaged, or was cut off at a limit.
    pub warnings: Vec<String>,
}

lift_record!(unpacking::Properties => DocumentFacts {
    format, title, author, creator, producer, created, modified, pages, duration_seconds,
});

lift_record!(metadata::Gps => Gps { latitude, longitude, altitude_meters });
lift_record!(metadata::Tag => Tag { group, name, value });
lift_record!(metadata::Exif => Exif {
    camera_make, camera_model, datetime_original, utc_offset, iso, f_number, exposure_time, focal_length, gps,
    orientation, software, lens_make, lens_model, warnings; document: None
});

impl Engine {
    /// Format, size, mode and frames.
    pub fn facts(&self, input: &Input) -> Result<Facts> {
        self.analyse(Lane::Headers, |session| {
            let image = session.open(input)?;
            session.facts(image, input)
        })
    }

    /// Says whether a picture has further frames or a motion video. It fails for a file that is no picture.
    pub(crate) fn has_parts(&self, input: &Input) -> Result<bool> {
        self.analyse(Lane::Headers, |session| {
            let image = session.open(input)?;
            Ok(session.images().call_has_parts(&mut *session.store, image)?)
        })
    }

    pub(crate) fn image_exif(&self, input: &Input) -> Result<Exif> {
        self.analyse(Lane::Headers, |session| {
            let files = session.examining.file();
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

    pub(crate) fn image_tags(&self, input: &Input) -> Result<Tags> {
        self.analyse(Lane::Headers, |session| {
            let file = session.load(input)?;
            session.store.set_hostcall_fuel(MAX_TAG_BYTES);
            let read = session.examining.file().call_read_tags(&mut *session.store, file)??;
            Ok(Tags { tags: lift_list(read.tags, MAX_TAGS)?, warnings: read.warnings.lift()? })
        })
    }
}
