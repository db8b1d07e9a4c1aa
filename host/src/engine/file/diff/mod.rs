//! What changed between two images, pixel by pixel.

mod overlaid;
mod pages;
mod summary;

pub use overlaid::Overlaid;
pub use pages::{PageChange, PagePair, PageStatus, TextChange};

use crate::engine::base::text::listed;
use crate::engine::base::{Error, Input, Region, Result, Size};
use crate::engine::file::{Picture, Transform};
use crate::engine::sandbox::api::{diffing, examining};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_enum, lift_record};
use serde::{Deserialize, Serialize};
use summary::summary;

/// The largest diff picture that the sandbox may hand back.
const MAX_PICTURE_BYTES: usize = 512 << 20;
/// A result lists so many regions.
const MAX_LISTED: usize = 50;
/// This is pixelmatch's default.
pub const DEFAULT_THRESHOLD: f64 = 0.1;

/// Start from `DiffOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffOptions {
    /// It runs from 0 to 1, as in pixelmatch. Smaller is more sensitive.
    pub threshold: f64,
    /// This counts pixels that look like anti-aliasing too.
    pub include_aa: bool,
    /// Areas of the second image to leave out. At most 1000.
    pub ignore_regions: Vec<Region>,
    /// This allows for what merely moved.
    pub align: bool,
    /// Stretch unequal images to the smaller width and height instead of counting the extra area.
    pub stretch: bool,
    /// Take the files as sharp and pngjs load them: without the rotation tag, and a JPEG converted to sRGB.
    pub as_stored: bool,
    /// With no more differing pixels than this, `different` is false.
    pub max_diff_pixels: Option<u64>,
    /// This is the same as a percentage. If both are given, both must hold.
    pub max_percent_diff: Option<f64>,
    /// This asks for the full-size picture.
    pub full_picture: bool,
    /// This asks for the preview.
    pub preview: bool,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self {
            threshold: DEFAULT_THRESHOLD,
            include_aa: false,
            ignore_regions: Vec::new(),
            align: true,
            stretch: false,
            as_stored: false,
            max_diff_pixels: None,
            max_percent_diff: None,
            full_picture: false,
            preview: false,
        }
    }
}

impl DiffOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let refuse =
            |field, message: &str, given: f64| Err(Error::invalid(message).about(field, Some(given.to_string())));
        match self.max_percent_diff.filter(|share| !(0.0..=100.0).contains(share)) {
            Some(share) => refuse("max_percent_diff", "The percentage must be from 0 to 100.", share),
            None if (0.0..=1.0).contains(&self.threshold) => Ok(()),
            None => refuse("threshold", "The threshold must be from 0 to 1.", self.threshold),
        }
    }

    fn has_pass_mark(&self) -> bool {
        self.max_diff_pixels.is_some() || self.max_percent_diff.is_some()
    }

    fn is_within_pass_mark(&self, difference: &Difference) -> bool {
        let pixels = difference.diff_pixels + difference.alpha_pixels;
        self.has_pass_mark()
            && difference.frame_counts.is_none()
            && self.max_diff_pixels.is_none_or(|most| pixels <= most)
            && self.max_percent_diff.is_none_or(|most| 100.0 * pixels as f64 <= most * difference.total_pixels as f64)
    }
}

/// A block whose content lay elsewhere in the first image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Move {
    /// It lies here in the second image.
    #[serde(flatten)]
    pub area: Region,
    /// This says how far it went to the right.
    pub dx: i32,
    /// This says how far it went down.
    pub dy: i32,
}

impl Move {
    /// "24 px right and 3 px up".
    pub(crate) fn in_words(&self) -> String {
        let way = |by: i32, names: [&str; 2]| format!("{} px {}", by.unsigned_abs(), names[usize::from(by > 0)]);
        let ways = [(self.dx, ["left", "right"]), (self.dy, ["up", "down"])];
        listed(&ways.into_iter().filter(|&(by, _)| by != 0).map(|(by, names)| way(by, names)).collect::<Vec<_>>())
    }
}

/// A cluster of changed pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangedRegion {
    /// It lies here in the second image.
    #[serde(flatten)]
    pub area: Region,
    /// This many pixels in it changed.
    pub pixels: u64,
}

/// This says which image has a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShiftKind {
    /// Only the second image has it.
    Inserted,
    /// Only the first image has it.
    Removed,
}

/// A band of rows that only one image has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shift {
    /// This says which image has it.
    pub kind: ShiftKind,
    /// This says where the band starts, or would start, in the second image.
    pub y: u32,
    /// This is the same in the first.
    pub y_a: u32,
    /// This counts its rows.
    pub height: u32,
}

/// This says how far the second image's content lies from the first's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Offset {
    /// It lies this far to the right.
    pub x: i32,
    /// It lies this far down.
    pub y: i32,
}

