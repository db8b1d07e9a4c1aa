//! Decodes AV1 pictures.
#![allow(unsafe_code, reason = "rav1d offers only dav1d's C interface")]

use image_forensics_core::codecs::yuv::Planes;
use image_forensics_core::error::{Result, malformed};
use rav1d::include::dav1d::data::Dav1dData;
use rav1d::include::dav1d::dav1d::{Dav1dContext, Dav1dSettings};
use rav1d::include::dav1d::headers::{DAV1D_PIXEL_LAYOUT_I400, DAV1D_PIXEL_LAYOUT_I420, DAV1D_PIXEL_LAYOUT_I444};
use rav1d::include::dav1d::picture::Dav1dPicture;
use rav1d::src::lib as dav1d;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// rav1d allows no more in 32 bits, and says so on standard error, which a guest does not have.
const MAX_PIXELS: u64 = 8192 * 8192;

fn damaged() -> image_forensics_core::api::Failure {
    malformed("its AV1 data is damaged")
}

/// Decodes the frames of one stream in turn.
pub struct Decoder(Option<Dav1dContext>);

impl Decoder {
    pub fn new(max_pixels: u64) -> Result<Self> {
        let (mut settings, mut context) = (MaybeUninit::<Dav1dSettings>::uninit(), None);
        // SAFETY: every pointer is to a live local, and the settings are written before they are read.
        let is_open = unsafe {
            dav1d::dav1d_default_settings(NonNull::from(&mut settings).cast());
            let frame_size_limit = max_pixels.min(MAX_PIXELS) as u32;
            let mut settings = Dav1dSettings {
                n_threads: 1,
                max_frame_delay: 1,
                all_layers: 0,
                frame_size_limit,
                ..settings.assume_init()
            };
            dav1d::dav1d_open(Some((&mut context).into()), Some((&mut settings).into())).0 == 0
        };
        is_open.then_some(Self(context)).ok_or_else(damaged)
    }

    /// `stream` holds one shown frame, which is copied out only if it `is_wanted`.
    pub fn decode(&mut self, stream: &[u8], is_wanted: bool) -> Result<Option<Planes>> {
        let (mut data, mut picture) = (Dav1dData::default(), Dav1dPicture::default());
        // SAFETY: the context is open, every pointer is to a live local, the buffer is as long as the stream, and the
        // picture is copied before it is released.
        unsafe {
            let buffer = NonNull::new(dav1d::dav1d_data_create(Some((&mut data).into()), stream.len()));
            let is_decoded = buffer.is_some_and(|buffer| {
                buffer.as_ptr().copy_from_nonoverlapping(stream.as_ptr(), stream.len());
                dav1d::dav1d_send_data(self.0, Some((&mut data).into()));
                dav1d::dav1d_get_picture(self.0, Some((&mut picture).into())).0 == 0
            });
            let planes = if is_decoded && is_wanted { copy(&picture) } else { None };
            dav1d::dav1d_picture_unref(Some((&mut picture).into()));
            dav1d::dav1d_data_unref(Some((&mut data).into()));
            is_decoded.then_some(planes).ok_or_else(damaged)
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: the context was opened by `new`, and is closed only here.
        unsafe { dav1d::dav1d_close(Some((&mut self.0).into())) }
    }
}

/// Decodes a stream of one picture.
pub fn decode(stream: &[u8], max_pixels: u64) -> Result<Planes> {
    Decoder::new(max_pixels)?.decode(stream, true)?.ok_or_else(damaged)
}

/// # Safety
/// `picture` was filled by `dav1d_get_picture` and is not yet released.
unsafe fn copy(picture: &Dav1dPicture) -> Option<Planes> {
    let (width, height, layout) = (picture.p.w as usize, picture.p.h as usize, picture.p.layout);
    let subsampled = (layout != DAV1D_PIXEL_LAYOUT_I444, layout == DAV1D_PIXEL_LAYOUT_I420);
    let plane = |index: usize| {
        let Some(start) = picture.data[index].filter(|_| index == 0 || layout != DAV1D_PIXEL_LAYOUT_I400) else {
            return Vec::new();
        };
        let halved = |side: usize, is_half: bool| if index > 0 && is_half { side.div_ceil(2) } else { side };
        let (width, height) = (halved(width, subsampled.0), halved(height, subsampled.1));
        let mut samples = Vec::with_capacity(width * height);
        for y in 0..height {
            // SAFETY: a plane has `height` rows, a stride apart, of `width` samples of one or two bytes.
            unsafe {
                let row = start.as_ptr().byte_offset(y as isize * picture.stride[index.min(1)]);
                match picture.p.bpc {
                    8 => samples
                        .extend(std::slice::from_raw_parts(row.cast::<u8>(), width).iter().map(|&v| u16::from(v))),
                    _ => samples.extend_from_slice(std::slice::from_raw_parts(row.cast::<u16>(), width)),
                }
            }
        }
        samples
    };
    // SAFETY: the picture holds a reference to its sequence header.
    let sequence = unsafe { picture.seq_hdr?.as_ref() };
    let (matrix, full_range) = (sequence.mtrx as u16, sequence.color_range != 0);
    Some(Planes {
        width,
        height,
        depth: picture.p.bpc as u32,
        planes: [0, 1, 2].map(plane),
        subsampled,
        matrix,
        full_range,
    })
}
