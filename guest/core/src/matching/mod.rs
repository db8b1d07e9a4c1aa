//! Whether one image is a copy of another.
//!
//! `features` propose a map (`consensus`, `perspective`, `placing`). The thumbnails, laid over each other, test it
//! (`overlap`), and on a document so does the writing (`page`, `wording`).

pub mod consensus;
pub mod features;
pub mod fingerprint;
mod overlap;
mod page;
mod panels;
mod perspective;
mod placing;
mod stored;
mod verdict;
mod wording;

pub use placing::closest_turn;
pub use verdict::{judge, reported};

use crate::api::matching::{self as wit, Comparison, Verdict};
use crate::api::relating::{PortraitOptions, Relation};
use crate::api::{Failure, PairFailure, Region};
use crate::codecs::Want;
use crate::containers::Format;
use crate::containers::jpeg;
use crate::error::{Result, of_input};
use crate::file::{Image, pair_warnings};
use crate::hashing::{self, imagehash};
use crate::pixels::Raster;
use crate::pixels::geometry::Affine;
use crate::pixels::resize::at_most;
use fingerprint::{Fingerprint, Fresh};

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
pub fn fingerprint_of(luma: &Raster) -> Result<Fingerprint> {
    let reduced = at_most(luma.clone(), THOROUGH_PIXELS);
    Fingerprint::from_bytes(
        &Fresh::new(luma.size(), luma.size().whole(), true, |_| Ok(reduced.clone()))?.print.to_bytes(),
    )
}

/// Equal wherever either is visible.
fn same_pixels(a: &Raster, b: &Raster) -> bool {
    let same = |(x, y)| {
        let (p, q) = (a.rgba(x, y), b.rgba(x, y));
        p == q || p[3] == 0 && q[3] == 0
    };
    a.size() == b.size() && (a == b || (0..a.height).flat_map(|y| (0..a.width).map(move |x| (x, y))).all(same))
}

pub fn compare(a: &Image, b: &Image) -> Result<(Comparison, Relation), PairFailure> {
    let study = |image: &Image| {
        let pixels = image.decode(Want::Colour)?;
        let luma = pixels.luma();
        let input = imagehash::phash_input(&luma);
        let visible = if pixels.has_alpha() { pixels.clone().on_white().into_luma() } else { luma };
        let print = fingerprint_of(&visible.oriented(image.orientation()))?;
        Ok((pixels, print, imagehash::phash(&input), hashing::warnings(image, &input)))
    };
    let (pixels_a, print_a, phash_a, warnings_a) = study(a).map_err(of_input(0))?;
    let (pixels_b, print_b, phash_b, warnings_b) = study(b).map_err(of_input(1))?;
    // Filler is no evidence.
    let is_sound = !a.has_filler() && !b.has_filler() && print_a.thumbnail == print_b.thumbnail;
    let relation = match judge(&print_a, &print_b) {
        found if a.bytes() == b.bytes() => found.exact(Verdict::Identical),
        found if is_sound && same_pixels(&pixels_a.oriented(a.orientation()), &pixels_b.oriented(b.orientation())) => {
            found.exact(Verdict::SamePixels)
        }
        found => found,
    }
    .relation();
    let (likeness, warnings) = (relation.likeness.clone(), pair_warnings(warnings_a, warnings_b));
    Ok((Comparison { phash_a, phash_b, size_a: print_a.size, size_b: print_b.size, likeness, warnings }, relation))
}
