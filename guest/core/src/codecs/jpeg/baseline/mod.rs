//! Decodes the JPEGs that cameras write, row by row, with the pixels that libjpeg gives.
//!
//! It exists for its speed in the sandbox, and because it never holds a whole image. It declines any other kind of JPEG,
//! and stops at the first sign of damage. Both are left to the library.

mod entropy;
mod idct;
mod scan;

use super::colour::{Chroma, ROW_SLACK, RUN, Sampling};
use crate::containers::jpeg::segments::Frame;
use crate::pixels::{Raster, lanes, luma};
use scan::Scan;
use wide::{i16x8, u8x16};

/// Before each row of a plane, for its first sample once more.
const MARGIN: usize = 8;

/// The last two rows of units of one component, which is as far as upsampling reaches.
struct Plane {
    samples: Vec<u8>,
    stride: usize,
    /// Of the image's samples.
    width: usize,
    height: usize,
    /// That are kept. It is a power of two.
    rows: usize,
}

impl Plane {
    /// From one sample before its first. Rows and samples beyond the edge repeat the last.
    fn row(&self, y: usize) -> &[u8] {
        &self.samples[(y.min(self.height - 1) & (self.rows - 1)) * self.stride..][MARGIN - 1..self.stride]
    }

    fn repeat_edges(&mut self) {
        for row in self.samples.chunks_exact_mut(self.stride) {
            (row[MARGIN - 1], row[MARGIN + self.width]) = (row[MARGIN], row[MARGIN + self.width - 1]);
        }
    }
}

pub struct Rows<'a> {
    scan: Scan<'a>,
    planes: Vec<Plane>,
    sampling: Sampling,
    pub channels: usize,
    /// The next to hand out, and the rows of units that are decoded.
    y: usize,
    decoded: usize,
    line: Vec<u8>,
}

/// Opens the scan of a gray image, or of one whose chroma has a block in each unit. Gives the first component's blocks
/// in a unit too, across and down.
fn open_scan<'a>(bytes: &'a [u8], frame: &Frame) -> Option<(Scan<'a>, [usize; 2])> {
    let scan = Scan::open(bytes, frame)?;
    let blocks = match &scan.components[..] {
        [gray] => gray.blocks,
        [luma, blue, red] if blue.blocks == [1; 2] && red.blocks == [1; 2] => luma.blocks,
        _ => return None,
    };
    (matches!(blocks, [1 | 2, 1 | 2]) && frame.width > 0 && frame.height > 0).then_some((scan, blocks))
}

impl<'a> Rows<'a> {
    /// Three components are taken for Y, Cb and Cr. Without `colour` they give Pillow's luma.
    pub fn open(bytes: &'a [u8], frame: &Frame, colour: bool) -> Option<Self> {
        let (scan, [across, down]) = open_scan(bytes, frame)?;
        let sampling = Sampling::of(frame.width, across, down)?;
        let plane = |component: &scan::Component| {
            let (stride, rows) =
                (MARGIN + 8 * component.blocks[0] * scan.columns + ROW_SLACK, 16 * component.blocks[1]);
            let width = (frame.width * component.blocks[0]).div_ceil(sampling.across);
            let height = (frame.height * component.blocks[1]).div_ceil(sampling.down);
            Plane { samples: vec![0; stride * rows], stride, width, height, rows }
        };
        let planes: Vec<_> = scan.components.iter().map(plane).collect();
        let channels = if colour { planes.len() } else { 1 };
        let line = vec![0; (frame.width + ROW_SLACK) * channels];
        Some(Self { scan, planes, sampling, channels, y: 0, decoded: 0, line })
    }

    #[inline(never)]
    fn decode_units(&mut self) -> Option<()> {
        let (planes, half) = (&mut self.planes[..], self.decoded % 2);
        self.scan.next_row(planes.len(), |component, [x, y], values| {
            let Plane { samples, stride, rows, .. } = &mut planes[component];
            values.write(&mut samples[(half * *rows / 2 + 8 * y) * *stride + MARGIN + 8 * x..], *stride);
        })?;
        self.planes[1..].iter_mut().for_each(Plane::repeat_edges);
        self.decoded += 1;
        Some(())
    }

    /// Goes on to a later row. The blocks before it are read, as their codes have no fixed length, but not transformed.
    #[inline(never)]
    pub fn skip_to(&mut self, y: usize) -> Option<()> {
        let [near, far] = self.sampling.chroma_rows(y, self.planes[0].height);
        while self.decoded < near.min(far) / 8 {
            self.scan.next_row(0, |_, _, _| {})?;
            self.decoded += 1;
        }
        self.y = y;
        Some(())
    }

