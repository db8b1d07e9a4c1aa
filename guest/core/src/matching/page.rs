//! The writing on a document or a screen, kept finely enough to tell two forms on one template apart.

use super::features;
use crate::api::{Region, Size};
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point, around};
use crate::pixels::lanes::{bytes, covering, for_each_unrolled};
use crate::pixels::resize::{scaled_size, shrink};
use std::io::{Read, Write};
use wide::u8x16;

/// An A4 sheet at 80 dots an inch, where small print is 8 pixels high.
pub const PIXELS: u64 = 620_000;
/// What a fingerprint has room for. A denser page is stored smaller.
const MAX_BYTES: usize = 36_000;
pub const CELL: usize = 24;
/// Stored levels lie this far apart, which gives sixteen.
const LEVEL: u8 = 17;

/// These are what a cell holds, besides 0 for plain ground and for what borders on writing.
pub const WRITTEN: u8 = 1;
/// A photograph, which is blanked to save room.
pub const ERASED: u8 = 2;

pub struct Page {
    pub size: Size,
    /// Deflated: a byte for each cell, then two pixels to a byte.
    pub packed: Vec<u8>,
}

pub struct Writing {
    pub luma: Raster,
    /// This is what each holds.
    pub cells: Raster,
}

/// The commonest shade of a region, which on a page is the paper.
pub struct Ground {
    shade: u8,
    /// This is a share of the region's pixels.
    pub share: f32,
    /// It runs from the region's darkest level to its lightest.
    pub range: u8,
    /// From the ground to the nearer of those two. Ink lies on one side of its paper.
    margin: usize,
}

/// Gives the darkest level of a region and the lightest.
fn extremes(luma: &Raster, region: Region) -> [u8; 2] {
    let [left, top, right, bottom] = region.edges();
    let rows = (top..bottom).map(|y| &luma.row(y)[left..right]);
    let widened = |[low, high]: [u8; 2], level: u8| [low.min(level), high.max(level)];
    if right - left < 16 || top == bottom {
        let [low, high] = rows.flatten().copied().fold([u8::MAX, 0], widened);
        return [low.min(high), high];
    }
    let (mut low, mut high) = (u8x16::splat(u8::MAX), u8x16::ZERO);
    for row in rows {
        for run in covering(row.len(), 16).map(|x| bytes(&row[x..])) {
            (low, high) = (low.min(run), high.max(run));
        }
    }
    [low.reduce_min(), high.reduce_max()]
}

/// Counts the pixels of each level.
fn histogram(luma: &Raster, region: Region) -> [u16; 256] {
    let ([left, top, right, bottom], mut counts) = (region.edges(), [0; 256]);
    for y in top..bottom {
        for_each_unrolled(&luma.row(y)[left..right], |level| counts[usize::from(level)] += 1);
    }
    counts
}

/// Shades within `band` levels count as one.
pub fn ground(luma: &Raster, region: Region, band: usize) -> Ground {
    let [low, high] = extremes(luma, region);
    let range = high - low;
    if usize::from(range) < band {
        return Ground { shade: low.midpoint(high), share: 1.0, range, margin: 0 };
    }
    let counts = histogram(luma, region);
    let counts = &counts[usize::from(low)..=usize::from(high)];
    // The fullest band is kept as its count above its start, so that the last one wins a tie.
    let (mut within, mut fullest) = (counts[..band - 1].iter().sum::<u16>(), 0);
    for (start, (leaving, entering)) in counts.iter().zip(&counts[band - 1..]).enumerate() {
        fullest = fullest.max(usize::from(within + entering) << 8 | start);
        within = within + entering - leaving;
    }
    let (count, start) = ((fullest >> 8) as u16, fullest & 255);
    Ground {
        shade: low + (start + band / 2) as u8,
        share: f32::from(count) / region.area() as f32,
        range,
        margin: start.min(usize::from(range) + 1 - band - start),
    }
}

/// The cells of a grid, row by row.
pub fn cells(size: Size, side: usize) -> impl Iterator<Item = Region> {
    let (width, height) = (size.width as usize, size.height as usize);
    let cell = move |x: usize, y: usize| Region::between(x, y, (x + side).min(width), (y + side).min(height));
    (0..height).step_by(side).flat_map(move |y| (0..width).step_by(side).map(move |x| cell(x, y)))
}

/// Says whether a small picture of it has much even ground, and thin strokes on that.
pub fn may_be_page(working: &Raster) -> bool {
    /// Of the picture. A receipt on a table covers about this much.
    const MIN_GROUND: f32 = 0.2;
    /// Pixels that are darker or lighter than the even ground above and below them. A short line of text has more.
    const MIN_STROKES: usize = 150;
    let (mut even, mut strokes) = (0, 0);
    for cell in cells(working.size(), CELL).filter(|&cell| ground(working, cell, 9).share > 0.5) {
        let [left, top, right, bottom] = cell.edges();
        even += cell.area();
        for y in top.max(4)..bottom.min(working.height.saturating_sub(4)) {
            let [above, middle, below] = [y - 4, y, y + 4].map(|y| &working.row(y)[left..right]);
            let is_stroke = |&x: &usize| above[x].abs_diff(below[x]) <= 4 && middle[x].abs_diff(above[x]) > 24;
            strokes += (0..middle.len()).filter(is_stroke).count();
        }
    }
    even as f32 > MIN_GROUND * working.size().pixels() as f32 && strokes >= MIN_STROKES
}

