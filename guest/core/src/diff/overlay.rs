//! Lays a scaled, cropped, turned or toned copy over its source, and marks what was changed besides.

use super::Mark;
use super::drift::{Drift, NO_DRIFT, drifted, without_drift};
use super::marks::Marks;
use super::toning::{Sample, Toning};
use crate::api::{PairFailure, Size};
use crate::codecs::Want;
use crate::error::{Result, of_input};
use crate::file::Image;
use crate::matching::{self, fingerprint_of};
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point, around, distance_squared};
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::resize::at_most;
use crate::pixels::smooth::softened;
use crate::pixels::tiles;

/// Larger pictures are compared at this size.
const MAX_PIXELS: u64 = 8_000_000;
/// That the toning is fitted to.
const SAMPLES: usize = 20_000;
/// Of the difference between neighbouring pixels: what resampling, sharpening and a third of a pixel's misfit leave.
const PER_SLOPE: f32 = 0.35;
/// The same where letters are drawn anew at another size, and their heights rounded to whole pixels.
const PER_HINTED_SLOPE: f32 = 0.6;
/// As a multiple of the picture's median miss, which is its compression noise.
const PER_NOISE: f32 = 7.0;
/// JPEG keeps colour at half the size and far more coarsely, so a difference in it counts for this much.
const COLOUR: f32 = 0.5;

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

fn planes(picture: &Raster) -> [Raster; 3] {
    let plane = |channel: usize| picture.data.iter().skip(channel).step_by(3).copied().collect();
    [0, 1, 2].map(|channel| Raster { channels: 1, data: plane(channel), ..*picture })
}

/// Of the levels around a pixel.
fn range(plane: &Raster, at: usize) -> u8 {
    let near = around(at, plane.width, plane.height).map(|near| plane.data[near]);
    near.clone().max().unwrap_or(0) - near.min().unwrap_or(0)
}

/// Both pictures in the second's frame, a little blurred.
struct Layers {
    first: [Raster; 3],
    second: [Raster; 3],
    /// 255 where the first picture reaches, and less near its rim.
    reach: Raster,
}

impl Layers {
    fn new([first, second]: &[Raster; 2], back: Homography) -> Self {
        let places = || {
            (0..second.height)
                .flat_map(|y| (0..second.width).map(move |x| back.apply([x as f32 + 0.5, y as f32 + 0.5])))
        };
        let plane = |data: Vec<u8>| softened(&Raster { channels: 1, data, ..*second });
        // Colours that the source never had cannot be foretold from it.
        let second = if first.is_gray() { &second.luma().with_channels(3) } else { second };
        Self {
            first: planes(first).map(|channel| plane(places().map(|at| (channel.sample(at) + 0.5) as u8).collect())),
            second: planes(second).each_ref().map(softened),
            reach: plane(places().map(|at| if first.contains(at) { 255 } else { 0 }).collect()),
        }
    }

    /// None at the rim, which the blur and the resampling leave rough.
    fn sample(&self, at: usize, drift: Drift) -> Option<Sample> {
        const RIM: usize = 3;
        let Raster { width, height, .. } = self.reach;
        let (x, y) = (at % width, at / width);
        let is_inner = x >= RIM && y >= RIM && x + RIM < width && y + RIM < height;
        (is_inner && [at - 1, at + 1, at - width, at + width].iter().all(|&near| self.reach.data[near] == 255)).then(
            || Sample {
                from: self.first.each_ref().map(|plane| drifted(plane, [x, y], drift)),
                to: self.second.each_ref().map(|plane| plane.data[at].into()),
                place: [2.0 * x as f32 / width as f32 - 1.0, 2.0 * y as f32 / height as f32 - 1.0],
            },
        )
    }

    /// The range of the pixels around one, in the picture and the channel where it is largest and both have it.
    fn slope(&self, at: usize) -> f32 {
        self.first.iter().zip(&self.second).map(|(a, b)| range(a, at).min(range(b, at))).max().unwrap_or(0).into()
    }

