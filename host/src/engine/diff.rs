//! What changed between two images, pixel by pixel.

use super::error::{Error, Result};
use super::sandbox::Lane;
use super::sandbox::api::{diffing as api, examining};
use super::sandbox::lift::{Lift, ensure, lift_enum, lift_record};
use super::text::{count, listed};
use super::{Engine, input::Input};
use crate::{Picture, Region, Size, Transform};
use serde::{Deserialize, Serialize};

/// The largest diff picture that the sandbox may hand back.
const MAX_PICTURE_BYTES: usize = 512 << 20;
/// pixelmatch's.
pub const DEFAULT_THRESHOLD: f64 = 0.1;

/// Start from `DiffOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffOptions {
    /// 0 to 1, as in pixelmatch. Smaller is more sensitive.
    pub threshold: f64,
    /// Count pixels that look like anti-aliasing too.
    pub include_aa: bool,
    /// Areas of the second image to leave out. At most 1000.
    pub ignore_regions: Vec<Region>,
    /// Allow for what merely moved.
    pub align: bool,
    /// Stretch unequal images to the smaller width and height instead of counting the extra area.
    pub stretch: bool,
    /// Take the files as sharp and pngjs load them: without the rotation tag, and a JPEG converted to sRGB.
    pub as_stored: bool,
    /// With no more differing pixels than this, `different` is false.
    pub max_diff_pixels: Option<u64>,
    /// The same as a percentage. If both are given, both must hold.
    pub max_percent_diff: Option<f64>,
    /// Make the full-size picture.
    pub full_picture: bool,
    /// Make the preview.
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

    fn is_within_pass_mark(&self, found: &Difference) -> bool {
        let pixels = found.diff_pixels + found.alpha_pixels;
        (self.max_diff_pixels.is_some() || self.max_percent_diff.is_some())
            && found.frame_counts.is_none()
            && self.max_diff_pixels.is_none_or(|most| pixels <= most)
            && self.max_percent_diff.is_none_or(|most| 100.0 * pixels as f64 <= most * found.total_pixels as f64)
    }
}

/// A block whose content lay elsewhere in the first image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Move {
    /// In the second image.
    #[serde(flatten)]
    pub area: Region,
    /// How far it went to the right.
    pub dx: i32,
    /// How far down.
    pub dy: i32,
}

impl Move {
    /// "24 px right and 3 px up".
    pub(crate) fn in_words(&self) -> String {
        let way = |by: i32, names: [&str; 2]| format!("{} px {}", by.unsigned_abs(), names[usize::from(by > 0)]);
        let ways = [(self.dx, ["left", "right"]), (self.dy, ["up", "down"])];
        listed(&ways.into_iter().filter(|own| own.0 != 0).map(|(by, names)| way(by, names)).collect::<Vec<_>>())
    }
}

/// A cluster of changed pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChangedRegion {
    /// In the second image.
    #[serde(flatten)]
    pub area: Region,
    /// How many in it changed.
    pub pixels: u64,
}

/// Which image has a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShiftKind {
    /// Only the second.
    Inserted,
    /// Only the first.
    Removed,
}

/// A band of rows that only one image has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shift {
    /// Which one.
    pub kind: ShiftKind,
    /// Where the band starts, or would start, in the second image.
    pub y: u32,
    /// The same in the first.
    pub y_a: u32,
    /// Rows.
    pub height: u32,
}

/// How far the second image's content lies from the first's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Offset {
    /// To the right.
    pub x: i32,
    /// Down.
    pub y: i32,
}

