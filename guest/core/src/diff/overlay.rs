//! Lays a scaled, cropped, turned or toned copy over its source, and marks what was changed besides.

use super::Mark;
use super::layers::Layers;
use super::marks::Marks;

use crate::api::{PairFailure, Size};
use crate::codecs::Want;
use crate::error::{Result, of_input};
use crate::file::Image;
use crate::matching::{self, fingerprint_of};
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point, around, distance_squared};
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::resize::at_most;

use crate::pixels::tiles;

/// Larger pictures are compared at this size.
const MAX_PIXELS: u64 = 8_000_000;
/// This says where the first image lies in the second.
pub struct Placed {
    pub map: Homography,
    /// This says whether the first is a document or a screen.
    pub is_rendered: bool,
}

impl Placed {
    /// Gives None unless one is a copy of the other, or has its layout.
    pub fn find(a: &Image, b: &Image) -> Result<Option<Self>, PairFailure> {
        /// Pixels. A narrower image holds no feature of its own.
        const MIN_SIDE: u32 = 48;
        if [a, b].iter().any(|image| image.header.size.width.min(image.header.size.height) < MIN_SIDE) {
            return Ok(None);
        }
        let print =
            |image: &Image| fingerprint_of(image.visible_luma(Want::Reduced { pixels: matching::THOROUGH_PIXELS })?);
        let (first, second) = (print(a).map_err(of_input(0))?, print(b).map_err(of_input(1))?);
        let in_full = |map: Homography| map.between([first.size, a.upright_size()], [second.size, b.upright_size()]);
        Ok(matching::judge(&first, &second)
            .overlay_map()
            .map(|map| Self { map: in_full(map), is_rendered: first.is_rendered() }))
    }

    /// The exact map, if the two are one screen at two pixel densities. Lines are rounded to other heights there,
    /// which leads features a little astray.
    fn by_density(&self, [a, b]: [Size; 2]) -> Option<Homography> {
        /// Of the diagonal.
        const ASTRAY: f32 = 0.02;
        let scale = b.width as f32 / a.width as f32;
        // Densities are 1.25, 1.5, 2, 2.625 and the like.
        let eighths = 8.0 * scale.max(1.0 / scale);
        let is_usual = eighths > 8.5 && (eighths - eighths.round()).abs() < 0.02;
        let (exact, slack) =
            (Affine([scale, 0.0, 0.0, 0.0, scale, 0.0]), ASTRAY * (b.width as f32).hypot(b.height as f32));
        let is_near = |&at: &Point| distance_squared(self.map.apply(at), exact.apply(at)) < slack * slack;
        (self.is_rendered && is_usual && a.whole().corners().iter().all(is_near)).then(|| exact.into())
    }

    /// Says how far right and down it moves an image of this size, if that is all it does. A move too small to tell is
    /// 0.
    pub fn mere_move(&self, size: Size) -> Option<Point> {
        /// Of the diagonal. Features place a picture no more exactly.
        const SLACK: f32 = 0.003;
        let slack = SLACK * (size.width as f32).hypot(size.height as f32);
        let moved = |at: Point| [0, 1].map(|axis| self.map.apply(at)[axis] - at[axis]);
        let middle = moved(size.whole().centre());
        let is_rigid =
            size.whole().corners().iter().all(|&corner| distance_squared(moved(corner), middle) < slack * slack);
        is_rigid.then(|| middle.map(|step| if step.abs() < slack { 0.0 } else { step }))
    }
}

/// Upright, on white, in RGB, and of `MAX_PIXELS` at most.
fn working_picture(image: &Image) -> Result<Raster> {
    /// A larger one is first reduced by a whole factor as it is read, so that it is never held.
    const HELD_UP_TO: u64 = 40_000_000;
    let pixels = image.header.size.pixels();
    if pixels <= HELD_UP_TO {
        return Ok(at_most(image.upright()?.on_white(), MAX_PIXELS).with_channels(3));
    }
    let (mut rows, factor) = (image.stored_rows(Want::Colour)?, (pixels / MAX_PIXELS).isqrt() as usize);
    let mut reduced = Raster::filled(rows.width.div_ceil(factor), rows.height.div_ceil(factor), 3, 0);
    for y in 0..reduced.height {
        let band = rows.next_band(factor)?.on_white();
        reduced.paste(&squares(&band, factor).with_channels(3), 0, y);
    }
    Ok(image.as_asked(at_most(reduced, MAX_PIXELS).oriented(image.orientation())))
}

