//! An opened file: its format, header and metadata, and its pixels on request.

use crate::api::metadata::Facts;
use crate::api::{Failure, Input, Size};
use crate::codecs::{self, Blocks, Codec, ExtraCodecs, Header, Layout, Want};
use crate::error::{Result, malformed};
use crate::format::Format;
use crate::metadata::exif::ExifData;
use crate::metadata::xmp::Xmp;
use crate::raster::{Orientation, Raster};
use crate::text::clean;
use std::cell::{OnceCell, RefCell};

const DEFAULT_MAX_PIXELS: u64 = 256_000_000;

pub struct Image {
    pub input: Input,
    pub format: Format,
    pub header: Header,
    pub blocks: Blocks,
    codec: &'static dyn Codec,
    exif: OnceCell<ExifData>,
    xmp: OnceCell<Xmp>,
    layout: OnceCell<Layout>,
    decoder_warnings: RefCell<Vec<String>>,
}

/// The format and its codec, from the start of a file.
pub fn identify(bytes: &[u8], extra: ExtraCodecs) -> Result<(Format, &'static dyn Codec)> {
    let format = Format::sniff(bytes)?;
    let codec = codecs::built_in(format).or_else(|| extra(format));
    Ok((format, codec.ok_or_else(|| Failure::NeedsExtended(format.name().into()))?))
}

/// The labels of `input` that contradict its bytes, each with what kind of label it is.
pub fn wrong_labels(input: &Input, format: Format) -> Vec<(&'static str, String)> {
    let extension = input.extension.as_deref().filter(|e| !format.has_extension(e));
    let content_type = input.content_type.as_deref().filter(|t| !format.fits_content_type(t));
    let labels = [("extension", extension), ("content_type", content_type)];
    labels.into_iter().filter_map(|(kind, label)| Some((kind, clean(label?, 60)))).collect()
}

pub fn label_warnings(input: &Input, format: Format) -> Vec<String> {
    let warning = |(kind, label): (&str, String)| {
        // A label is a stranger's text: it is repeated only when it is a plain token.
        let is_token = label.len() <= 24 && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"/+".contains(&b));
        let label = if is_token { format!(" ({label})") } else { String::new() };
        let kind = if kind == "extension" { kind } else { "Content-Type" };
        format!("The bytes are {}, which the {kind}{label} does not match; the bytes were followed.", format.name())
    };
    wrong_labels(input, format).into_iter().map(warning).collect()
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
        let (exif, xmp, layout, decoder_warnings) = Default::default();
        Ok(Self { input, format, header, blocks, codec, exif, xmp, layout, decoder_warnings })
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

    /// What turns the decoded pixels upright.
    pub fn orientation(&self) -> Orientation {
        let tagged =
            || self.exif().uint(exif::Tag::Orientation).or_else(|| self.xmp().get("Orientation")?.parse().ok());
        self.header.orientation.unwrap_or_else(|| Orientation::from_tag(tagged().unwrap_or(1)))
    }

    pub fn upright_size(&self) -> Size {
        self.orientation().size(self.header.size)
    }

    pub fn max_pixels(&self) -> u64 {
        self.input.max_pixels.unwrap_or(DEFAULT_MAX_PIXELS)
    }

    pub fn check_size(&self) -> Result<()> {
        if self.header.size.pixels() > self.max_pixels() {
            Err(Failure::TooManyPixels(self.header.size))
        } else {
            Ok(())
        }
    }

    /// The first frame as Pillow opens it. A codec may give more than `want` asks for.
    pub fn decode(&self, want: Want) -> Result<Raster> {
        self.check_size()?;
        let decoded = match (self.format, &self.input.tiles) {
            (Format::Heif, Some(tiles)) => codecs::heic::decode(self.bytes(), want, tiles),
            _ => self.codec.decode(self.bytes(), want, &mut self.decoder_warnings.borrow_mut()),
        };
        let raster = decoded.map_err(naming(self.format))?;
        if raster.size() != self.header.size && !matches!(want, Want::Reduced { .. }) {
            return Err(naming(self.format)(malformed("its pixels are not of the size that its header declares")));
        }
        Ok(raster)
    }

    pub fn upright(&self) -> Result<Raster> {
        Ok(self.decode(Want::Colour)?.oriented(self.orientation()))
    }

    /// The luma that a viewer sees: upright and on white.
    pub fn visible_luma(&self, want: Want) -> Result<Raster> {
        Ok(self.decode(want)?.on_white().into_luma().oriented(self.orientation()))
    }

    /// For callers that decode the pixels themselves.
    pub fn note_damage(&self) {
        self.decoder_warnings.borrow_mut().push(codecs::DAMAGED.into());
    }

    /// Whether some of the pixels decoded so far may be filler.
    pub fn has_filler(&self) -> bool {
        self.layout().truncated || !self.decoder_warnings.borrow().is_empty()
    }

    /// What a user should know about the file and about any pixels decoded so far.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = label_warnings(&self.input, self.format);
        let layout = self.layout();
        if layout.truncated {
            warnings.push(
                "The file is truncated: it ends before its end marker, and any missing pixels are filler.".into(),
            );
        }
        for part in layout.parts.iter().filter(|part| part.is_trailer).take(4) {
            warnings.push(format!(
                "The image is followed by {} ({} bytes at offset {}).",
                part.name, part.length, part.offset
            ));
        }
        warnings.extend(self.decoder_warnings.borrow().first().cloned());
        warnings
    }

    pub fn facts(&self) -> Facts {
        let (size, upright) = (self.header.size, self.upright_size());
        let mut warnings = self.warnings();
        if self.check_size().is_err() {
            warnings.push(format!(
                "The image is over the limit of {} pixels, so its pixels will not be decoded.",
                self.max_pixels()
            ));
        }
        let is_mpo = self.format == Format::Jpeg && self.header.frames > 1;
        Facts {
            format: if is_mpo { "MPO" } else { self.format.name() }.into(),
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
