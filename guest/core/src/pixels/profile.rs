//! From the colours of an ICC profile to sRGB.

use super::Raster;
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

/// A profile that cannot be read, or that is not for such pixels, changes nothing, as in a browser.
pub fn to_srgb(mut pixels: Raster, icc: &[u8]) -> Raster {
    let Ok(profile) = ColorProfile::new_from_slice(icc) else { return pixels };
    let (layout, target) = match (profile.color_space, pixels.channels) {
        (DataColorSpace::Rgb, 3) => (Layout::Rgb, Layout::Rgb),
        (DataColorSpace::Rgb, 4) => (Layout::Rgba, Layout::Rgba),
        (DataColorSpace::Gray, 1) => (Layout::Gray, Layout::Rgb),
        _ => return pixels,
    };
    let options = TransformOptions { allow_use_cicp_transfer: false, ..TransformOptions::default() };
    let Ok(transform) = profile.create_transform_8bit(layout, &ColorProfile::new_srgb(), target, options) else {
        return pixels;
    };
    let is_gray = pixels.channels == 1;
    let mut converted = vec![0; pixels.width * target.channels()];
    for y in 0..pixels.height {
        if transform.transform(pixels.row(y), &mut converted).is_ok() {
            let samples = converted.iter().step_by(if is_gray { 3 } else { 1 });
            pixels.row_mut(y).iter_mut().zip(samples).for_each(|(to, &from)| *to = from);
        }
    }
    pixels
}
