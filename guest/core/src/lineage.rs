//! What a file shows of where it comes from, for ranking the copies of one picture.

use crate::api::Region;
use crate::api::inspection::Outcome;
use crate::api::relating::{History, Origin};
use crate::checks::Check;
use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::dct::BLOCK;
use crate::traces::requantisation::Earlier;
use crate::traces::resampling;

/// Pixels a side that are read, from the middle.
const SIDE: usize = 512;

pub fn origin(image: &Image) -> Result<Origin> {
    let (capture, editing) = (image.capture(), Check::named("editing_software")?.run(image)?);
    Ok(Origin {
        has_camera: capture.camera.is_some(),
        taken: capture.taken,
        is_edited: editing.outcome == Outcome::Found,
    })
}

pub fn history(image: &Image) -> Result<History> {
    let whole = image.decode(Want::Colour)?;
    // It starts on the file's own grid.
    let start = |side: usize| side.saturating_sub(SIDE) / 2 / BLOCK * BLOCK;
    let (left, top) = (start(whole.width), start(whole.height));
    let pixels = whole.cropped(Region::between(left, top, whole.width.min(left + SIDE), whole.height.min(top + SIDE)));
    let (luma, is_large) = (pixels.luma(), pixels.width.min(pixels.height) >= resampling::MIN_SIDE);
    let earlier = is_large.then(|| Earlier::in_pixels(&pixels, &luma, image.luma_table())).flatten();
    Ok(History {
        is_gray: whole.is_gray(),
        is_enlarged: is_large && resampling::find(&luma).is_some(),
        earlier_quality: earlier.filter(Earlier::is_certain).map(|earlier| earlier.quality()),
    })
}
