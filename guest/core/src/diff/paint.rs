//! The diff picture and its preview, as palette PNGs: shades of the faded image, then the marks.

use super::Mark;
use super::marks::{CELL, Marks};
use super::rows::{RowId, Rows};
use super::strip::{self, Strip};
use crate::api::{Picture, Region, Size};
use crate::codecs::encode::{self, MAX_BYTES, MAX_SIDE};
use crate::pixels::lanes::{four, narrow};
use crate::pixels::{Raster, luma};
use wide::{i32x4, u8x16};

/// Palette entries for the faded image, from white. A tenth of 255 needs no more.
pub const SHADES: u8 = 26;
/// Rows shown above and below a change when the preview is cropped.
const CONTEXT: usize = 120;

pub struct Canvas<'a> {
    pub rows: &'a Rows,
    pub background: &'a [RowId],
    pub marks: &'a Marks,
    /// Areas to outline, each with its colour.
    pub boxes: Vec<(Region, Mark)>,
}

fn palette(contrast: u8) -> Vec<u8> {
    let [peach, green, yellow, teal] = [[255, 222, 185], [190, 240, 190], [255, 255, 0], [0, 160, 140]];
    let marks = [peach, green, yellow, teal, [0, 110, 255], [255, 0, 255], [255, 0, 0], [0, 0, 0]];
    (0..SHADES).map(|shade| [255 - shade * contrast; 3]).chain(marks).flatten().collect()
}

/// The part of row `y` of a frame that stands off from `area`. It covers nothing that matters more.
fn outline(row: &mut [u8], y: usize, (area, mark): (Region, Mark), size: Size) {
    const MARGIN: usize = 7;
    const LINE: usize = 2;
    let [left, top, right, bottom] = area.grown(MARGIN, size).edges();
    if (top..bottom).contains(&y) {
        let side = if y < top + LINE || y + LINE >= bottom { right - left } else { LINE.min(right - left) };
        (left..left + side).chain(right - side..right).for_each(|x| row[x] = row[x].max(mark as u8));
    }
}

fn commonest(shades: &[u8]) -> u8 {
    let mut counts = [0u32; SHADES as usize];
    for &shade in shades.iter() {
        counts[usize::from(shade)] += 1;
    }
    (0..SHADES).max_by_key(|&shade| counts[usize::from(shade)]).unwrap_or(0)
}

fn shade(luma: u8) -> u8 {
    ((u16::from(255 - luma) * u16::from(SHADES)) >> 8) as u8
}

/// Gives a shade as it shows on white with this opacity.
fn through(shade: u8, alpha: u8) -> u8 {
    (u16::from(shade) * u16::from(alpha) / 255) as u8
}

/// Writes a row of pixels as shades.
pub fn fade(pixels: &[u8], channels: usize, out: &mut [u8]) {
    match channels {
        1 => out.iter_mut().zip(pixels).for_each(|(to, &gray)| *to = shade(gray)),
        2 => {
            out.iter_mut().zip(pixels.as_chunks().0).for_each(|(to, &[gray, alpha])| *to = through(shade(gray), alpha))
        }
        _ => {
            let mut last: Option<(Strip, [u8; CELL])> = None;
            for (to, run) in out.chunks_mut(CELL).zip(pixels.chunks(CELL * channels)) {
                let current = Strip::of(run, channels);
                // Most strips of a screenshot repeat the one before.
                let repeated = last.filter(|(before, _)| current.unequal(*before) == 0);
                let shades = repeated.map_or_else(|| shades_of(current), |(_, shades)| shades);
                strip::store(shades, to);
                last = Some((current, shades));
            }
        }
    }
}

#[inline(always)]
fn shades_of(strip: Strip) -> [u8; CELL] {
    let [a, b, c, d] = four(|at| ((i32x4::splat(255) - luma::of_four(strip.0[at])) * i32::from(SHADES)) >> 8);
    let mut shades = u8x16::narrow_i16x8(narrow(a, b), narrow(c, d)).to_array();
    for x in strip::columns(strip.translucent(), 0) {
        shades[x] = through(shades[x], strip.0[x / 4].to_array()[x % 4 * 4 + 3]);
    }
    shades
}

