//! Decoded pixels, eight bits a sample.

use super::{Orientation, luma};
use crate::api::{Region, Size};
use crate::error::{Result, malformed};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raster {
    pub width: usize,
    pub height: usize,
    /// 1 gray, 2 gray and alpha, 3 RGB, 4 RGB and straight alpha.
    pub channels: usize,
    pub data: Vec<u8>,
}

impl Raster {
    pub fn filled(width: usize, height: usize, channels: usize, value: u8) -> Self {
        let len = width.checked_mul(height).and_then(|n| n.checked_mul(channels));
        Self { width, height, channels, data: vec![value; len.expect("capacity overflow")] }
    }

    /// Takes a decoder's output, if its length fits.
    pub fn from_decoder(width: usize, height: usize, channels: usize, data: Vec<u8>) -> Result<Self> {
        if !data.is_empty() && data.len() as u64 == width as u64 * height as u64 * channels as u64 {
            Ok(Self { width, height, channels, data })
        } else {
            Err(malformed("the pixel data does not fit the declared size"))
        }
    }

    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }

    pub fn stride(&self) -> usize {
        self.width * self.channels
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.data[y * self.stride()..][..self.stride()]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [u8] {
        let stride = self.stride();
        &mut self.data[y * stride..][..stride]
    }

    /// Says whether it has no colour, however it is stored.
    pub fn is_gray(&self) -> bool {
        self.channels < 3
            || self.data.chunks_exact(self.channels).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2])
    }

    pub fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    #[inline]
    pub fn rgba(&self, x: usize, y: usize) -> [u8; 4] {
        rgba(&self.data[(y * self.width + x) * self.channels..][..self.channels])
    }

    /// Pillow's `convert("L")`, which ignores alpha.
    pub fn luma(&self) -> Self {
        let mut out = Self::filled(self.width, self.height, 1, 0);
        luma::convert(&self.data, self.channels, &mut out.data);
        out
    }

    pub fn into_luma(self) -> Self {
        if self.channels == 1 { self } else { self.luma() }
    }

    /// Composited on white, without the alpha channel.
    pub fn on_white(mut self) -> Self {
        match self.channels {
            2 => composite::<2>(&mut self.data),
            4 => composite::<4>(&mut self.data),
            _ => return self,
        }
        Self { channels: self.channels - 1, ..self }
    }

    /// Converts it to RGB (3) or RGBA (4).
    pub fn with_channels(self, channels: usize) -> Self {
        if channels == self.channels {
            return self;
        }
        let mut out = Self::filled(self.width, self.height, channels, 0);
        convert_channels(&self.data, self.channels, &mut out.data, channels);
        out
    }

    /// Equal wherever either is visible.
    pub fn looks_the_same(&self, other: &Self) -> bool {
        let same = |(x, y)| {
            let (p, q) = (self.rgba(x, y), other.rgba(x, y));
            p == q || p[3] == 0 && q[3] == 0
        };
        let mut places = (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y)));
        self.size() == other.size() && (self == other || places.all(same))
    }

    pub fn cropped(&self, region: Region) -> Self {
        let [left, top, right, bottom] = region.edges();
        let rows: Vec<_> = (top..bottom).map(|y| &self.row(y)[left * self.channels..right * self.channels]).collect();
        Self { width: right - left, height: bottom - top, channels: self.channels, data: rows.concat() }
    }

    /// Copies in as much of `tile`, which has the same channels, as fits.
    pub fn paste(&mut self, tile: &Self, x: usize, y: usize) {
        if x >= self.width {
            return;
        }
        let (start, len) = (x * self.channels, tile.width.min(self.width - x) * self.channels);
        for row in 0..tile.height.min(self.height.saturating_sub(y)) {
            self.row_mut(y + row)[start..][..len].copy_from_slice(&tile.row(row)[..len]);
        }
    }

    pub fn oriented(self, orientation: Orientation) -> Self {
        match self.channels {
            _ if orientation == Orientation::UPRIGHT => self,
            1 => self.turned::<1>(orientation),
            2 => self.turned::<2>(orientation),
            3 => self.turned::<3>(orientation),
            _ => self.turned::<4>(orientation),
        }
    }

    fn turned<const N: usize>(mut self, orientation: Orientation) -> Self {
        /// Columns exchanged at a time, so that both images stay in the cache.
        const STRIP: usize = 32;
        let (swap, reverse_x, reverse_y) = orientation.steps();
        if let Some(swapped) = swap.then(|| super::transpose::transposed(&self)).flatten() {
            self = swapped;
        } else if swap {
            let mut out = Self::filled(self.height, self.width, N, 0);
            let from = self.data.as_chunks::<N>().0;
            for (strip, rows) in from.chunks(STRIP * self.width).enumerate() {
                for (x, to) in out.data.as_chunks_mut::<N>().0.chunks_exact_mut(self.height).enumerate() {
                    to[strip * STRIP..]
                        .iter_mut()
                        .zip(rows.chunks_exact(self.width))
                        .for_each(|(to, row)| *to = row[x]);
                }
            }
            self = out;
        }
        let pixels = self.data.as_chunks_mut::<N>().0;
        if reverse_y {
            pixels.reverse();
        }
        if reverse_x != reverse_y {
            pixels.chunks_exact_mut(self.width).for_each(<[_]>::reverse);
        }
        self
    }

    /// RGB from ink amounts, with Pillow's arithmetic.
    pub fn cmyk_to_rgb(mut self) -> Self {
        for i in 0..self.width * self.height {
            let [c, m, y, k] = rgba(&self.data[i * 4..][..4]);
            let rgb = [c, m, y].map(|ink| 255 - k - scale(ink, 255 - k));
            self.data[i * 3..][..3].copy_from_slice(&rgb);
        }
        self.data.truncate(self.width * self.height * 3);
        Self { channels: 3, ..self }
    }
}