/// What changed, and where.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Difference {
    /// The change in words.
    pub summary: String,
    /// Whether there is any, beyond the pass mark.
    pub different: bool,
    /// pixelmatch 6's count without alignment, plus the pixels that only one image has.
    pub diff_pixels: u64,
    /// The pixels that at least one image has.
    pub total_pixels: u64,
    /// To four decimals.
    pub percent_diff: f64,
    /// Pixels that look alike on white but differ in opacity.
    pub alpha_pixels: u64,
    /// Pixels that changed by less than the threshold, without alignment.
    pub faint_pixels: u64,
    /// The five largest clusters of those, without what merely moved or what compression causes.
    pub faint_regions: Vec<ChangedRegion>,
    /// Of the first image, upright.
    pub size_a: Size,
    /// Of the second image, upright.
    pub size_b: Size,
    /// What differs once what moved is allowed for, most pixels first. At most 50.
    pub regions: Vec<ChangedRegion>,
    /// Before the list was cut.
    pub region_count: u32,
    /// From the top. At most 50.
    pub shifts: Vec<Shift>,
    /// Before the list was cut.
    pub shift_count: u32,
    /// Blocks that moved, such as a column. At most 24.
    pub moves: Vec<Move>,
    /// A small move of the whole image.
    pub offset: Option<Offset>,
    /// If the second image is a scaled, cropped, turned or toned copy. `regions` are then what differs with one laid
    /// over the other.
    pub transform: Option<Transform>,
    /// If the first frames are alike and a later pair is not: that frame of the second file. All else describes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// If the first frames are alike, and the files have unequal numbers of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_counts: Option<Vec<u32>>,
    /// The parts of a long page that the preview shows.
    pub picture_shows: Vec<Region>,
    /// The area that was compared.
    #[serde(skip)]
    pub size: Size,
    /// A PNG, if it was asked for.
    #[serde(skip)]
    pub full_picture: Option<Picture>,
    /// The same, small enough for an MCP client, if it was asked for.
    #[serde(skip)]
    pub preview: Option<Picture>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

lift_enum!(api::ShiftKind => ShiftKind { Inserted, Removed });
lift_record!(api::ChangedRegion => ChangedRegion { area, pixels });
lift_record!(api::Shift => Shift { kind, y, y_a, height });
lift_record!(examining::Move => Move { area, dx, dy });
lift_record!(api::Offset => Offset { x, y });

impl Lift<Difference> for examining::Changes {
    fn lift(self) -> Result<Difference> {
        let Self { difference: own, transform, homography, moves, faint_pixels, faint_regions, frame, frame_counts } =
            self;
        let found = Difference {
            summary: String::new(),
            different: own.diff_pixels > 0 || own.alpha_pixels > 0 || frame_counts.is_some(),
            diff_pixels: own.diff_pixels,
            total_pixels: own.total_pixels,
            percent_diff: (1e6 * own.diff_pixels as f64 / own.total_pixels.max(1) as f64).round() / 1e4,
            alpha_pixels: own.alpha_pixels,
            faint_pixels,
            faint_regions: faint_regions.lift()?,
            moves: moves.lift()?,
            size_a: own.size_a.lift()?,
            size_b: own.size_b.lift()?,
            regions: own.regions.lift()?,
            region_count: own.region_count,
            shifts: own.shifts.lift()?,
            shift_count: own.shift_count,
            offset: own.offset.lift()?,
            transform: transform.map(|transform| (transform, homography)).lift()?,
            part: frame.map(|number| format!("f{}", u64::from(number) + 1)),
            frame_counts: frame_counts.map(|(a, b)| vec![a, b]),
            picture_shows: own.preview_regions.lift()?,
            size: own.size.lift()?,
            full_picture: own.full_picture.lift()?,
            preview: own.preview.lift()?,
            warnings: own.warnings.lift()?,
        };
        let regions = found.regions.iter().chain(&found.faint_regions).map(|own| &own.area);
        ensure(regions.chain(found.moves.iter().map(|own| &own.area)).all(|own| found.size.holds(own)))?;
        ensure(found.diff_pixels <= found.total_pixels)?;
        ensure(found.full_picture.iter().all(Picture::is_png) && found.preview.iter().all(Picture::fits_inline))?;
        Ok(Difference { summary: summary(&found), ..found })
    }
}

