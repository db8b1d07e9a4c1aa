//! An opened file: its format, header and metadata, and its pixels on request.

mod frames;
mod labels;
mod pixels;
mod previews;
mod rows;
mod unopened;

pub use frames::first_frames_note;
pub use labels::{label_warnings, wrong_labels};
pub use rows::Rows;
pub use unopened::{has_all_metadata, read_exif, read_tags};

use crate::api::examining;
use crate::api::metadata::Capture;
use crate::api::metadata::Facts;
use crate::api::{Failure, Input, Region, Size};
use crate::codecs::{self, Codec, ExtraCodecs, Header};
use crate::containers::jpeg::tables::{self, Table};
use crate::containers::{Blocks, Format, Layout, Role, raw};
use crate::error::{Result, malformed};
use crate::metadata::capture::Clues;
use crate::metadata::exif::ExifData;
use crate::metadata::xmp::Xmp;
use crate::metadata::{Entry, Listing};
use crate::pixels::Orientation;
use crate::pixels::geometry::Affine;
use std::cell::{Cell, OnceCell, RefCell};

const DEFAULT_MAX_PIXELS: u64 = 256_000_000;

pub struct Image {
    pub input: Input,
    pub format: Format,
    pub header: Header,
    pub blocks: Blocks,
    pub frame: u32,
    pub role: examining::Role,
    /// This is set by `take-as-stored` in the WIT.
    pub is_as_stored: Cell<bool>,
    /// This is set by `set-orientation` in the WIT.
    pub placed: Option<Orientation>,
    codec: &'static dyn Codec,
    exif: OnceCell<ExifData>,
    xmp: OnceCell<Xmp>,
    layout: OnceCell<Layout>,
    listing: OnceCell<Listing>,
    pub cache: pixels::Cache,
    decoder_warnings: RefCell<Vec<String>>,
}

/// The format and its codec, from the start of a file.
pub fn identify(bytes: &[u8], extra: ExtraCodecs) -> Result<(Format, &'static dyn Codec)> {
    let format = Format::sniff(bytes)?;
    let codec = codecs::built_in(format).or_else(|| extra(format));
    Ok((format, codec.ok_or_else(|| Failure::NeedsExtended(format.name().into()))?))
}

fn naming(format: Format) -> impl Fn(Failure) -> Failure {
    move |failure| match failure {
        Failure::Malformed(cause) => Failure::Malformed(format!("This {} file cannot be read: {cause}", format.name())),
        other => other,
    }
}

impl Image {
    pub fn open(input: Input, extra: ExtraCodecs) -> Result<Self> {
        let (format, codec) = identify(&input.bytes, extra)?;
        let header = codec.header(&input.bytes).map_err(naming(format))?;
        if header.size.pixels() == 0 {
            return Err(naming(format)(malformed("it declares a width or height of zero")));
        }
        let blocks = codec.blocks(&input.bytes);
        Ok(Self::new(input, format, codec, header, blocks))
    }

    fn new(mut input: Input, format: Format, codec: &'static dyn Codec, header: Header, blocks: Blocks) -> Self {
        let (frame, role) = (0, examining::Role::Whole);
        let (is_as_stored, exif, xmp, layout, listing, decoder_warnings) = Default::default();
        let cache = pixels::Cache::default();
        cache.tiles.replace(input.tiles.take().unwrap_or_default());
        Self {
            input,
            format,
            header,
            blocks,
            frame,
            role,
            is_as_stored,
            placed: None,
            codec,
            exif,
            xmp,
            layout,
            listing,
            cache,
            decoder_warnings,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.input.bytes
    }

    pub fn exif(&self) -> &ExifData {
        self.exif.get_or_init(|| ExifData::of(self.format, self.bytes(), &self.blocks))
    }

    pub fn xmp(&self) -> &Xmp {
        self.xmp.get_or_init(|| Xmp::parse(&self.blocks.xmp))
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| self.codec.layout(self.bytes()))
    }

