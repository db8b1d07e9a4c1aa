//! The caption, the credit and the author, and how bright the scene was.

use super::capture::{Clues, Key};
use super::named;
use crate::api::metadata::Details;
use crate::text::clean;
use exif::Tag;

/// An agency's caption has two or three sentences. `extract_exif` gives the rest of a longer one.
const MAX_CAPTION: usize = 500;
const MAX_NAME: usize = 200;

const CAPTIONS: &[Key] = &[("XMP-dc", "Description"), ("IPTC", "Caption-Abstract"), ("EXIF", "ImageDescription")];
const CREDITS: &[Key] = &[
    ("XMP-photoshop", "Credit"),
    ("IPTC", "Credit"),
    ("XMP-dc", "Rights"),
    ("IPTC", "CopyrightNotice"),
    ("EXIF", "Copyright"),
];
const AUTHORS: &[Key] = &[("XMP-dc", "Creator"), ("IPTC", "By-line"), ("EXIF", "Artist")];

/// Many cameras fill the description with their maker's name, a folder or a word.
fn is_cameras_own(caption: &str) -> bool {
    let caption = caption.trim().to_lowercase();
    ["digital camera", "digital still camera", "sony dsc"].iter().any(|end| caption.ends_with(end))
        || caption.starts_with("dcim")
        || caption == "default"
}

impl Clues<'_> {
    /// The camera's meter chose these settings, so they tell the scene's brightness (ISO 2720).
    fn exposure_value(self) -> Option<f64> {
        /// This is the bit of the tag `Flash` that says so.
        const FIRED: u32 = 1;
        let number = |tag| self.exif.numbers(tag).first().copied().filter(|&number| number > 0.0);
        let (aperture, seconds, iso) = (number(Tag::FNumber)?, number(Tag::ExposureTime)?, named::iso(self.exif)?);
        let value = (aperture * aperture / seconds * 100.0 / f64::from(iso)).log2();
        (value.is_finite() && self.exif.uint(Tag::Flash).is_none_or(|flash| flash & FIRED == 0)).then_some(value)
    }

    pub fn details(self) -> Details {
        let name = |keys| self.text(keys).map(|(text, _)| clean(text.trim(), MAX_NAME));
        let caption = self.all(CAPTIONS).find(|entry| !is_cameras_own(&entry.value));
        Details {
            caption: caption.map(|entry| clean(entry.value.trim(), MAX_CAPTION)),
            credit: name(CREDITS),
            author: name(AUTHORS),
            exposure_value: self.exposure_value(),
        }
    }
}
