//! The table of checks. To add one, write its file and give it a row; hosts learn of it from `list-checks`.

mod ai_metadata;
mod camera_mismatch;
mod compression_mismatch;
mod content_credentials;
mod copy_move;
mod dimension_mismatch;
mod double_compression;
mod doubt;
mod editing_software;
mod embedded_data;
mod finding;
mod foreign_grid;
mod format_mismatch;
mod forwarded;
mod jpeg_compression;
mod jpeg_grid;
mod location;
mod resizing;
mod thumbnail_mismatch;
mod timestamps;
mod truncation;
mod visible_mark;
mod watermark;

pub use editing_software::{editor_in, is_named_in};
pub use timestamps::{ANY_ZONE, SAME_CLOCK, span};

use crate::api::Failure;
use crate::api::examining::{Raster, Role};
use crate::api::inspection::{self, Depth, Finding};
use crate::codecs::Want;
use crate::containers::Format;
use crate::error::{Result, malformed};
use crate::file::Image;
use crate::pixels::resize::{scaled_size, shrink};
use crate::text::clean;
use crate::traces::stealth;

pub const CHECKS: &[Check] = &[
    quick("content_credentials", "Content Credentials", content_credentials::check),
    quick("ai_metadata", "Generator's trace", ai_metadata::check).reading(stealth::wants),
    quick("editing_software", "Editing software", editing_software::check),
    quick("timestamps", "Contradicting dates", timestamps::check),
    quick("location", "Recorded place", location::check),
    quick("thumbnail_mismatch", "Differing thumbnail", thumbnail_mismatch::check)
        .reading(thumbnail_mismatch::wants)
        .unless(is_not_described),
    quick("dimension_mismatch", "Changed size", dimension_mismatch::check).unless(is_not_described),
    quick("camera_mismatch", "Not as its phone saves", camera_mismatch::check).unless(is_not_described),
    quick("forwarded", "Forwarded", forwarded::check),
    quick("jpeg_compression", "JPEG quality", jpeg_compression::check),
    quick("embedded_data", "Further content", embedded_data::check),
    quick("truncation", "Incomplete file", truncation::check),
    quick("format_mismatch", "Mislabelled format", format_mismatch::check),
    full("jpeg_grid", "Earlier JPEG grid", jpeg_grid::check).unless(is_coded_anew),
    full("foreign_grid", "Region with its own JPEG grid", foreign_grid::check).unless(is_coded_anew),
    full("copy_move", "Copied region", copy_move::check),
    full("compression_mismatch", "Region with another compression history", compression_mismatch::check)
        .reading(colour)
        .unless(is_coded_anew),
    full("double_compression", "Saved twice", double_compression::check).reading(colour).unless(is_coded_anew),
    full("resizing", "Enlarged or reduced", resizing::check).unless(is_coded_anew),
    full("watermark", "Generator's watermark", watermark::check).reading(colour),
    full("visible_mark", "Generator's visible mark", visible_mark::check),
];

/// Six JPEG blocks: less holds no region to tell from its surroundings.
const MIN_SIDE: u32 = 48;

const FILLER: &str = "The file is truncated or damaged, and filler pixels are not evidence.";

pub struct Check {
    pub name: &'static str,
    title: &'static str,
    method: Method,
    /// The pixels that it will ask for, so that one decoding can serve all checks.
    wants: fn(&Image) -> Option<Want>,
    /// Why it does not apply, if it does not.
    unless: fn(&Image) -> Option<&'static str>,
}

enum Method {
    /// Has something to say even if the pixels cannot be read.
    Quick(fn(&Image) -> Finding),
    /// Takes time in proportion to the pixels, and is run only on sound ones.
    Full(fn(&Image) -> Result<Finding>),
}

const fn quick(name: &'static str, title: &'static str, run: fn(&Image) -> Finding) -> Check {
    Check { name, title, method: Method::Quick(run), wants: |_| None, unless: |_| None }
}

const fn full(name: &'static str, title: &'static str, run: fn(&Image) -> Result<Finding>) -> Check {
    Check { name, title, method: Method::Full(run), wants: |_| Some(Want::Luma), unless: |_| None }
}

fn colour(_: &Image) -> Option<Want> {
    Some(Want::Colour)
}