    pub fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| Listing::of(self.format, self.bytes(), &self.blocks, self.exif(), self.xmp()))
    }

    /// Every metadata entry.
    pub fn entries(&self) -> &[Entry] {
        &self.listing().entries
    }

    /// The steps that the luma was quantised with, if the file is a JPEG.
    pub fn luma_table(&self) -> Option<Table> {
        (self.format == Format::Jpeg).then(|| tables::luma_table(self.bytes()))?
    }

    /// Says whether it is of a kind whose compression changes most pixels a little.
    pub fn is_lossy(&self) -> bool {
        let is_lossy_webp = || self.format == Format::WebP && !crate::bytes::contains(self.bytes(), b"VP8L");
        matches!(self.format, Format::Jpeg | Format::Heif | Format::Avif | Format::Raw)
            || self.role == examining::Role::VideoFrame
            || is_lossy_webp()
    }

    pub fn clues(&self) -> Clues<'_> {
        Clues { exif: self.exif(), entries: self.entries() }
    }

    pub fn capture(&self) -> Capture {
        let mut capture = self.clues().capture();
        capture.warnings.extend(self.listing().warnings.iter().cloned());
        capture
    }

    /// Every manifest store is labelled `c2pa`, and a remote one is named in XMP. JPEG XL may compress its boxes.
    pub fn may_have_credentials(&self) -> bool {
        crate::bytes::contains(self.bytes(), b"c2pa")
            || self.xmp().properties.iter().any(|property| property.name == "Provenance")
            || self.format == Format::JpegXl
    }

    /// Gives what turns the decoded pixels upright.
    pub fn orientation(&self) -> Orientation {
        let tagged =
            || self.exif().uint(exif::Tag::Orientation).or_else(|| self.xmp().get("tiff", "Orientation")?.parse().ok());
        self.placed
            .or(self.header.orientation)
            .unwrap_or_else(|| Orientation::from_tag(tagged().filter(|_| !self.is_as_stored.get()).unwrap_or(1)))
    }

    pub fn upright_size(&self) -> Size {
        self.orientation().size(self.header.size)
    }

    /// Maps the pixels as stored to the upright image.
    pub fn to_upright(&self) -> Affine {
        Affine::of_orientation(self.orientation(), self.header.size, self.upright_size())
    }

    pub fn upright_region(&self, stored: Region) -> Option<Region> {
        self.to_upright().bounds(stored, self.upright_size())
    }

    pub fn upright_area(&self, stored: &[Region]) -> impl Iterator<Item = Region> {
        stored.iter().filter_map(|&part| self.upright_region(part))
    }

    pub fn max_pixels(&self) -> u64 {
        self.input.max_pixels.unwrap_or(DEFAULT_MAX_PIXELS)
    }

    pub fn check_size(&self) -> Result<()> {
        let size = self.header.size;
        if size.is_within(self.max_pixels()) { Ok(()) } else { Err(Failure::TooManyPixels(size)) }
    }

    /// Records damage that a caller has met while decoding the pixels itself.
    pub fn note_damage(&self) {
        self.decoder_warnings.borrow_mut().push(codecs::DAMAGED.into());
    }

    /// Says whether some of the pixels decoded so far may be filler.
    pub fn has_filler(&self) -> bool {
        self.layout().truncated || !self.decoder_warnings.borrow().is_empty()
    }

    /// Gives what a user should know about the file and about any pixels decoded so far.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = label_warnings(&self.input, self.format);
        let layout = self.layout();
        if self.format == Format::Raw {
            warnings.push("The picture is the RAW file's largest embedded preview, not its sensor data.".into());
        }
        if layout.truncated {
            warnings.push(
                "The file is truncated: it ends before its end marker, and any missing pixels are filler.".into(),
            );
        }
        for part in layout.parts.iter().filter(|part| matches!(part.role, Role::Trailer | Role::Foreign)).take(4) {
            warnings.push(format!(
                "The image is followed by {} ({} bytes at offset {}).",
                part.name, part.length, part.offset
            ));
        }
        warnings.extend(self.decoder_warnings.borrow().first().cloned());
        warnings
    }

    pub fn format_name(&self) -> &'static str {
        match self.format {
            Format::Jpeg if self.header.frames > 1 => "MPO",
            Format::Raw => raw::kind(self.bytes()).unwrap_or("RAW"),
            other => other.name(),
        }
    }

    pub fn facts(&self) -> Facts {
        let (size, upright) = (self.header.size, self.upright_size());
        let mut warnings = self.warnings();
        if self.check_size().is_err() {
            warnings.push(format!(
                "The image is over the limit of {} pixels, or of {} on a side, so its pixels will not be decoded.",
                self.max_pixels(),
                crate::api::MAX_SIDE
            ));
        }
        Facts {
            format: self.format_name().into(),
            width: size.width,
            height: size.height,
            mode: self.header.mode.into(),
            frames: self.header.frames.max(1),
            mime_type: self.format.mime_type().into(),
            upright_width: upright.width,
            upright_height: upright.height,
            warnings,
        }
    }
}

/// The warnings of two images, each saying which image it is about.
pub fn pair_warnings(a: Vec<String>, b: Vec<String>) -> Vec<String> {
    let about = |which: &'static str| move |warning: String| format!("{which} image: {warning}");
    a.into_iter().map(about("First")).chain(b.into_iter().map(about("Second"))).collect()
}
