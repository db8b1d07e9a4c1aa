//! JPEG 2000, as a JP2 file or a bare codestream.

use hayro_jpeg2000::{ColorSpace, DecodeSettings, DecoderContext, Image};
use image_forensics_core::bytes::contains;
use image_forensics_core::codecs::{Codec, Header, Want, heif, mode_of};
use image_forensics_core::containers::photoshop;
use image_forensics_core::containers::{Blocks, Layout};
use image_forensics_core::error::{Result, malformed, unsupported};
use image_forensics_core::pixels::Raster;

pub struct Jpeg2000;

fn open(bytes: &[u8]) -> Result<Image<'_>> {
    Image::new(bytes, &DecodeSettings::default()).map_err(malformed)
}

fn channels(image: &Image) -> Result<usize> {
    match usize::from(image.color_space().num_channels()) + usize::from(image.has_alpha()) {
        channels @ 1..=4 => Ok(channels),
        channels => Err(unsupported(format_args!("a JPEG 2000 image with {channels} components"))),
    }
}

impl Codec for Jpeg2000 {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let image = open(bytes)?;
        let mode = match channels(&image)? {
            1 if image.original_bit_depth() > 8 => "I;16",
            4 if matches!(image.color_space(), ColorSpace::CMYK) => "CMYK",
            channels => mode_of(channels),
        };
        Ok(Header::still(image.width() as usize, image.height() as usize, mode))
    }

    fn decode(&self, bytes: &[u8], _: Want, _: &mut Vec<String>) -> Result<Raster> {
        let image = open(bytes)?;
        let mut context = DecoderContext::default();
        let data =
            image.decode(&mut context).map_err(malformed)?.data_u8().map_err(|_| malformed("decoding stopped"))?;
        let raster = Raster::from_decoder(image.width() as usize, image.height() as usize, channels(&image)?, data)?;
        Ok(if matches!(image.color_space(), ColorSpace::CMYK) { raster.cmyk_to_rgb() } else { raster })
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let mut blocks = Blocks::default();
        for (id, body) in heif::boxes(bytes)
            .filter(|(kind, _)| kind == b"uuid")
            .filter_map(|(_, content)| content.split_first_chunk::<16>())
        {
            match id {
                b"JpgTiffExif->JP2" | [0x05, 0x37, 0xcd, 0xab, ..] => blocks.exif = Some(body.into()),
                [0xbe, 0x7a, 0xcf, 0xcb, ..] => blocks.xmp.push(body.into()),
                [0x33, 0xc7, 0xa4, 0xd2, ..] => blocks.iptc = photoshop::iptc_records(body).into(),
                _ => {}
            }
        }
        if let Ok(ColorSpace::Icc { profile, .. }) = open(bytes).as_ref().map(Image::color_space) {
            blocks.icc = Some(profile.clone());
        }
        blocks
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        // The end marker cannot occur within coded data.
        let stream = bytes.windows(4).position(|start| start == b"\xff\x4f\xff\x51").map_or(&[][..], |at| &bytes[at..]);
        Layout { truncated: !contains(stream, b"\xff\xd9"), ..Layout::default() }
    }
}