impl Writing {
    pub fn of(mut luma: Raster) -> Self {
        /// Of a cell. Even dense print leaves this much paper.
        const MIN_GROUND: f32 = 0.35;
        /// Small print is this pale in a photograph.
        const MIN_CONTRAST: u8 = 26;
        /// Between two shades that can be stored. Scanner noise and shading stay within it.
        const BAND: usize = 13;
        let grounds: Vec<_> = cells(luma.size(), CELL).map(|cell| ground(&luma, cell, BAND)).collect();
        let is_written = |&Ground { share, range, margin, .. }: &Ground| {
            u8::from(share > MIN_GROUND && range > MIN_CONTRAST && 8 * margin < usize::from(range))
        };
        let (width, height) = (luma.width.div_ceil(CELL), luma.height.div_ceil(CELL));
        let written: Vec<u8> = grounds.iter().map(is_written).collect();
        let mut kinds = Raster { width, height, channels: 1, data: written.clone() };
        for (at, cell) in cells(luma.size(), CELL).enumerate() {
            let is_plain = grounds[at].range <= LEVEL;
            if is_plain || around(at, width, height).all(|near| written[near] != WRITTEN) {
                let [left, top, right, bottom] = cell.edges();
                let shade = grounds[at].shade;
                (top..bottom).for_each(|y| luma.row_mut(y)[left..right].fill(shade));
                kinds.data[at] = if is_plain { 0 } else { ERASED };
            }
        }
        Self { luma, cells: kinds }
    }

    /// Gives what lies at a place of a frame that shows the whole page.
    pub fn at(&self, place: Point, frame: Size) -> u8 {
        let [x, y] = Affine::stretch(frame, self.luma.size()).apply(place).map(|at| at as usize / CELL);
        self.cells.row(y.min(self.cells.height - 1))[x.min(self.cells.width - 1)]
    }

    fn packed(&self) -> Option<Page> {
        let level = |at: Option<&u8>| at.map_or(0, |&level| level.saturating_add(LEVEL / 2) / LEVEL);
        let pixels = self.luma.data.chunks(2).map(|pair| level(pair.first()) << 4 | level(pair.get(1)));
        let mut deflater = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::new(2));
        deflater.write_all(&self.cells.data.iter().copied().chain(pixels).collect::<Vec<_>>()).ok()?;
        Some(Page { size: self.luma.size(), packed: deflater.finish().ok()? })
    }

    /// Keys that a whole copy shares, and that another form on the same template shares only where it says the same.
    pub fn keys(&self) -> Vec<u64> {
        /// Boxes across the page and down. One holds about a word.
        const GRID: [usize; 2] = [16, 28];
        let side = features::PATCH;
        let (small, mut keys) = (shrink(&self.luma, GRID[0] * side, GRID[1] * side), Vec::new());
        for (place, cell) in
            cells(small.size(), side).enumerate().filter(|&(_, cell)| ground(&small, cell, 256).range > 24)
        {
            let salt = fastrand::Rng::with_seed(place as u64).u64(..);
            keys.extend(features::keys_in_place(&small.cropped(cell)).map(|key| key ^ salt));
        }
        keys
    }
}

impl Page {
    /// Reads a page from the visible luma, at any scale. None if nothing is written on it.
    pub fn new(luma: &Raster) -> Option<(Self, Writing)> {
        let mut factor = (PIXELS as f64 / luma.size().pixels() as f64).sqrt().min(1.0);
        loop {
            let (width, height) = scaled_size(luma, factor);
            let writing = Writing::of(if factor < 1.0 { shrink(luma, width, height) } else { luma.clone() });
            let page = writing.packed().filter(|_| writing.cells.data.contains(&WRITTEN))?;
            if page.packed.len() <= MAX_BYTES {
                return Some((page, writing));
            }
            factor *= 0.92 * (MAX_BYTES as f64 / page.packed.len() as f64).powf(0.6);
        }
    }

    /// Gives None if the bytes are damaged.
    pub fn unpacked(&self) -> Option<Writing> {
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let (mut cells, mut pixels) =
            (Raster::filled(width.div_ceil(CELL), height.div_ceil(CELL), 1, 0), vec![0; (width * height).div_ceil(2)]);
        let mut inflater = flate2::read::DeflateDecoder::new(&self.packed[..]);
        inflater.read_exact(&mut cells.data).and_then(|()| inflater.read_exact(&mut pixels)).ok()?;
        let mut data =
            pixels.iter().map(|pair| [(pair >> 4) * LEVEL, (pair & 15) * LEVEL]).collect::<Vec<_>>().into_flattened();
        data.truncate(width * height);
        Some(Writing { luma: Raster { width, height, channels: 1, data }, cells })
    }
}
