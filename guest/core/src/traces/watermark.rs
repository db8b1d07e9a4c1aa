//! Reads the invisible watermark that the reference programs of Stable Diffusion and FLUX embed.
//!
//! The mark lies in the blue difference, summed over 2 x 2 pixels and halved. In each 4 x 4 block of those values, the
//! largest but the first is moved into the lower or the upper half of a step of 36. Block after block repeats the
//! payload's bits. Most votes are wrong in a bright or busy picture, so the mean vote for each bit is correlated with
//! the known payloads instead of being read.

use crate::api::Size;
use crate::pixels::lanes::{four, pair};
use crate::pixels::resize::{Filter, resize};
use crate::pixels::{Correlation, Raster, luma};
use wide::{i16x8, i32x4};

const PAYLOADS: [(&str, &[u8]); 4] = [
    ("Stable Diffusion 1", b"StableDiffusionV1"),
    ("Stable Diffusion 2", b"SDV2"),
    ("Stable Diffusion XL", &[0xb3, 0xec, 0x90, 0x7b, 0xb1, 0x9e]),
    ("FLUX", &[0x2a, 0xfe, 0x87, 0x9c, 0xf5, 0x2e]),
];

/// The sizes that these generators are usually run at, lying down.
const USUAL_SIZES: [[usize; 2]; 11] = [
    [512, 512],
    [768, 768],
    [1024, 1024],
    [768, 512],
    [1024, 768],
    [1152, 896],
    [1216, 832],
    [1344, 768],
    [1360, 768],
    [1536, 640],
    [1536, 1024],
];

/// Student's t. With the shortest payload, chance passes it in under one picture of 100,000 over all attempts.
const MIN_T: f32 = 7.5;
/// The embedder refuses smaller pictures.
pub const MIN_PIXELS: u64 = 256 * 256;
/// This is over six times what the generators draw.
pub const MAX_PIXELS: u64 = 2560 * 2560;

pub struct Mark {
    pub generator: &'static str,
    pub correlation: f32,
    pub t: f32,
    /// It was read at this size.
    pub size: Size,
}

/// Programs hand the embedder red and blue in either order.
fn blue_difference(pixels: &Raster, is_swapped: bool) -> Raster {
    // These are 0.299, 0.114, 0.587 and 0.492 in 14 bits, as the embedder's OpenCV has them.
    let (outer, blue) = if is_swapped { (pair(1868, 4899), pair(1, 0)) } else { (pair(4899, 1868), pair(0, 1)) };
    let (mut plane, half) = (Raster::filled(pixels.width, pixels.height, 1, 0), i32x4::splat(1 << 13));
    luma::reduce(&pixels.data, pixels.channels, &mut plane.data, |colours| {
        let (red_blue, green) = luma::split(colours);
        let luma = (red_blue.dot(outer) + green.dot(pair(9617, 0)) + half) >> 14u32;
        (((red_blue.dot(blue) - luma) * i32x4::splat(8061) + half) >> 14u32) + i32x4::splat(128)
    });
    plane
}

fn votes(plane: &Raster) -> Vec<bool> {
    /// Doubled, as the sums are not halved here.
    const STEP: i16 = 72;
    const EVEN: u64 = 0x00ff_00ff_00ff_00ff;
    let pairs = |x: usize, y: usize| {
        let word = u64::from_le_bytes(*plane.row(y)[x..].first_chunk().expect("blocks are whole"));
        (word & EVEN) + (word >> 8 & EVEN)
    };
    let vote = |left: usize, top: usize| {
        // Each word holds the sums of the four squares in two rows. The very first does not count.
        let [a, b, c, d] = four(|row| pairs(left, top + 2 * row) + pairs(left, top + 2 * row + 1));
        let [upper, lower]: [i16x8; 2] = bytemuck::cast([a & !0xffff, b, c, d]);
        upper.max(lower).reduce_max() % STEP > STEP / 2
    };
    (0..plane.height / 8).flat_map(|row| (0..plane.width / 8).map(move |column| vote(8 * column, 8 * row))).collect()
}

/// Less the mean of its place in a byte. All payloads of letters share their high bits, which must not count.
fn centred(bits: Vec<f32>) -> impl Iterator<Item = f32> {
    let mean = |place: usize| bits.iter().skip(place).step_by(8).sum::<f32>() * 8.0 / bits.len() as f32;
    let means: [f32; 8] = std::array::from_fn(mean);
    bits.into_iter().enumerate().map(move |(bit, value)| value - means[bit % 8])
}

fn read(plane: &Raster) -> [Mark; PAYLOADS.len()] {
    let votes = votes(plane);
    PAYLOADS.map(|(generator, payload)| {
        let bits = 8 * payload.len();
        let voted = |bit: usize| {
            let ballots = votes.iter().skip(bit).step_by(bits);
            ballots.clone().filter(|&&vote| vote).count() as f32 / ballots.count().max(1) as f32
        };
        let expected = |bit: usize| f32::from(payload[bit / 8] >> (7 - bit % 8) & 1);
        let mut correlation = Correlation::default();
        let pairs = centred((0..bits).map(voted).collect()).zip(centred((0..bits).map(expected).collect()));
        pairs.for_each(|(voted, expected)| correlation.add(voted, expected));
        let correlation = correlation.coefficient().min(0.9999);
        // The eight means and the slope each take a degree of freedom.
        let t = correlation * ((bits - 9) as f32 / (1.0 - correlation * correlation)).sqrt();
        Mark { generator, correlation, t, size: plane.size() }
    })
}

/// The usual sizes that the picture may have been resized from: those of its shape, but for a rounded pixel.
fn earlier_sizes(Raster { width, height, .. }: &Raster) -> impl Iterator<Item = [usize; 2]> {
    let both_ways = USUAL_SIZES
        .into_iter()
        .flat_map(|[long, short]| [Some([long, short]), (long != short).then_some([short, long])]);
    both_ways.flatten().filter(move |&[w, h]| w != *width && (w * height).abs_diff(h * width) <= w.max(h))
}

/// `pixels` must be in colour.
pub fn find(pixels: &Raster) -> Option<Mark> {
    let mut marks = Vec::new();
    for plane in [false, true].map(|is_swapped| blue_difference(pixels, is_swapped)) {
        marks.extend(read(&plane));
        marks.extend(
            earlier_sizes(pixels).flat_map(|[width, height]| read(&resize(&plane, width, height, Filter::Lanczos))),
        );
    }
    marks.into_iter().filter(|mark| mark.t > MIN_T).max_by(|a, b| a.t.total_cmp(&b.t))
}