fn is_not_described(image: &Image) -> Option<&'static str> {
    match image.format {
        Format::Raw => Some("The metadata describes the sensor's picture, and this is a preview of it."),
        _ => image.is_later_frame().then_some("The metadata describes the file's first frame or page, not this one."),
    }
}

fn is_coded_anew(image: &Image) -> Option<&'static str> {
    match (image.format, image.role) {
        (Format::Raw, _) => Some("A RAW file's preview is scaled and compressed by the camera or the converter."),
        (_, Role::VideoFrame) => Some("Video is scaled and compressed in blocks, which leaves the same traces."),
        _ => None,
    }
}

/// Why the pixels are no evidence, if they are not.
fn obstacle(image: &Image) -> Result<Option<&'static str>> {
    image.luma()?;
    Ok(if image.has_filler() {
        Some(FILLER)
    } else {
        let size = image.header.size;
        (size.width.min(size.height) < MIN_SIDE).then_some("The image is too small for this check.")
    })
}

impl Check {
    const fn reading(self, wants: fn(&Image) -> Option<Want>) -> Self {
        Self { wants, ..self }
    }

    const fn unless(self, unless: fn(&Image) -> Option<&'static str>) -> Self {
        Self { unless, ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let unknown = || Failure::InvalidArgument(format!("There is no check named {:?}.", clean(name, 60)));
        CHECKS.iter().find(|check| check.name == name).ok_or_else(unknown)
    }

    pub fn depth(&self) -> Depth {
        if matches!(self.method, Method::Quick(_)) { Depth::Quick } else { Depth::Full }
    }

    pub fn listing(&self) -> inspection::Check {
        inspection::Check { name: self.name.into(), title: self.title.into(), depth: self.depth() }
    }

    pub fn run(&self, image: &Image) -> Result<Finding> {
        let finding = match self.method {
            _ if let Some(why) = (self.unless)(image) => Finding::not_applicable(why),
            Method::Quick(run) => run(image),
            Method::Full(run) => obstacle(image)?.map_or_else(|| run(image), |why| Ok(Finding::not_applicable(why)))?,
        };
        Ok(finding.named(self.name, self.title))
    }
}

/// Decodes the most that any of these checks will ask for.
pub fn prepare<'a>(image: &Image, checks: impl IntoIterator<Item = &'a Check>) -> Result<()> {
    let most = checks.into_iter().filter_map(|check| (check.wants)(image)).max();
    most.map_or(Ok(()), |want| image.pixels(want).map(drop))
}

/// Gives the picture that another component's checks look at.
pub fn pixels_for_others(image: &Image, max_side: u32) -> Result<Raster> {
    let upright = image.upright()?.on_white();
    if image.has_filler() {
        return Err(malformed(FILLER));
    }
    let factor = f64::from(max_side) / upright.width.max(upright.height) as f64;
    let (width, height) = scaled_size(&upright, factor.min(1.0));
    let reduced = shrink(&upright, width, height).with_channels(3);
    Ok(Raster { size: reduced.size(), rgb: reduced.data })
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Input;
    use crate::codecs::{Codec, Header};
    use crate::containers::Blocks;
    use crate::pixels::{Raster, raster::noise};
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    static DECODINGS: AtomicU32 = AtomicU32::new(0);

    /// Noise with the metadata, and so the thumbnail, of a camera's file.
    struct Counting;

    impl Codec for Counting {
        fn header(&self, _: &[u8]) -> Result<Header> {
            Ok(Header::still(200, 150, "RGB"))
        }

        fn decode(&self, _: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
            DECODINGS.fetch_add(1, SeqCst);
            Ok(noise(200, 150, 3, &mut fastrand::Rng::with_seed(1)))
        }

        fn blocks(&self, _: &[u8]) -> Blocks {
            crate::containers::jpeg::blocks(include_bytes!("../../../../fixtures/photo.jpg"))
        }
    }

    #[test]
    fn all_checks_share_one_decoding() {
        let image = Image::open(Input::new(b"8BPS".into()), |_| Some(&Counting)).unwrap();
        prepare(&image, CHECKS).unwrap();
        assert!(CHECKS.iter().all(|check| check.run(&image).is_ok_and(|finding| finding.check == check.name)));
        assert_eq!(DECODINGS.load(SeqCst), 1);
    }
}
