//! Pictures for a person or a model to look at.

use super::error::Result;
use super::sandbox::Lane;
use super::sandbox::api::{self, viewing};
use super::sandbox::lift::{Lift, ensure};
use super::{Engine, input::Input};
use crate::{Region, Size};
use serde::{Deserialize, Serialize};

/// What MCP clients accept: pixels a side, and bytes before base64.
pub const MAX_SIDE: u32 = 1568;
const MAX_INLINE_BYTES: usize = 525_000;
/// A PNG of the largest view that does not compress at all.
const MAX_VIEW_BYTES: usize = 16 << 20;

/// An encoded picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// `image/png` or `image/jpeg`.
    pub mime_type: &'static str,
    /// In pixels.
    pub size: Size,
    /// The file.
    pub bytes: Vec<u8>,
}

impl Lift<Picture> for api::Picture {
    fn lift(self) -> Result<Picture> {
        let is_png = self.bytes.starts_with(b"\x89PNG\r\n\x1a\n") && self.bytes.ends_with(b"\0\0\0\0IEND\xaeB`\x82");
        let mime_type = if is_png { "image/png" } else { "image/jpeg" };
        ensure(self.mime_type == mime_type && (is_png || self.bytes.starts_with(b"\xff\xd8")))?;
        Ok(Picture { mime_type, size: self.size.lift()?, bytes: self.bytes })
    }
}

impl Picture {
    pub(crate) fn is_png(&self) -> bool {
        self.mime_type == "image/png"
    }

    pub(crate) fn fits_inline(&self) -> bool {
        self.size.width.max(self.size.height) <= MAX_SIDE && self.bytes.len() <= MAX_INLINE_BYTES
    }
}

/// What to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema, clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViewKind {
    /// The image itself
    #[default]
    Plain,
    /// What the checks located
    Findings,
    /// The embedded thumbnail beside the image
    Thumbnail,
    /// Error levels
    Ela,
    /// Fine noise
    Noise,
    /// JPEG ghosts
    Ghost,
}

impl ViewKind {
    /// As results and the WIT contract spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Findings => "findings",
            Self::Thumbnail => "thumbnail",
            Self::Ela => "ela",
            Self::Noise => "noise",
            Self::Ghost => "ghost",
        }
    }
}

/// Start from `ViewOptions::new`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ViewOptions {
    /// What to show.
    pub kind: ViewKind,
    /// Show only this part, enlarged without smoothing.
    pub region: Option<Region>,
    /// The longest side, 16 to 1568.
    pub max_side: u32,
    /// Always a PNG, of any length. Otherwise a PNG or JPEG under 700 KB as base64.
    pub png: bool,
    /// For `ela` and `noise`: what the map is multiplied by, 1 to 100. None scales `ela` to its content.
    pub gain: Option<u8>,
    /// For `ela`: the JPEG quality that it saves at, 1 to 100. None is 90.
    pub quality: Option<u8>,
}

impl ViewOptions {
    /// The whole image, as large as an MCP client accepts.
    pub fn new(kind: ViewKind) -> Self {
        Self { kind, region: None, max_side: MAX_SIDE, png: false, gain: None, quality: None }
    }
}

/// A picture, and how to read it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct View {
    /// What it shows.
    pub view: ViewKind,
    /// The part of the upright image that is shown.
    pub region: Region,
    /// In pixels.
    pub picture_size: Size,
    /// The boxes drawn.
    pub boxes: Vec<Region>,
    /// Of a contact sheet: the ids of its pictures, row by row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// For whoever looks at it.
    pub how_to_read: String,
    /// What not to conclude from it.
    pub how_it_misleads: String,
    /// The picture itself.
    #[serde(skip)]
    pub picture: Picture,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Engine {
    /// Shows any supported format as a PNG or JPEG. The plain view of a document or a video is a contact sheet.
    pub fn view(&self, input: &Input, options: &ViewOptions) -> Result<View> {
        match self.view_image(input, options) {
            Err(error) if error.details.is_container && options.kind == ViewKind::Plain && options.region.is_none() => {
                self.contact_sheet(input, options.png)
            }
            shown => shown,
        }
    }

    fn view_image(&self, input: &Input, options: &ViewOptions) -> Result<View> {
        let request = viewing::ViewOptions {
            view: options.kind.name().into(),
            region: options.region.map(Into::into),
            max_side: options.max_side,
            png: options.png,
            boxes: None,
        };
        let tuning = api::examining::Tuning { gain: options.gain, quality: options.quality };
        let lane =
            if matches!(options.kind, ViewKind::Findings | ViewKind::Ghost) { Lane::Analysis } else { Lane::Decoding };
        let shown = self.analyse(lane, |session| {
            let image = session.open_for_pixels(input, false)?;
            session.store.set_hostcall_fuel(MAX_VIEW_BYTES);
            Ok(session.images().call_render(&mut *session.store, image, &request, tuning)??)
        })?;
        let picture: Picture = shown.picture.lift()?;
        ensure(if options.png { picture.is_png() } else { picture.fits_inline() })?;
        Ok(View {
            view: options.kind,
            region: shown.region.lift()?,
            picture_size: picture.size,
            boxes: shown.boxes.lift()?,
            parts: Vec::new(),
            how_to_read: shown.how_to_read.lift()?,
            how_it_misleads: shown.how_it_misleads.lift()?,
            picture,
            warnings: shown.warnings.lift()?,
        })
    }
}