    /// Gives None where the data is damaged.
    pub fn next_row(&mut self) -> Option<&[u8]> {
        let (y, Plane { width, height, .. }) = (self.y, &self.planes[0]);
        let (width, [near, far]) = (*width, self.sampling.chroma_rows(y, *height));
        while 8 * self.decoded <= near.max(far) {
            self.decode_units()?;
        }
        self.y += 1;
        let luma = &self.planes[0].row(y)[1..];
        let [_, blue, red] = &self.planes[..] else { return Some(&luma[..width]) };
        let chroma = [blue, red].map(|plane| Chroma { near: plane.row(near), far: plane.row(far) });
        match self.channels {
            1 => self.sampling.luma_row(&luma[..width.next_multiple_of(RUN)], chroma, &mut self.line),
            _ => self.sampling.colour_row(&luma[..width.next_multiple_of(RUN)], chroma, &mut self.line),
        }
        Some(&self.line[..width * self.channels])
    }

    pub fn into_raster(mut self) -> Option<Raster> {
        let (Plane { width, height, .. }, channels) = (&self.planes[0], self.channels);
        let mut raster = Raster { width: *width, height: *height, channels, data: Vec::new() };
        raster.data.reserve_exact(raster.stride().checked_mul(raster.height)?);
        for _ in 0..raster.height {
            raster.data.extend_from_slice(self.next_row()?);
        }
        Some(raster)
    }
}

/// The first component at an eighth of its size, which needs no transform.
pub fn eighth(bytes: &[u8], frame: &Frame) -> Option<Raster> {
    let (mut scan, [_, down]) = open_scan(bytes, frame)?;
    let mut means = Raster::filled(frame.width.div_ceil(8), frame.height.div_ceil(8), 1, 0);
    for top in (0..means.height).step_by(down) {
        scan.next_row(0, |component, [x, y], values| {
            if component == 0 && x < means.width && top + y < means.height {
                means.row_mut(top + y)[x] = values.mean();
            }
        })?;
    }
    Some(means)
}

/// The first component with each side divided `by` 1, 2 or 4. Each sample is the mean of those that it stands for.
pub fn reduced(bytes: &[u8], frame: &Frame, by: usize) -> Option<Raster> {
    let (mut scan, [across, down]) = open_scan(bytes, frame)?;
    let mut out = Raster::filled(frame.width.div_ceil(by), frame.height.div_ceil(by), 1, 0);
    // It can be halved twice in whole vectors.
    let width = (8 * across * scan.columns).next_multiple_of(64);
    let mut band = Raster::filled(width, 8 * down, 1, 0);
    for top in (0..out.height).step_by(band.height / by) {
        scan.next_row(1, |component, [x, y], values| {
            if component == 0 {
                values.write(&mut band.data[8 * (y * width + x)..], width);
            }
        })?;
        match by {
            1 => out.paste(&band, 0, top),
            2 => out.paste(&halved(&band), 0, top),
            _ => out.paste(&halved(&halved(&band)), 0, top),
        }
    }
    Some(out)
}

/// Gives the mean of each four pixels of a gray raster whose height is even, and whose width is a multiple of 32.
fn halved(band: &Raster) -> Raster {
    let mut out = Raster::filled(band.width / 2, band.height / 2, 1, 0);
    let pairs = |run: &[u8]| {
        let (even, odd) = luma::split(lanes::bytes(run));
        even + odd
    };
    for y in 0..out.height {
        let runs = band.row(2 * y).as_chunks::<32>().0.iter().zip(band.row(2 * y + 1).as_chunks::<32>().0);
        for (to, (upper, lower)) in out.row_mut(y).as_chunks_mut().0.iter_mut().zip(runs) {
            let means = |at: usize| (pairs(&upper[at..]) + pairs(&lower[at..]) + i16x8::splat(2)) >> 2u32;
            *to = u8x16::narrow_i16x8(means(0), means(16)).to_array();
        }
    }
    out
}

/// Says whether every block could have come from 8-bit samples. Beyond that an inverse DCT in 16 bits overflows, and
/// decoders differ. It gives None for a file that is left to the library.
pub fn is_within_range(bytes: &[u8], frame: &Frame) -> Option<bool> {
    /// Samples give a magnitude of at most 1,024, and rounding to the coarsest steps adds as much again.
    const MAX_MAGNITUDE: f64 = 2048.0;
    let (mut scan, [_, down]) = open_scan(bytes, frame)?;
    let mut is_within = true;
    for _ in 0..frame.height.div_ceil(8 * down) {
        scan.next_row(frame.components.len(), |_, _, values| is_within &= values.magnitude() <= MAX_MAGNITUDE)?;
    }
    Some(is_within)
}