    /// Of the second picture alone, as the first has drifted from this place.
    fn hinting(&self, at: usize) -> f32 {
        self.second.iter().map(|plane| range(plane, at)).max().map_or(0.0, |range| PER_HINTED_SLOPE * f32::from(range))
    }

    /// 1 for each pixel that differs by more than `least` levels, and by more than copying explains.
    fn changed(&self, least: f32, may_drift: bool) -> Raster {
        let count = self.reach.data.len();
        let samples: Vec<_> =
            (0..count).step_by((count / SAMPLES) | 1).filter_map(|at| self.sample(at, NO_DRIFT)).collect();
        // Lines that have drifted would pass for a change of tone.
        let is_untoned = may_drift && 2 * samples.iter().filter(|sample| sample.is_alike()).count() > samples.len();
        let toning = Toning::fit(if is_untoned { &[] } else { &samples });
        let size = |sample: &Sample| {
            let miss @ [red, green, blue] = toning.miss(sample);
            let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
            miss.iter().map(|miss| COLOUR * (miss - luma).abs()).fold(luma.abs(), f32::max)
        };
        let mut misses: Vec<f32> = samples.iter().map(size).collect();
        misses.sort_by(f32::total_cmp);
        let allowed = least.max(PER_NOISE * misses.get(misses.len() / 2).unwrap_or(&0.0));
        let is_beyond = |at: usize, drift: Drift, leeway: fn(&Self, usize) -> f32| {
            self.sample(at, drift)
                .map(|map| size(&map))
                .is_some_and(|miss| miss > allowed && miss > allowed + leeway(self, at))
        };
        let is_changed = |at| is_beyond(at, NO_DRIFT, |layers, at| PER_SLOPE * layers.slope(at));
        let changed = Raster { data: (0..count).map(|at| is_changed(at).into()).collect(), ..self.reach };
        if may_drift { without_drift(&changed, |at, drift| is_beyond(at, drift, Self::hinting)) } else { changed }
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

/// The means of a band's pieces of this width, as one row.
fn squares(band: &Raster, width: usize) -> Raster {
    let (mut columns, channels) = (vec![0u32; band.stride()], band.channels);
    (0..band.height)
        .for_each(|y| columns.iter_mut().zip(band.row(y)).for_each(|(sum, &level)| *sum += u32::from(level)));
    let means = columns.chunks(width * channels).flat_map(|piece| {
        let count = (piece.len() / channels * band.height) as u32;
        (0..channels)
            .map(move |channel| ((piece[channel..].iter().step_by(channels).sum::<u32>() + count / 2) / count) as u8)
    });
    Raster { width: band.width.div_ceil(width), height: 1, channels, data: means.collect() }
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
    let lumas = pictures.each_ref().map(Raster::luma);
    let map = if exact.is_some() { map } else { tiles::refine_from_coarse(&lumas, map) };
    let layers = Layers::new(&pictures, map.inverse());
    let changed = layers.changed(AFTER_BLUR * 255.0 * threshold as f32, exact.is_some());
    let (mut marks, onto) = (Marks::new(full_b), Affine::stretch(full_b, changed.size()));
    for (x, y) in (0..full_b.height as usize).flat_map(|y| (0..full_b.width as usize).map(move |x| (x, y))) {
        let [column, row] = onto.apply([x as f32 + 0.5, y as f32 + 0.5]).map(|at| at as usize);
        let at = row.min(changed.height - 1) * changed.width + column.min(changed.width - 1);
        // A speck of a pixel or two is noise.
        let is_solid =
            || around(at, changed.width, changed.height).filter(|&near| changed.data[near] == 1).count() >= 4;
        if changed.data[at] == 1 && is_solid() {
            marks.set(x..x + 1, y, Mark::Changed);
        } else if layers.reach.data[at] < 128 {
            marks.set(x..x + 1, y, Mark::Inserted);
        }
    }
    Ok((marks, map.between([lumas[0].size(), full_a], [lumas[1].size(), full_b])))
}
