//! The compact record of an image that matching works from.

use super::features::{self, Feature, LEVEL_STEP};
use super::page::{self, Page, Writing};
use super::panels::has_panels;
use crate::api::{Region, Size};
use crate::error::Result;
use crate::pixels::Raster;
use crate::pixels::geometry::{Affine, Point};
use crate::pixels::resize::{scaled_size, shrink};

/// Features are found at this many pixels, whatever the image's size.
pub const WORKING_PIXELS: u64 = 110_000;
const FEATURES: usize = 520;
pub const LEVELS: u8 = 7;
/// Levels finer than the working size, where a collage's panels show what their sources show at theirs.
pub const FINE_LEVELS: u8 = 2;
/// Enough for one of those levels. It spares a camera's file a second decoding.
const PANEL_PIXELS: u64 = 175_000;
const FINE_FEATURES: usize = 500;
/// Working pixels along the side of a thumbnail pixel, and of a cell of the `graphic` map.
pub const THUMBNAIL_STEP: usize = 3;
pub const GRAPHIC_STEP: usize = 12;

pub struct Fingerprint {
    /// This is the size of the upright image.
    pub size: Size,
    /// The part of it that is described.
    pub frame: Region,
    /// That part's size in the features' coordinates.
    pub working: Size,
    pub features: Vec<Feature>,
    pub thumbnail: Raster,
    /// 1 where the picture looks drawn and not photographed: text, bars, borders, app chrome.
    pub graphic: Raster,
    pub has_panels: bool,
    pub page: Option<Page>,
    /// This says how well a patch of the thumbnail correlates with what it was before it was stored.
    pub fidelity: f32,
}

/// A fingerprint as it is made, with the keys that are not stored in it.
pub struct KeyedFingerprint {
    pub print: Fingerprint,
    pub further_keys: Vec<u64>,
}

/// A drawn cell is mostly one exact shade, with anything else in it at high contrast.
fn graphic_map(working: &Raster) -> Raster {
    let is_drawn = |cell: Region| {
        let page::Ground { share, range, .. } = page::ground(working, cell.grown(3, working.size()), 3);
        u8::from(share >= 0.3 && range > 40)
    };
    let (width, height) = (working.width.div_ceil(GRAPHIC_STEP), working.height.div_ceil(GRAPHIC_STEP));
    Raster { width, height, channels: 1, data: page::cells(working.size(), GRAPHIC_STEP).map(is_drawn).collect() }
}

fn resized(luma: &Raster, to: Size, [across, down]: [f32; 2]) -> Raster {
    shrink(luma, (to.width as f32 * across).ceil() as usize, (to.height as f32 * down).ceil() as usize)
}

fn fine_features(luma: &Raster, working: Size) -> Vec<Feature> {
    let finer = resized(luma, working, [LEVEL_STEP.powi(FINE_LEVELS.into()); 2]);
    let back = Affine::stretch(finer.size(), working);
    let placed =
        |feature: Feature| Feature { at: back.apply(feature.at), level: feature.level - FINE_LEVELS as i8, ..feature };
    features::detect(&finer, FINE_FEATURES, FINE_LEVELS).into_iter().map(placed).collect()
}

/// Of the picture squeezed each way. One of the two undoes most of a slant or a stretch.
fn squeezed_keys(luma: &Raster, working: Size) -> Vec<u64> {
    /// Squared, this is the 1.45 that a slant of 46 degrees shortens by.
    const SQUEEZE: f32 = 1.2;
    let views = [[SQUEEZE, 1.0 / SQUEEZE], [1.0 / SQUEEZE, SQUEEZE]].map(|factors| resized(luma, working, factors));
    views
        .iter()
        .flat_map(|view| features::detect(view, FEATURES / 2, LEVELS))
        .flat_map(|feature| feature.keys())
        .collect()
}

impl KeyedFingerprint {
    /// `luma` gives the visible luma of `frame`, in at least so many pixels if the image has them.
    pub fn new(size: Size, frame: Region, is_thorough: bool, luma: impl Fn(u64) -> Result<Raster>) -> Result<Self> {
        let first = luma(WORKING_PIXELS)?;
        let longest = first.width.max(first.height) as f64;
        let factor = (WORKING_PIXELS as f64 / first.size().pixels() as f64).sqrt().min(4000.0 / longest);
        let (width, height) = scaled_size(&first, factor);
        let working = shrink(&first, width, height);
        let print = Fingerprint {
            size,
            frame,
            working: working.size(),
            features: features::detect(&working, FEATURES, LEVELS),
            thumbnail: shrink(&working, width.div_ceil(THUMBNAIL_STEP), height.div_ceil(THUMBNAIL_STEP)),
            graphic: graphic_map(&working),
            has_panels: has_panels(&working),
            page: None,
            fidelity: 1.0,
        };
        let (mut fresh, may_be_page) = (Self { print, further_keys: Vec::new() }, page::may_be_page(&working));
        if may_be_page || is_thorough || fresh.print.has_panels {
            let needed = if may_be_page || is_thorough { page::PIXELS } else { PANEL_PIXELS };
            let is_enough = first.size().pixels() >= needed.min(frame.area());
            fresh.look_closer(&if is_enough { first } else { luma(page::PIXELS)? }, may_be_page, is_thorough);
        }
        Ok(fresh)
    }

