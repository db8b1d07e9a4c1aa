//! Whether one image is a copy of another.
//!
//! `features` propose a map (`consensus`, `perspective`, `placing`). The thumbnails, laid over each other, test it
//! (`overlap`), and on a document so does the writing (`page`, `wording`).

pub mod consensus;
pub mod features;
pub mod fingerprint;
mod overlap;
mod packed;
mod page;
mod panels;
mod perspective;
mod placing;
mod stored;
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
use crate::api::{Failure, PairFailure, Region};
use crate::codecs::Want;
use crate::containers::Format;
use crate::containers::jpeg;
use crate::error::{Result, of_input};
use crate::file::{Image, first_frames_note, pair_warnings};
use crate::hashing::{self, imagehash};
use crate::pixels::Raster;
use crate::pixels::geometry::Affine;
use crate::pixels::resize::at_most;
use fingerprint::{Fingerprint, Fresh};
use verdict::Judgement;

/// More add nothing to a fingerprint.
pub const THOROUGH_PIXELS: u64 = 2 * page::PIXELS;

/// With the further keys.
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
    let Fresh { print, further_keys } = Fresh::new(size, frame, options.thorough, luma)?;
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
    let (size, reduced) = (luma.size(), at_most(luma, THOROUGH_PIXELS));
    Fingerprint::from_bytes(&Fresh::new(size, size.whole(), true, |_| Ok(reduced.clone()))?.print.to_bytes())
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

/// Its fingerprint, its pHash and its warnings.
fn study(image: &Image) -> Result<(Fingerprint, String, Vec<String>)> {
    let (luma, visible) = lumas(image)?;
    let (input, visible) = (imagehash::phash_input(&luma), visible.unwrap_or(luma));
    let print = fingerprint_of(visible.oriented(image.orientation()))?;
    Ok((print, imagehash::phash(&input), hashing::warnings(image, &input)))
}

fn look_the_same(a: &Image, b: &Image) -> Result<bool> {
    let open = |own| {
        if a.orientation() == b.orientation() { Image::stored_rows(own, Want::Colour) } else { own.upright_rows() }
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
    let (print_a, phash_a, warnings_a) = study(a).map_err(of_input(0))?;
    let (print_b, phash_b, warnings_b) = study(b).map_err(of_input(1))?;
    // Filler is no evidence.
    let is_sound = !a.has_filler() && !b.has_filler() && print_a.thumbnail == print_b.thumbnail;
    let (exact, note) = match () {
        () if a.bytes() == b.bytes() && a.frame == b.frame => (Some(Verdict::Identical), None),
        () if is_sound && look_the_same(a, b).map_err(|cause| PairFailure { index: None, cause })? => {
            let (verdict, note) = across_frames(a, b);
            (Some(verdict), note)
        }
        () => (None, first_frames_note(a, b)),
    };
    let relation = exact.into_iter().fold(judge(&print_a, &print_b), Judgement::exact).relation();
    let (likeness, mut warnings) = (relation.likeness.clone(), pair_warnings(warnings_a, warnings_b));
    warnings.extend(note);
    Ok((Comparison { phash_a, phash_b, size_a: print_a.size, size_b: print_b.size, likeness, warnings }, relation))
}