/// Writes pixels of any channels as RGB (3) or RGBA (4).
pub fn convert_channels(from: &[u8], from_channels: usize, to: &mut [u8], to_channels: usize) {
    let pixels = from.chunks_exact(from_channels).map(rgba);
    if to_channels == 4 {
        to.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = from);
    } else {
        to.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, [r, g, b, _])| *to = [r, g, b]);
    }
}

#[inline]
fn rgba(pixel: &[u8]) -> [u8; 4] {
    match *pixel {
        [v] => [v, v, v, 255],
        [v, a] => [v, v, v, a],
        [r, g, b] => [r, g, b, 255],
        [r, g, b, a] => [r, g, b, a],
        _ => unreachable!("a pixel has one to four channels"),
    }
}

/// `a * b / 255`, rounded.
#[inline]
fn scale(a: u8, b: u8) -> u8 {
    let product = u32::from(a) * u32::from(b) + 128;
    ((product + (product >> 8)) >> 8) as u8
}

fn composite<const N: usize>(data: &mut Vec<u8>) {
    let pixels = data.len() / N;
    for i in 0..pixels {
        let pixel = data.as_chunks::<N>().0[i];
        let alpha = pixel[N - 1];
        let blended = if alpha == 255 { pixel } else { pixel.map(|v| 255 - scale(255 - v, alpha)) };
        data[i * (N - 1)..][..N - 1].copy_from_slice(&blended[..N - 1]);
    }
    data.truncate(pixels * (N - 1));
}

#[cfg(test)]
pub(crate) fn noise(width: usize, height: usize, channels: usize, rng: &mut fastrand::Rng) -> Raster {
    let mut raster = Raster::filled(width, height, channels, 0);
    rng.fill(&mut raster.data);
    raster
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orientation_six_turns_clockwise() {
        let raster = Raster::from_decoder(3, 2, 1, vec![1, 2, 3, 4, 5, 6]).unwrap();
        assert_eq!(raster.oriented(Orientation::from_tag(6)).data, [4, 1, 5, 2, 6, 3]);
    }

    #[test]
    fn orientations_compose() {
        let raster = noise(37, 70, 3, &mut fastrand::Rng::with_seed(1));
        assert!(Orientation::all().all(|turn| raster.luma().oriented(turn) == raster.clone().oriented(turn).luma()));
        for (a, b) in Orientation::all().flat_map(|a| Orientation::all().map(move |b| (a, b))) {
            assert_eq!(raster.clone().oriented(a).oriented(b), raster.clone().oriented(a.then(b)));
        }
    }
}
