//! JPEG XL. The decoder turns the pixels upright itself.

use image_forensics_core::codecs::{Codec, DAMAGED, Frames, Header, Want, mode_of};
use image_forensics_core::containers::{Blocks, Layout};
use image_forensics_core::error::{Result, malformed};
use image_forensics_core::pixels::{Orientation, Raster};
use jxl_oxide::{AuxBoxData, EnumColourEncoding, JxlImage, Render, RenderingIntent};

pub struct JpegXl;

fn open(bytes: &[u8]) -> Result<JxlImage> {
    JxlImage::read_with_defaults(bytes).map_err(malformed)
}

fn open_in_srgb(bytes: &[u8]) -> Result<JxlImage> {
    let mut image = open(bytes)?;
    // Lossy files store no colour space of their own to come back to without colour management.
    if image.image_header().metadata.xyb_encoded && image.original_icc().is_some() {
        let is_gray = image.pixel_format().is_grayscale();
        let srgb = if is_gray { EnumColourEncoding::gray_srgb } else { EnumColourEncoding::srgb };
        image.request_color_encoding(srgb(RenderingIntent::Relative));
    }
    Ok(image)
}

fn raster(image: &JxlImage, render: &Render) -> Raster {
    let is_cmyk = image.pixel_format().has_black();
    let mut stream = if is_cmyk { render.stream_no_alpha() } else { render.stream() };
    let mut raster = Raster::filled(stream.width() as usize, stream.height() as usize, stream.channels() as usize, 0);
    stream.write_to_buffer(&mut raster.data);
    if !is_cmyk {
        return raster;
    }
    for v in &mut raster.data {
        *v = !*v;
    }
    raster.cmyk_to_rgb()
}

fn present<T>(data: AuxBoxData<T>) -> Option<T> {
    data.has_data().then(|| data.unwrap())
}

impl Codec for JpegXl {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let image = open(bytes)?;
        let mode = if image.pixel_format().has_black() { "CMYK" } else { mode_of(image.pixel_format().channels()) };
        let still = Header::still(image.width() as usize, image.height() as usize, mode);
        Ok(Header { frames: image.num_loaded_keyframes() as u32, orientation: Some(Orientation::UPRIGHT), ..still })
    }

    fn decode(&self, bytes: &[u8], _: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let mut image = open_in_srgb(bytes)?;
        let is_whole = image.num_loaded_keyframes() > 0;
        if !is_whole {
            warnings.push(DAMAGED.into());
        }
        let render = if is_whole { image.render_frame(0) } else { image.render_loading_frame() }.map_err(malformed)?;
        Ok(raster(&image, &render))
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, _: u64) -> Result<Frames<'a>> {
        let image = open_in_srgb(bytes)?;
        let numbers = first..image.num_loaded_keyframes();
        Ok(Box::new(numbers.map(move |number| Ok(raster(&image, &image.render_frame(number).map_err(malformed)?)))))
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let Ok(image) = open(bytes) else { return Blocks::default() };
        Blocks {
            exif: image.aux_boxes().first_exif().ok().and_then(present).map(|exif| exif.payload().into()),
            xmp: present(image.aux_boxes().first_xml()).map(Vec::from).into_iter().collect(),
            icc: image.original_icc().map(Vec::from),
            ..Blocks::default()
        }
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        let truncated = open(bytes).is_ok_and(|image| !image.is_loading_done());
        Layout { truncated, ..Layout::default() }
    }
}
