//! RGB from the colour spaces that video codecs and print formats store.

use crate::pixels::Raster;
use crate::pixels::lanes::{narrow, round};
use wide::{f32x4, i16x8, i32x4, u8x16};

/// A decoded video frame.
#[derive(PartialEq)]
pub struct Planes {
    pub width: usize,
    pub height: usize,
    pub depth: u32,
    /// Y, Cb and Cr without padding; Cb and Cr are empty for monochrome.
    pub planes: [Vec<u16>; 3],
    /// This says whether chroma has half the samples, across and down.
    pub subsampled: (bool, bool),
    /// ITU-T H.273 matrix coefficients.
    pub matrix: u16,
    pub full_range: bool,
}

impl Planes {
    /// Gray for monochrome. Chroma is repeated, as libheif does, unless `smooth` asks for the
    /// bilinear filter of libavif.
    pub fn to_raster(&self, smooth: bool) -> Raster {
        let (max, unit) = (((1 << self.depth) - 1) as f32, (1 << (self.depth - 8)) as f32);
        let (black, luma_gain, chroma_gain) = if self.full_range {
            (0.0, 255.0 / max, 255.0 / max)
        } else {
            (16.0 * unit, 255.0 / 219.0 / unit, 255.0 / 224.0 / unit)
        };
        if self.planes[1].is_empty() {
            let data = self.planes[0].iter().map(|&v| ((f32::from(v) - black) * luma_gain + 0.5) as u8).collect();
            return Raster { width: self.width, height: self.height, channels: 1, data };
        }
        // What Cb and Cr add to red, green and blue.
        let weights = |kr: f32, kb: f32| {
            let (red, blue, kg) = (2.0 * (1.0 - kr), 2.0 * (1.0 - kb), 1.0 - kr - kb);
            [[0.0, red], [-blue * kb / kg, -red * kr / kg], [blue, 0.0]]
        };
        let weights = match self.matrix {
            1 => weights(0.2126, 0.0722),
            4 => weights(0.30, 0.11),
            7 => weights(0.212, 0.087),
            8 => [[-1.0, 1.0], [1.0, 0.0], [-1.0, -1.0]],
            9 | 10 => weights(0.2627, 0.0593),
            _ => weights(0.299, 0.114),
        };
        let padded = self.width.next_multiple_of(4);
        let mut rows: [Vec<f32>; 3] = std::array::from_fn(|_| vec![0.0; padded + 1]);
        let mut packed = vec![0u8; padded * 3 + 4];
        let mut out = Raster::filled(self.width, self.height, 3, 0);
        let interleave = u8x16::from_array([0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0]);
        for y in 0..self.height {
            rows[0].iter_mut().zip(&self.planes[0][y * self.width..][..self.width]).for_each(|(to, &v)| *to = v.into());
            if smooth || !self.subsampled.1 || y % 2 == 0 {
                (1..3).for_each(|plane| self.chroma_row(plane, y, smooth, &mut rows[plane]));
            }
            let [luma, cb, cr] = rows.each_ref().map(|row| row.as_chunks::<4>().0);
            for (i, ((&luma, &cb), &cr)) in luma.iter().zip(cb).zip(cr).enumerate() {
                let level = |v: [f32; 4]| (f32x4::from_array(v) - black) * luma_gain;
                let chroma = |v: [f32; 4]| (f32x4::from_array(v) - 128.0 * unit) * chroma_gain;
                let channel = |[kb, kr]: [f32; 2]| level(luma) + chroma(cb) * kb + chroma(cr) * kr;
                // Matrix 0 stores green, blue and red as they are.
                let [r, g, b] = if self.matrix == 0 {
                    [level(cr), level(luma), level(cb)]
                } else {
                    [channel(weights[0]), channel(weights[1]), channel(weights[2])]
                };
                let blue: i16x8 = narrow(round(b), i32x4::ZERO);
                let bytes = u8x16::narrow_i16x8(narrow(round(r), round(g)), blue).shuffle(interleave);
                packed[i * 12..][..16].copy_from_slice(&bytes.to_array());
            }
            out.row_mut(y).copy_from_slice(&packed[..self.width * 3]);
        }
        out
    }

    fn chroma_row(&self, plane: usize, y: usize, smooth: bool, out: &mut [f32]) {
        let (across, down) = self.subsampled;
        let (width, height) =
            (self.width.div_ceil(1 + usize::from(across)), self.height.div_ceil(1 + usize::from(down)));
        let row = |y: usize| &self.planes[plane][y * width..][..width];
        let beside = |i: usize, count: usize| {
            if i.is_multiple_of(2) { (i / 2).saturating_sub(1) } else { (i / 2 + 1).min(count - 1) }
        };
        let near = row(y >> u8::from(down));
        if !across {
            out.iter_mut().zip(near).for_each(|(to, &v)| *to = v.into());
        } else if !smooth {
            out.as_chunks_mut::<2>().0.iter_mut().zip(near).for_each(|(to, &v)| *to = [v.into(); 2]);
        } else {
            let far = if down { row(beside(y, height)) } else { near };
            let column = |x: usize| 0.75 * f32::from(near[x]) + 0.25 * f32::from(far[x]);
            out[..self.width]
                .iter_mut()
                .enumerate()
                .for_each(|(x, to)| *to = 0.75 * column(x / 2) + 0.25 * column(beside(x, width)));
        }
    }
}

/// sRGB from CIE L*a*b* under D50, with lightness scaled to a byte.
pub fn lab_to_rgb(lightness: u8, a: i8, b: i8) -> [u8; 3] {
    let fy = (f32::from(lightness) / 2.55 + 16.0) / 116.0;
    let cube = |t: f32| if t > 6.0 / 29.0 { t * t * t } else { 0.128_418_55 * (t - 4.0 / 29.0) };
    let (x, y, z) = (0.9642 * cube(fy + f32::from(a) / 500.0), cube(fy), 0.8249 * cube(fy - f32::from(b) / 200.0));
    [[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]].map(|[kx, ky, kz]: [f32; 3]| {
        let linear = kx * x + ky * y + kz * z;
        let encoded = if linear > 0.003_130_8 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear };
        (encoded * 255.0 + 0.5) as u8
    })
}