impl Canvas<'_> {
    /// Draws rows on request. A later palette entry matters more than an earlier one.
    fn painter(&self, least: Mark) -> impl FnMut(usize, &mut [u8]) {
        let (mut faded, mut current) = (vec![0; self.marks.size.width as usize], None);
        move |y, out| {
            let (id, marks) = (self.background.get(y).copied(), &self.marks.rows[y]);
            if id != std::mem::replace(&mut current, id) {
                match id {
                    Some(id) if self.rows.channels == 1 => faded[..self.rows.width].copy_from_slice(self.rows.get(id)),
                    Some(id) => fade(self.rows.get(id), self.rows.channels, &mut faded[..self.rows.width]),
                    None => faded.fill(0),
                }
            }
            out.copy_from_slice(&faded);
            // An inserted band keeps what stands out from its ground, light or dark, so that it can be recognised.
            let ground = memchr::memchr(Mark::Inserted as u8, marks).map(|_| commonest(&faded));
            for left in (0..marks.len()).step_by(CELL) {
                for x in strip::columns(self.marks.of_any_kind(left, y), left) {
                    let is_detail = marks[x] == Mark::Inserted as u8
                        && ground.is_some_and(|shade| shade.abs_diff(out[x]) > SHADES / 2);
                    if marks[x] >= least as u8 && !is_detail {
                        out[x] = marks[x];
                    }
                }
            }
        }
    }

    pub fn full(&self, is_bare: bool) -> Picture {
        let (size, mut paint) = (self.marks.size, self.painter(if is_bare { Mark::Inserted } else { Mark::Faint }));
        encode::png(size, 1, Some(&palette(1)), |y, row: &mut [u8]| {
            paint(y, row);
            self.boxes.iter().filter(|_| !is_bare).for_each(|&boxed| outline(row, y, boxed, size));
        })
    }

    /// The boxes and then `bands` decide which parts of a long page are shown.
    pub fn preview(&self, bands: &[Region]) -> (Picture, Vec<Region>) {
        let size = self.marks.size;
        let (width, height) = (size.width as usize, size.height as usize);
        let is_long = height > 2 * width && !(self.boxes.is_empty() && bands.is_empty());
        let mut step = if is_long { width } else { width.max(height) }.div_ceil(MAX_SIDE);
        loop {
            let parts = if height <= MAX_SIDE * step {
                vec![size.whole()]
            } else {
                excerpts(size, self.boxes.iter().map(|boxed| &boxed.0).chain(bands), step)
            };
            let small = self.reduced(&parts, step);
            let fill = |y: usize, row: &mut [u8]| row.copy_from_slice(small.row(y));
            let picture = encode::png(small.size(), 1, Some(&palette(4)), fill);
            if picture.bytes.len() <= MAX_BYTES {
                return (picture, parts);
            }
            step += step.div_ceil(2);
        }
    }

    /// Each square of `step` pixels keeps its highest entry, so a one-pixel change survives.
    fn reduced(&self, parts: &[Region], step: usize) -> Raster {
        let width = self.marks.size.width as usize;
        let mut out = Raster { width: width.div_ceil(step), height: 0, channels: 1, data: Vec::new() };
        let (mut paint, mut line, mut highest) = (self.painter(Mark::Faint), vec![0; width], vec![0; width]);
        for part in parts {
            let [_, top, _, bottom] = part.edges();
            let mut piece = Raster::filled(out.width, (bottom - top).div_ceil(step), 1, 0);
            for row in 0..piece.height {
                highest.fill(0);
                for y in (top + row * step..bottom).take(step) {
                    paint(y, &mut line);
                    highest.iter_mut().zip(&line).for_each(|(high, &v)| *high = v.max(*high));
                }
                piece
                    .row_mut(row)
                    .iter_mut()
                    .zip(highest.chunks(step))
                    .for_each(|(to, span)| *to = span.iter().copied().max().unwrap_or(0));
            }
            for (area, mark) in self.boxes.iter().filter_map(|(area, mark)| Some((area.intersection(*part)?, *mark))) {
                let ([left, upper, right, lower], size) = (area.edges(), piece.size());
                let (upper, lower) = ((upper - top) / step, (lower - top).div_ceil(step));
                let area = Region::between(left / step, upper, right.div_ceil(step), lower);
                (0..piece.height).for_each(|y| outline(piece.row_mut(y), y, (area, mark), size));
            }
            if !out.data.is_empty() {
                out.data.resize(out.data.len() + DIVIDER * out.width, Mark::Divider as u8);
            }
            out.data.extend(piece.data);
        }
        Raster { height: out.data.len() / out.width, ..out }
    }
}

/// Rows between the parts of a cropped preview.
const DIVIDER: usize = 4;

/// Full-width strips around the first changes that fit a preview, from the top.
fn excerpts<'a>(size: Size, changes: impl Iterator<Item = &'a Region>, step: usize) -> Vec<Region> {
    let (mut strips, mut room) = (Vec::<Region>::new(), MAX_SIDE);
    for change in changes {
        let mut strip = Region { x: 0, width: size.width, ..change.grown(CONTEXT * step, size) };
        strip.height = strip.height.min((MAX_SIDE * step / 2) as u32);
        let needed = (strip.height as usize).div_ceil(step) + DIVIDER;
        if needed <= room && !strips.iter().any(|shown| shown.intersection(*change) == Some(*change)) {
            room -= needed;
            strips.push(strip);
        }
    }
    strips.sort_by_key(|strip| strip.y);
    strips.dedup_by(|next, kept| kept.intersection(*next).map(|_| *kept = kept.union(*next)).is_some());
    strips
}