/// The means of a band's pieces of this width, as one row. The band has under 258 rows.
fn squares(band: &Raster, width: usize) -> Raster {
    let (mut columns, channels) = (vec![0u16; band.stride()], band.channels);
    (0..band.height)
        .for_each(|y| columns.iter_mut().zip(band.row(y)).for_each(|(sum, &level)| *sum += u16::from(level)));
    let mut means = Raster::filled(band.width.div_ceil(width), 1, channels, 0);
    for (piece, pixel) in columns.chunks(width * channels).zip(means.data.chunks_exact_mut(channels)) {
        let (mut sums, mut count) = ([0; 3], 0);
        for column in piece.chunks_exact(channels) {
            let level = |channel: usize| u32::from(column.get(channel).copied().unwrap_or(0));
            (sums, count) = ([sums[0] + level(0), sums[1] + level(1), sums[2] + level(2)], count + band.height as u32);
        }
        pixel.iter_mut().zip(sums).for_each(|(to, sum)| *to = ((sum + count / 2) / count) as u8);
    }
    means
}

/// Marks in an image of this size what was changed, and what the first picture does not reach.
fn marks_of(changed: &Raster, reach: &Raster, size: Size) -> Marks {
    let (mut marks, onto) = (Marks::new(size), Affine::stretch(size, changed.size()));
    let scaled = |at: usize, axis: usize, side: usize| (onto.apply([at as f32 + 0.5; 2])[axis] as usize).min(side - 1);
    let columns: Vec<_> = (0..size.width as usize).map(|x| scaled(x, 0, changed.width)).collect();
    // A speck of a pixel or two is noise.
    let is_solid = |at| around(at, changed.width, changed.height).filter(|&near| changed.data[near] == 1).count() >= 4;
    let mark = |at: usize| match changed.data[at] == 1 && is_solid(at) {
        true => Mark::Changed as u8,
        false => Mark::Inserted as u8 * u8::from(reach.data[at] < 128),
    };
    // Several rows of the image share one of the smaller picture.
    let (mut line, mut drawn) = (Vec::new(), None);
    for (y, row) in marks.rows.iter_mut().enumerate() {
        let start = scaled(y, 1, changed.height) * changed.width;
        if drawn.replace(start) != Some(start) {
            let small: Vec<u8> = (start..start + changed.width).map(mark).collect();
            line.clear();
            if small.iter().any(|&mark| mark != 0) {
                line.extend(columns.iter().map(|&column| small[column]));
            }
        }
        row.clone_from(&line);
    }
    marks
}

/// The marks in the second image, and the map made exact. `threshold` is pixelmatch's.
pub fn compare(images: [&Image; 2], placed: &Placed, threshold: f64) -> Result<(Marks, Homography), PairFailure> {
    /// The blur lowers a thin stroke's contrast to about this share.
    const AFTER_BLUR: f32 = 0.55;
    let open = |side: usize| working_picture(images[side]).map_err(of_input(side as u8));
    let ([full_a, full_b], [a, b]): (_, [Raster; 2]) = (images.map(Image::upright_size), [open(0)?, open(1)?]);
    let exact = placed.by_density([full_a, full_b]);
    let (pictures, map) =
        levelled([&a, &b], exact.unwrap_or(placed.map).between([full_a, a.size()], [full_b, b.size()]));
    let map =
        if exact.is_some() { map } else { tiles::refine_from_coarse(&pictures.each_ref().map(Raster::luma), map) };
    let layers = Layers::new(&pictures, map.inverse());
    let changed = layers.changed(AFTER_BLUR * 255.0 * threshold as f32, exact.is_some());
    let map = map.between([pictures[0].size(), full_a], [pictures[1].size(), full_b]);
    Ok((marks_of(&changed, &layers.reach, full_b), map))
}
