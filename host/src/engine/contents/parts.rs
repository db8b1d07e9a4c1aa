//! The pictures inside documents, archives, e-mails, videos, animations and RAW files.

use super::listing::Listing;
use super::remark::RemarkKind;
use super::unpacker::{StepError, Unpacker};
use crate::engine::base::text::printable;
use crate::engine::base::{Error, Input, Mail, Origin, PartId, Result, Role, Size, Whereabouts};
use crate::engine::sandbox::api::unpacking;
use crate::engine::sandbox::{Engine, Lane, Lift, lift_enum};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// This is what a part is to the file that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PartKind {
    /// It is the whole of a plain image.
    Image,
    /// It lies in a PDF, an Office document or the text of an e-mail.
    Embedded,
    /// It is a file in an archive.
    Member,
    /// It is attached to an e-mail or a PDF.
    Attachment,
    /// It is a frame of an animation, an MPO or a HEIF.
    Frame,
    /// It is a page of a TIFF.
    Page,
    /// It is a key frame of a video, or a frame of a shot between two.
    KeyFrame,
    /// It is the preview of a RAW file or a document.
    Preview,
    /// It is a gain map, a depth map, a reduced copy, or a piece of a PDF's picture.
    Auxiliary,
    /// It is the video of a motion photo, or a track.
    Video,
}

impl PartKind {
    /// A file that was sent as such is evidence even if it cannot be decoded. A document's own graphics are not, as
    /// its template has them.
    pub(super) fn remark_if_unread(self) -> RemarkKind {
        match self {
            Self::Image | Self::Member | Self::Attachment | Self::Video => RemarkKind::Undecoded,
            _ => RemarkKind::Gap,
        }
    }
}

lift_enum!(unpacking::Kind => PartKind { Image, Embedded, Member, Attachment, Frame, Page, KeyFrame, Preview, Auxiliary, Video });

/// One picture inside a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Part {
    /// This is its id, such as `p3.1`, or `a2/p3.1` within an attachment.
    pub part: String,
    /// This is what it is to its container.
    pub kind: PartKind,
    /// `PNG` for one that has to be decoded.
    pub format: String,
    /// This is its width when upright.
    pub width: u32,
    /// This is its height when upright.
    pub height: u32,
    /// This is a stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The first that shows it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// This counts from the start of the video.
    #[serde(rename = "time_seconds", skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// It has one if its bytes are stored whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

/// Something within the file that has parts of its own.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Container {
    /// This is its id, which starts those of its parts.
    pub part: String,
    /// This is `PDF`, `DOCX`, `MP4` or the like.
    pub format: String,
    /// This is a stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// Something within the file that may hold a picture.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unreadable {
    /// This is its id, which is empty for the file itself.
    pub part: String,
    /// This is a stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// This says why it was not read.
    pub reason: String,
}

/// The pictures in a file, in its own order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Parts {
    /// The file is a `PDF`, `DOCX`, `ZIP`, `EML`, `MP4`, `GIF` or the like.
    pub format: String,
    /// A picture that a document repeats is here once.
    pub parts: Vec<Part>,
    /// This counts all pages together.
    pub part_count: usize,
    /// The parts lie in these.
    pub containers: Vec<Container>,
    /// Each has its reason.
    pub unreadable: Vec<Unreadable>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Lift<Whereabouts> for unpacking::Placement {
    fn lift(self) -> Result<Whereabouts> {
        let mail = |mail: unpacking::Properties| {
            Ok::<_, Error>(Mail { sender: mail.author.lift()?, sent: mail.created.lift()? })
        };
        Ok(Whereabouts {
            names: self.outer_names.lift()?,
            seconds: self.seconds.lift()?,
            mail: self.mail.map(mail).transpose()?,
        })
    }
}

pub(super) fn placement(unpacker: &mut Unpacker, id: &PartId) -> Result<unpacking::Placement, StepError> {
    unpacker.call(|methods, store, document| methods.call_placement(store, document, id.as_str()))
}

/// Takes a part out. With `alone`, a later frame comes without its file and that file's metadata.
pub(super) fn extract(unpacker: &mut Unpacker, file: &Input, id: &PartId, alone: bool) -> Result<Input, StepError> {
    unpacker.store.data_mut().is_copied_out = true;
    let extract =
        unpacker.call(|methods, store, document| methods.call_extract(store, document, id.as_str(), alone))?;
    let name: Option<String> = extract.name.lift()?;
    let mut part = unpacker.engine.hold(extract.bytes)?.named(name.as_deref().unwrap_or_default());
    if let Some(frame) = extract.frame {
        part = part.frame(frame);
    }
    if extract.is_video_frame {
        part.role = Role::VideoFrame;
    }
    let placement = placement(unpacker, id)?;
    part.orientation = placement.orientation;
    let mut whereabouts = file.whereabouts().join(placement.lift()?);
    whereabouts.names.extend(name);
    let (note, omissions) = (extract.note.lift()?, Vec::new());
    part.origin =
        Some(Arc::new(Origin { file: file.clone(), part: file.part_id().join(id), note, omissions, whereabouts }));
    Ok(part)
}

impl Parts {
    /// Spells the ids as those within the file that `outer` is a part of.
    fn of(listing: Listing, outer: &PartId) -> Self {
        let mut parts = Self {
            format: listing.format,
            part_count: listing.pictures.len(),
            warnings: listing.warnings,
            ..Self::default()
        };
        for picture in listing.pictures {
            let (member, Size { width, height }) = (picture.member, picture.size);
            parts.parts.push(Part {
                part: outer.join(&member.id).to_string(),
                kind: member.kind,
                format: picture.format,
                width,
                height,
                name: member.name,
                page: member.page,
                seconds: member.seconds,
                sha256: picture.sha256,
            });
        }
        for container in listing.containers {
            let member = container.member;
            parts.containers.push(Container {
                part: outer.join(&member.id).to_string(),
                format: container.format,
                name: member.name,
            });
        }
        for unread in listing.unread {
            let part = outer.join(&unread.id).to_string();
            parts.unreadable.push(Unreadable { part, name: unread.name, reason: unread.reason });
        }
        parts
    }
}

impl Engine {
    /// Lists the pictures in a file. Those of a file that is a part itself have ids that start with its own.
    pub fn parts(&self, input: &Input) -> Result<Parts> {
        Ok(Parts::of(self.listing(Lane::Decoding, input)?.unless_unreadable()?, &input.part_id()))
    }

    /// Takes a picture, a drawn page or a container out of a file, as an input for any other call.
    pub fn part(&self, input: &Input, id: &str) -> Result<Input> {
        let id = PartId::new(id);
        let taken = match id.page() {
            Some(number) => self.open_part(input, &id.container()).and_then(|pdf| self.draw_page(&pdf, number)),
            None => self.unpack(input, |unpacker| extract(unpacker, input, &id, false)),
        };
        taken.map_err(|mut error| {
            error.message = format!("Part {}: {error}", printable(id.as_str(), 200));
            error
        })
    }

    /// Does as `part` does, for an id that may also name the file itself.
    pub(crate) fn open_part(&self, file: &Input, id: &PartId) -> Result<Input> {
        if id.is_whole() { Ok(file.clone()) } else { self.part(file, id.as_str()) }
    }
}
