//! The pictures inside documents, archives, e-mails, videos, animations and RAW files.

mod listing;
mod sheet;
mod unpacker;

use super::error::{Error, Result};
use super::input::Origin;
use super::sandbox::Lane;
use super::sandbox::api::{examining::Role, unpacking as api};
use super::sandbox::lift::{Lift, ensure, lift_enum};
use super::text::printable;
use super::{Engine, input::Input};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use unpacker::{Miss, Unpacker, Work};

/// Parts are taken out until they have this many bytes, and are then analysed.
const BATCH_BYTES: u64 = 32 << 20;

/// What a part is to the file that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PartKind {
    /// The whole of a plain image.
    Image,
    /// In a PDF, an Office document or the text of an e-mail.
    Embedded,
    /// Of an archive.
    Member,
    /// Of an e-mail or a PDF.
    Attachment,
    /// Of an animation, an MPO or a HEIF.
    Frame,
    /// Of a TIFF.
    Page,
    /// Of a video.
    KeyFrame,
    /// Of a RAW file or a document.
    Preview,
    /// A gain map, a depth map or a reduced copy that is stored as a frame.
    Auxiliary,
    /// Of a motion photo.
    Video,
}

lift_enum!(api::Kind => PartKind { Image, Embedded, Member, Attachment, Frame, Page, KeyFrame, Preview, Auxiliary, Video });

/// One picture inside a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Part {
    /// Its id, such as `p3.1`, or `a2/p3.1` within an attachment.
    pub part: String,
    /// What it is to its container.
    pub kind: PartKind,
    /// `PNG` for one that has to be decoded.
    pub format: String,
    /// Upright.
    pub width: u32,
    /// Upright.
    pub height: u32,
    /// A stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The first that shows it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// From the start of the video.
    #[serde(rename = "time_seconds", skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// If its bytes are stored whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

/// Something within the file that has parts of its own.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Container {
    /// Its id, which starts those of its parts.
    pub part: String,
    /// `PDF`, `DOCX`, `MP4` and so on.
    pub format: String,
    /// A stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// Something within the file that may hold a picture.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unreadable {
    /// Its id.
    pub part: String,
    /// A stranger's text, never a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Why it was not read.
    pub reason: String,
}

/// The pictures in a file, in its own order.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Parts {
    /// Of the file: `PDF`, `DOCX`, `ZIP`, `EML`, `MP4`, `GIF` and so on.
    pub format: String,
    /// A picture that a document repeats is here once.
    pub parts: Vec<Part>,
    /// On all pages together.
    pub part_count: usize,
    /// What the parts lie in.
    pub containers: Vec<Container>,
    /// With the reasons.
    pub unreadable: Vec<Unreadable>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Whether another try or another setting might read more.
    #[serde(skip)]
    pub(crate) may_change: bool,
}

/// Ids go into results and pictures as they are.
fn checked_id(id: String) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"./".contains(&byte);
    ensure((1..=200).contains(&id.len()) && id.bytes().all(is_plain)).map(|()| id)
}

/// With `alone`, a later frame comes without its file and that file's metadata.
fn extract(unpacker: &mut Unpacker, file: &Input, id: &str, alone: bool) -> Result<Input, Miss> {
    unpacker.store.data_mut().is_copied_out = true;
    let found = unpacker.call(|document, store, own| document.call_extract(store, own, id, alone))?;
    let name: Option<String> = found.name.lift()?;
    let mut part = unpacker.engine.hold(found.bytes)?.named(name.unwrap_or_default());
    part = found.frame.into_iter().fold(part, Input::frame);
    if found.is_video_frame {
        part.role = Role::VideoFrame;
    }
    let id = file.part().map_or(id.into(), |outer| format!("{outer}/{id}"));
    part.origin = Some(Arc::new(Origin { file: file.clone(), part: id, note: found.note.lift()? }));
    Ok(part)
}

struct Batch<'a> {
    file: &'a Input,
    ids: &'a [&'a str],
    taken: Vec<Result<Input>>,
}

impl Work for Batch<'_> {
    fn is_done(&self) -> bool {
        self.taken.len() == self.ids.len() || self.taken.iter().flatten().map(Input::length).sum::<u64>() > BATCH_BYTES
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), Miss> {
        extract(unpacker, self.file, self.ids[self.taken.len()], true).map(|part| self.taken.push(Ok(part)))
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        self.taken.push(Err(error));
        Ok(())
    }
}

impl Parts {
    /// Makes the ids those within the file that `outer` is a part of.
    fn within(mut self, outer: &str) -> Self {
        let parts = self.parts.iter_mut().map(|own| &mut own.part);
        let others = self.containers.iter_mut().map(|own| &mut own.part);
        for id in parts.chain(others).chain(self.unreadable.iter_mut().map(|own| &mut own.part)) {
            *id = format!("{outer}/{id}");
        }
        self
    }
}

impl Engine {
    /// Ids are those within `input` itself.
    pub(crate) fn parts_in(&self, lane: Lane, input: &Input) -> Result<Parts> {
        let mut walk = listing::Walk::new();
        self.work_through(lane, input, &mut walk)?;
        walk.finish()
    }

    /// Lists the pictures in a file. Those of a file that is a part itself have ids that start with its own.
    pub fn parts(&self, input: &Input) -> Result<Parts> {
        Ok(input.part().into_iter().fold(self.parts_in(Lane::Decoding, input)?, Parts::within))
    }

    /// Takes a picture or a container out of a file, as an input for any other call.
    pub fn part(&self, input: &Input, id: &str) -> Result<Input> {
        let id = id.trim();
        self.unpack(input, |unpacker| extract(unpacker, input, id, false)).map_err(|mut error| {
            error.message = format!("Part {}: {error}", printable(id, 200));
            error
        })
    }

    /// Shows `visit` the place of each id, and its part. Only some are in memory at once.
    pub(crate) fn visit_parts(
        &self,
        file: &Input,
        ids: &[&str],
        mut visit: impl FnMut(usize, Result<Input>) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        while done < ids.len() {
            let mut batch = Batch { file, ids: &ids[done..], taken: Vec::new() };
            if let Err(error) = self.work_through(Lane::Analysis, file, &mut batch) {
                batch.taken.resize(batch.ids.len(), Err(error.unless_cancelled()?));
            }
            for part in batch.taken {
                visit(done, part)?;
                done += 1;
            }
        }
        Ok(())
    }
}
