//! Whether one image is a copy of another.
//!
//! `features` propose a map (`consensus`, `perspective`, `placing`). The thumbnails are laid over each other under it
//! (`overlap`), which shows whether the two share enough of their `subject`. Then `kinship` asks whether something
//! differs that is photographed (`things`) or written (`page`, `wording`). Where fingerprints are too coarse for that,
//! it looks at the pictures themselves (`closeup`).

mod blobs;
mod closeup;
pub mod consensus;
pub mod descriptors;
pub mod features;
pub mod fingerprint;
mod kinship;
mod overlap;
mod packed;
mod page;
mod panels;
mod perspective;
mod placing;
mod stored;
mod subject;
mod things;
mod thumbnail_coding;
mod verdict;
mod wording;

pub use packed::pack;
pub use placing::closest_turn;
pub use stored::keys_of;
pub use verdict::{judge, reported};

use crate::api::examining::Role;
use crate::api::matching::{self as wit, Comparison, Verdict};
use crate::api::relating::{PortraitOptions, Relation};
use crate::api::{Failure, PairFailure, Region, Size};
use crate::codecs::Want;
use crate::containers::Format;
use crate::containers::jpeg;
use crate::error::{Result, of_input};
use crate::file::{Image, first_frames_note, pair_warnings};
use crate::hashing::{self, imagehash};
use crate::pixels::Raster;
use crate::pixels::geometry::Affine;
use crate::pixels::resize::at_most;
use fingerprint::{Fingerprint, KeyedFingerprint};
use verdict::judge_closely;

/// More pixels add nothing to a fingerprint.
pub const THOROUGH_PIXELS: u64 = 2 * page::PIXELS;

/// An A4 sheet at 240 dots an inch, which shows the smallest print. Two larger pictures are compared at this size.
const CLOSE_PIXELS: u64 = 5_600_000;

/// Gives the fingerprint with its further keys.
pub fn take_fingerprint(image: &Image, options: PortraitOptions) -> Result<(wit::Fingerprint, Vec<u64>)> {
    let size = image.upright_size();
    let outside = || {
        Failure::InvalidArgument(format!(
            "The region lies outside the image, which is {} x {}.",
            size.width, size.height
        ))
    };
    let frame: Region =
        options.region.map_or(Ok(size.whole()), |region| region.intersection(size.whole()).ok_or_else(outside))?;
    let luma = |pixels: u64| {
        let whole =
            image.visible_luma(Want::Reduced { pixels: pixels.saturating_mul(size.pixels()) / frame.area() })?;
        let part = Affine::stretch(size, whole.size()).bounds(frame, whole.size()).filter(|_| frame != size.whole());
        Ok(part.map(|part| whole.cropped(part)).unwrap_or(whole))
    };
    let KeyedFingerprint { print, further_keys } = KeyedFingerprint::new(size, frame, options.thorough, luma)?;
    let keys = |keys: Vec<u64>| if print.is_flat() { Vec::new() } else { keys };
    let quality = (image.format == Format::Jpeg).then(|| jpeg::tables::quality(image.bytes())).flatten();
    let taken = wit::Fingerprint {
        size,
        picture_pixels: print.picture_pixels(),
        data: print.to_bytes(),
        feature_keys: keys(print.feature_keys()),
        picture_keys: keys(features::whole_picture(&print.thumbnail)),
        jpeg_quality: quality.map(|quality| quality.estimate),
    };
    Ok((taken, keys(further_keys)))
}

/// A thorough one, of the visible luma in full. It is as it would be after storing, so that its verdicts are too.
pub fn fingerprint_of(luma: Raster) -> Result<Fingerprint> {
    thorough_fingerprint(luma.size(), luma)
}

/// `luma` may be a reduction of an image of this size.
fn thorough_fingerprint(size: Size, luma: Raster) -> Result<Fingerprint> {
    let reduced = at_most(luma, THOROUGH_PIXELS);
    Fingerprint::from_bytes(&KeyedFingerprint::new(size, size.whole(), true, |_| Ok(reduced.clone()))?.print.to_bytes())
}

/// Rows that are converted or compared at a time.
const BAND: usize = 64;

