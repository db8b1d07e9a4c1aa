//! Pictures for a person or a model to look at.

use super::session::{Session, Step};
use crate::engine::base::{Input, Region, Result, Size};
use crate::engine::sandbox::api::viewing;
use crate::engine::sandbox::{Engine, Lane, Lift, api, ensure};
use serde::{Deserialize, Serialize};
use wasmtime::component::ResourceAny;

/// MCP clients accept this many pixels a side, and this many bytes before base64.
pub const MAX_VIEW_SIDE: u32 = 1568;
const MAX_INLINE_BYTES: usize = 525_000;
/// A PNG of the largest view that does not compress at all.
const MAX_VIEW_BYTES: usize = 16 << 20;

/// An encoded picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// This is `image/png` or `image/jpeg`.
    pub mime_type: &'static str,
    /// It counts pixels.
    pub size: Size,
    /// These are the bytes of the file.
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
        self.size.width.max(self.size.height) <= MAX_VIEW_SIDE && self.bytes.len() <= MAX_INLINE_BYTES
    }
}

/// This is what to show.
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
    /// All levels at high contrast
    LevelSweep,
    /// The direction in which it gets brighter
    Gradient,
    /// The lesser principal components of the colours
    Pca,
}

impl ViewKind {
    /// Gives the name as results and the WIT contract spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Findings => "findings",
            Self::Thumbnail => "thumbnail",
            Self::Ela => "ela",
            Self::Noise => "noise",
            Self::Ghost => "ghost",
            Self::LevelSweep => "level_sweep",
            Self::Gradient => "gradient",
            Self::Pca => "pca",
        }
    }
}

/// Start from `ViewOptions::new`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ViewOptions {
    /// This is what to show.
    pub kind: ViewKind,
    /// Only this part is shown, enlarged without smoothing.
    pub region: Option<Region>,
    /// This is the longest side, 16 to 1568.
    pub max_side: u32,
    /// This asks for a PNG, of any length. Otherwise a PNG or JPEG under 700 KB as base64.
    pub png: bool,
    /// The map of `ela`, `noise` or `level_sweep` is multiplied by this, from 1 to 100. None scales `ela` to its content.
    pub gain: Option<u8>,
    /// `ela` saves at this JPEG quality, from 1 to 100. None is 90.
    pub quality: Option<u8>,
}

impl ViewOptions {
    /// Asks for the whole image, as large as an MCP client accepts.
    pub fn new(kind: ViewKind) -> Self {
        Self { kind, region: None, max_side: MAX_VIEW_SIDE, png: false, gain: None, quality: None }
    }
}

/// A picture, and how to read it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct View {
    /// This is what it shows.
    pub view: ViewKind,
    /// The part of the upright image that is shown.
    pub region: Region,
    /// It counts pixels.
    pub picture_size: Size,
    /// These boxes were drawn.
    pub boxes: Vec<Region>,
    /// For a contact sheet these are the ids of its pictures, row by row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// This guides whoever looks at it.
    pub how_to_read: String,
    /// This says what not to conclude from it.
    pub how_it_misleads: String,
    /// This is the picture itself.
    #[serde(skip)]
    pub picture: Picture,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

fn render(session: &mut Session, image: ResourceAny, input: &Input, options: &ViewOptions) -> Step<View> {
    let request = viewing::ViewOptions {
        view: options.kind.name().into(),
        region: options.region.map(Into::into),
        max_side: options.max_side,
        png: options.png,
        boxes: None,
    };
    let tuning = api::examining::Tuning { gain: options.gain, quality: options.quality };
    session.store.set_hostcall_fuel(MAX_VIEW_BYTES);
    let shown = session.images().call_render(&mut *session.store, image, &request, tuning)??;
    let picture: Picture = shown.picture.lift()?;
    ensure(if options.png { picture.is_png() } else { picture.fits_inline() })?;
    let (region, boxes): (Region, Vec<Region>) = (shown.region.lift()?, shown.boxes.lift()?);
    ensure(session.facts(image, input)?.upright_size().holds_all(boxes.iter().chain([&region])))?;
    Ok(View {
        view: options.kind,
        region,
        picture_size: picture.size,
        boxes,
        parts: Vec::new(),
        how_to_read: shown.how_to_read.lift()?,
        how_it_misleads: shown.how_it_misleads.lift()?,
        picture,
        warnings: shown.warnings.lift()?,
    })
}

impl Engine {
    pub(crate) fn view_image(&self, input: &Input, options: &ViewOptions) -> Result<View> {
        let lane =
            if matches!(options.kind, ViewKind::Findings | ViewKind::Ghost) { Lane::Analysis } else { Lane::Decoding };
        self.analyse(lane, |session| {
            let image = session.open_for_pixels(input, false)?;
            render(session, image, input, options)
        })
    }

    /// Shows regions from one decoding, each at its own size unless that is over the limit for a view.
    pub(crate) fn view_regions(&self, input: &Input, regions: &[Region]) -> Result<Vec<View>> {
        if regions.is_empty() {
            return Ok(Vec::new());
        }
        self.analyse(Lane::Decoding, |session| {
            let (image, mut views) = (session.open_for_pixels(input, false)?, Vec::new());
            for &region in regions {
                let max_side = region.width.max(region.height).min(MAX_VIEW_SIDE);
                let options = ViewOptions { region: Some(region), max_side, ..ViewOptions::new(ViewKind::Plain) };
                views.push(render(session, image, input, &options)?);
            }
            Ok(views)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_is_what_it_says() {
        let png = include_bytes!("../../../../fixtures/page-before.png");
        let lifts = |mime_type: &str, bytes: &[u8]| {
            let picture = api::Picture {
                mime_type: mime_type.into(),
                size: api::Size { width: 1, height: 1 },
                bytes: bytes.into(),
            };
            Lift::<Picture>::lift(picture).is_ok()
        };
        assert!(lifts("image/png", png) && lifts("image/jpeg", b"\xff\xd8"));
        assert!(!lifts("image/png", &png[..100]) && !lifts("image/jpeg", png) && !lifts("text/html", png));
    }
}