/// This is what changed, and where.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Difference {
    /// The change in words.
    pub summary: String,
    /// This says whether there is a change beyond the pass mark.
    pub different: bool,
    /// pixelmatch 6's count without alignment, plus the pixels that only one image has.
    pub diff_pixels: u64,
    /// The pixels that at least one image has.
    pub total_pixels: u64,
    /// It is rounded to four decimals.
    pub percent_diff: f64,
    /// These pixels look alike on white but differ in opacity.
    pub alpha_pixels: u64,
    /// These pixels changed by less than the threshold, without alignment.
    pub faint_pixels: u64,
    /// The five largest clusters of those, without what merely moved or what compression causes.
    pub faint_regions: Vec<ChangedRegion>,
    /// This is the first image's, upright.
    pub size_a: Size,
    /// This is the second image's, upright.
    pub size_b: Size,
    /// These differ once what moved is allowed for, most pixels first. At most 50.
    pub regions: Vec<ChangedRegion>,
    /// This counts them before the list was cut.
    pub region_count: u32,
    /// They are listed from the top. At most 50.
    pub shifts: Vec<Shift>,
    /// This counts them before the list was cut.
    pub shift_count: u32,
    /// These blocks moved, as a column may. At most 24.
    pub moves: Vec<Move>,
    /// This is a small move of the whole image.
    pub offset: Option<Offset>,
    /// If the second image is a scaled, cropped, turned or toned copy. `regions` are then what differs with one laid
    /// over the other.
    pub transform: Option<Transform>,
    /// This names the first page that differs in the second PDF, or a later frame if the first frames are alike. All
    /// counts and regions describe it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// If the first frames are alike, and the files have unequal numbers of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_counts: Option<Vec<u32>>,
    /// Of two PDFs, these are the first 50 pages that were changed, inserted or removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<PageChange>,
    /// These are the first words that differ on those pages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub text_changes: Vec<TextChange>,
    /// The parts of a long page that the preview shows.
    pub picture_shows: Vec<Region>,
    /// These are up to 200 smaller regions, which only a report shows.
    #[serde(skip)]
    pub(crate) further_regions: Vec<ChangedRegion>,
    /// The area that was compared.
    #[serde(skip)]
    pub size: Size,
    /// A PNG, if it was asked for.
    #[serde(skip)]
    pub full_picture: Option<Picture>,
    /// This is the same, small enough for an MCP client, if it was asked for.
    #[serde(skip)]
    pub preview: Option<Picture>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

lift_enum!(diffing::ShiftKind => ShiftKind { Inserted, Removed });
lift_record!(diffing::ChangedRegion => ChangedRegion { area, pixels });
lift_record!(diffing::Shift => Shift { kind, y, y_a, height });
lift_record!(examining::Move => Move { area, dx, dy });
lift_record!(diffing::Offset => Offset { x, y });

impl Lift<Difference> for examining::Changes {
    fn lift(self) -> Result<Difference> {
        let Self {
            difference: counted,
            transform,
            homography,
            moves,
            faint_pixels,
            faint_regions,
            frame,
            frame_counts,
        } = self;
        let mut regions: Vec<ChangedRegion> = counted.regions.lift()?;
        let further_regions = regions.split_off(MAX_LISTED.min(regions.len()));
        let difference = Difference {
            summary: String::new(),
            different: counted.diff_pixels > 0 || counted.alpha_pixels > 0 || frame_counts.is_some(),
            diff_pixels: counted.diff_pixels,
            total_pixels: counted.total_pixels,
            percent_diff: (1e6 * counted.diff_pixels as f64 / counted.total_pixels.max(1) as f64).round() / 1e4,
            alpha_pixels: counted.alpha_pixels,
            faint_pixels,
            faint_regions: faint_regions.lift()?,
            moves: moves.lift()?,
            size_a: counted.size_a.lift()?,
            size_b: counted.size_b.lift()?,
            regions,
            further_regions,
            region_count: counted.region_count,
            shifts: counted.shifts.lift()?,
            shift_count: counted.shift_count,
            offset: counted.offset.lift()?,
            transform: transform.map(|transform| (transform, homography)).lift()?,
            part: frame.map(|number| format!("f{}", u64::from(number) + 1)),
            frame_counts: frame_counts.map(|(a, b)| vec![a, b]),
            pages: Vec::new(),
            text_changes: Vec::new(),
            picture_shows: counted.preview_regions.lift()?,
            size: counted.size.lift()?,
            full_picture: counted.full_picture.lift()?,
            preview: counted.preview.lift()?,
            warnings: counted.warnings.lift()?,
        };
        let lists = [&difference.regions, &difference.further_regions, &difference.faint_regions];
        let regions = lists.into_iter().flatten().map(|changed| &changed.area);
        ensure(difference.size.holds_all(regions.chain(difference.moves.iter().map(|block| &block.area))))?;
        ensure(difference.diff_pixels <= difference.total_pixels)?;
        ensure(
            difference.full_picture.iter().all(Picture::is_png) && difference.preview.iter().all(Picture::fits_inline),
        )?;
        Ok(Difference { summary: summary(&difference), ..difference })
    }
}

impl Engine {
    pub(crate) fn diff_pictures(&self, a: &Input, b: &Input, options: &DiffOptions) -> Result<Difference> {
        options.check()?;
        let request = diffing::DiffOptions {
            threshold: options.threshold,
            include_aa: options.include_aa,
            ignore_regions: options.ignore_regions.iter().copied().map(Into::into).collect(),
            align: options.align,
            stretch: options.stretch,
            full_picture: options.full_picture,
            preview: options.preview,
        };
        let mut difference: Difference = self.analyse(Lane::Decoding, |session| {
            let pair @ [a, b] = session.open_pair([a, b])?;
            if options.as_stored {
                for image in pair {
                    session.images().call_take_as_stored(&mut *session.store, image)?;
                }
            }
            session.store.set_hostcall_fuel(MAX_PICTURE_BYTES);
            Ok(session.examining.call_diff_at_length(&mut *session.store, a, b, &request)??.lift()?)
        })?;
        if difference.different && options.is_within_pass_mark(&difference) {
            difference.different = false;
            difference.summary += " That is within the pass mark.";
        }
        Ok(difference)
    }
}