/// As stored: Pillow's luma, and the luma on white if it has alpha.
fn lumas(image: &Image) -> Result<(Raster, Option<Raster>)> {
    let mut rows = image.stored_rows(if image.format == Format::Jpeg { Want::Luma } else { Want::Colour })?;
    let blank = || Raster::filled(rows.width, rows.height, 1, 0);
    let (mut plain, mut visible) = (blank(), rows.channels.is_multiple_of(2).then(blank));
    for top in (0..rows.height).step_by(BAND) {
        let band = rows.next_band(BAND)?;
        plain.paste(&band.luma(), 0, top);
        if let Some(visible) = &mut visible {
            visible.paste(&band.on_white().into_luma(), 0, top);
        }
    }
    Ok((plain, visible))
}

/// What a comparison needs of one image.
struct Prepared {
    print: Fingerprint,
    /// Visible and upright, and of `CLOSE_PIXELS` at most.
    luma: Raster,
    phash: String,
    warnings: Vec<String>,
}

fn study(image: &Image) -> Result<Prepared> {
    let (luma, visible) = lumas(image)?;
    let (input, visible) = (imagehash::phash_input(&luma), visible.unwrap_or(luma));
    let luma = at_most(visible, CLOSE_PIXELS).oriented(image.orientation());
    let print = thorough_fingerprint(image.upright_size(), luma.clone())?;
    Ok(Prepared { print, luma, phash: imagehash::phash(&input), warnings: hashing::warnings(image, &input) })
}

fn look_the_same(a: &Image, b: &Image) -> Result<bool> {
    let open = |image| {
        if a.orientation() == b.orientation() { Image::stored_rows(image, Want::Colour) } else { image.upright_rows() }
    };
    let (mut a, mut b) = (open(a)?, open(b)?);
    for _ in (0..a.height.max(b.height)).step_by(BAND) {
        if !a.next_band(BAND)?.looks_the_same(&b.next_band(BAND)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Of two files whose first frames have the same pixels: the verdict, and why if it is a lesser one.
fn across_frames(a: &Image, b: &Image) -> (Verdict, Option<String>) {
    let counts = [a, b].map(|image| 1 + image.further_frames().count());
    let first_unlike = || {
        let mut pairs = a.further_pictures()?.zip(b.further_pictures()?).map(|(a, b)| Ok((a?, b?)));
        pairs.find(|pair| !matches!(pair, Ok((a, b)) if a.1.looks_the_same(&b.1))).transpose()
    };
    let (verdict, but) = match (counts[0] == counts[1]).then(first_unlike) {
        _ if a.role != Role::Whole || b.role != Role::Whole => return (Verdict::SamePixels, None),
        Some(Ok::<_, Failure>(None)) => return (Verdict::SamePixels, None),
        Some(Ok(Some(((number, _), _)))) => (Verdict::Partial, format!("frame {0} (part f{0}) differs", number + 1)),
        Some(Err(_)) => (Verdict::SamePicture, "a later frame cannot be decoded".into()),
        None => (Verdict::Partial, format!("the files have {} and {} frames", counts[0], counts[1])),
    };
    (verdict, Some(format!("The first frames have the same pixels, but {but}.")))
}

pub fn compare(a: &Image, b: &Image) -> Result<(Comparison, Relation), PairFailure> {
    let (first, second) = (study(a).map_err(of_input(0))?, study(b).map_err(of_input(1))?);
    // Filler is no evidence.
    let is_sound = !a.has_filler() && !b.has_filler() && first.print.thumbnail == second.print.thumbnail;
    let (exact, note) = match () {
        () if a.bytes() == b.bytes() && a.frame == b.frame => (Some(Verdict::Identical), None),
        () if is_sound && look_the_same(a, b).map_err(|cause| PairFailure { index: None, cause })? => {
            let (verdict, note) = across_frames(a, b);
            (Some(verdict), note)
        }
        () => (None, first_frames_note(a, b)),
    };
    let judgement = match exact {
        Some(verdict) => judge(&first.print, &second.print).exact(verdict),
        None => judge_closely([&first.print, &second.print], [&first.luma, &second.luma]),
    };
    let (relation, mut warnings) = (judgement.relation(), pair_warnings(first.warnings, second.warnings));
    warnings.extend(note);
    let comparison = Comparison {
        phash_a: first.phash,
        phash_b: second.phash,
        size_a: first.print.size,
        size_b: second.print.size,
        likeness: relation.likeness.clone(),
        warnings,
    };
    Ok((comparison, relation))
}