    fn look_closer(&mut self, luma: &Raster, may_be_page: bool, is_thorough: bool) {
        let print = &mut self.print;
        if let Some((page, writing)) = may_be_page.then(|| Page::new(luma)).flatten() {
            print.mark_as_drawn(&writing);
            print.page = Some(page);
            self.further_keys.extend(writing.keys());
        }
        if is_thorough {
            self.further_keys.extend(squeezed_keys(luma, print.working));
        }
        if (is_thorough || print.has_panels && print.has_photograph()) && luma.size().pixels() > WORKING_PIXELS {
            print.features.extend(fine_features(luma, print.working));
            let unkeyed = print.features.chunk_by(|a, b| a.level == b.level).flat_map(|level| &level[keyed(level)..]);
            self.further_keys.extend(unkeyed.flat_map(Feature::keys));
        }
    }
}

/// How many of one level's features have their keys among the 512 that every index holds.
fn keyed(level: &[Feature]) -> usize {
    if level[0].level < 0 { 0 } else { level.len().min(36) }
}

impl Fingerprint {
    /// Maps the working frame to the upright image.
    pub fn to_full(&self) -> Affine {
        Affine::stretch_region(self.frame, self.working).inverse()
    }

    /// Dense small print leaves no even ground at the working size.
    fn mark_as_drawn(&mut self, writing: &Writing) {
        for (drawn, cell) in self.graphic.data.iter_mut().zip(page::cells(self.working, GRAPHIC_STEP)) {
            *drawn |= u8::from(writing.at(cell.centre(), self.working) == page::WRITTEN);
        }
    }

    /// Says whether a place in the working frame is drawn.
    pub fn is_drawn_at(&self, at: Point) -> bool {
        self.graphic.sample(Affine::stretch(self.working, self.graphic.size()).apply(at)) > 0.2
    }

    /// The share of its photograph that lies outside a region of the upright image.
    pub fn photograph_beyond(&self, region: Region) -> f32 {
        /// Gray levels within a cell. A sky has that many, and a border has not.
        const MIN_RANGE: u8 = 3;
        let (thumbnail, to_working) = (&self.thumbnail, Affine::stretch(self.thumbnail.size(), self.working));
        let shaded = page::cells(thumbnail.size(), GRAPHIC_STEP / THUMBNAIL_STEP)
            .filter(|&cell| page::ground(thumbnail, cell, 256).range >= MIN_RANGE);
        let places: Vec<_> =
            shaded.map(|cell| to_working.apply(cell.centre())).filter(|&at| !self.is_drawn_at(at)).collect();
        places.iter().filter(|&&at| !region.holds(self.to_full().apply(at))).count() as f32 / places.len().max(1) as f32
    }

    fn has_photograph(&self) -> bool {
        4 * self.picture_pixels() > self.frame.area()
    }

    /// Says whether it has a ground of one exact shade, as a screen has and a photograph of paper has not.
    pub fn is_rendered(&self) -> bool {
        page::ground(&self.thumbnail, self.thumbnail.size().whole(), 3).share > 0.3
    }

    pub fn is_flat(&self) -> bool {
        let steps = self.thumbnail.data.iter().map(|&v| v.abs_diff(self.thumbnail.data[0]));
        steps.filter(|&step| step > 5).count() < 8
    }

    /// Rows and columns that are mostly even or drawn do not count.
    pub fn picture_pixels(&self) -> u64 {
        let (thumbnail, ratio) = (&self.thumbnail, GRAPHIC_STEP / THUMBNAIL_STEP);
        let share = |lines: usize, length: usize, place: &dyn Fn(usize, usize) -> (usize, usize)| {
            let is_picture = |&line: &usize| {
                let shades = (0..length)
                    .map(|i| place(line, i))
                    .filter(|&(x, y)| self.graphic.row(y / ratio)[x / ratio] == 0)
                    .map(|(x, y)| thumbnail.row(y)[x]);
                shades.clone().zip(shades.skip(1)).filter(|(a, b)| a != b).count() * 8 > length
            };
            (0..lines).filter(is_picture).count() as f64 / lines as f64
        };
        let (rows, columns) = (
            share(thumbnail.height, thumbnail.width, &|y, x| (x, y)),
            share(thumbnail.width, thumbnail.height, &|x, y| (x, y)),
        );
        (self.frame.area() as f64 * rows * columns) as u64
    }

    /// Two keys each for the best features of every level.
    pub fn feature_keys(&self) -> Vec<u64> {
        let best = self.features.chunk_by(|a, b| a.level == b.level).flat_map(|level| &level[..keyed(level)]);
        best.flat_map(Feature::keys).collect()
    }
}