fn what_moved(found: &Difference) -> Option<String> {
    if let Some(transform) = &found.transform {
        let how = Some(transform.in_words().join(", ")).filter(|how| !how.is_empty()).map(|how| format!(" ({how})"));
        return Some(format!(
            "The second image was laid over the first{}, allowing for tone and compression.",
            how.unwrap_or_default()
        ));
    }
    match (found.offset, &found.shifts[..]) {
        (Some(offset), _) => Some(format!("The whole image moved {} px right and {} px down.", offset.x, offset.y)),
        (None, []) => None,
        (None, [shift]) => {
            let (what, way) = if shift.kind == ShiftKind::Inserted { ("inserted", "down") } else { ("removed", "up") };
            Some(format!("{} {what} at y = {} moved what follows {way}.", count(shift.height, "row"), shift.y))
        }
        (None, _) => Some(format!("{} bands of rows were inserted or removed.", found.shift_count)),
    }
}

fn blocks_moved(moves: &[Move]) -> Option<String> {
    let largest = moves.iter().max_by_key(|own| u64::from(own.area.width) * u64::from(own.area.height))?;
    Some(match moves.len() {
        1 => format!("A block moved {}: it is now {}.", largest.in_words(), largest.area),
        all => format!("{all} blocks moved; the largest went {} and is now {}.", largest.in_words(), largest.area),
    })
}

fn faint_change(found: &Difference) -> Option<String> {
    let is_all_there_is = found.diff_pixels == 0 && found.faint_pixels > 0;
    match found.faint_regions.first() {
        Some(largest) => Some(format!("There is a faint change, under the threshold: {}.", largest.area)),
        None => is_all_there_is.then(|| format!("{} changed by less.", count(found.faint_pixels, "pixel"))),
    }
}

fn what_changed(found: &Difference, is_aligned: bool) -> String {
    match found.regions.first() {
        Some(largest) => {
            let lead = if is_aligned { "Apart from that, " } else { "" };
            let which = if found.region_count > 1 { "; the largest is" } else { ":" };
            format!("{lead}{} changed{which} {}.", count(found.region_count, "region"), largest.area)
        }
        None if found.transform.is_some() => "Nothing else differs where both reach.".into(),
        None if is_aligned && found.faint_regions.is_empty() => "Nothing else differs.".into(),
        None if is_aligned => "Nothing else differs by more than the threshold.".into(),
        None if found.frame_counts.is_some() => {
            "In those that both have, no pixel differs by more than the threshold.".into()
        }
        None => "No pixel differs by more than the threshold.".into(),
    }
}

fn summary(found: &Difference) -> String {
    let resized =
        (found.size_a != found.size_b).then(|| format!("The size changed from {} to {}.", found.size_a, found.size_b));
    let (moved, blocks, faint) = (what_moved(found), blocks_moved(&found.moves), faint_change(found));
    let changed = what_changed(found, moved.is_some() || blocks.is_some());
    let opacity =
        (found.alpha_pixels > 0).then(|| format!("Opacity alone differs in {}.", count(found.alpha_pixels, "pixel")));
    let counts = found.frame_counts.as_ref().map(|own| format!("The files have {} and {} frames.", own[0], own[1]));
    let frame = found.part.as_ref().map(|part| format!("The first frames are alike, and this describes part {part}."));
    [counts, frame, resized, moved, blocks, Some(changed), opacity, faint]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

impl Engine {
    /// What changed from `a` to `b`, and where.
    pub fn diff(&self, a: &Input, b: &Input, options: &DiffOptions) -> Result<Difference> {
        options.check()?;
        let request = api::DiffOptions {
            threshold: options.threshold,
            include_aa: options.include_aa,
            ignore_regions: options.ignore_regions.iter().copied().map(Into::into).collect(),
            align: options.align,
            stretch: options.stretch,
            full_picture: options.full_picture,
            preview: options.preview,
        };
        let mut found: Difference = self.analyse(Lane::Decoding, |session| {
            let pair @ [a, b] = session.open_pair([a, b])?;
            for image in pair.into_iter().filter(|_| options.as_stored) {
                session.images().call_take_as_stored(&mut *session.store, image)?;
            }
            session.store.set_hostcall_fuel(MAX_PICTURE_BYTES);
            Ok(session.examining().call_diff(&mut *session.store, a, b, &request)??.lift()?)
        })?;
        if found.different && options.is_within_pass_mark(&found) {
            found.different = false;
            found.summary += " That is within the pass mark.";
        }
        Ok(found)
    }
}
