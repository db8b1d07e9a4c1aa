//! A scan's writing under a patch. Whether a patch hides any is read from the scan's own pixels.

use super::{Cover, Kind, Reading, hides};
use crate::document::Sheet;
use crate::marks::{self, Layer, Patch};
use crate::text;
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, InterpreterCache, LumaData,
    SoftMask,
};
use hayro::kurbo::{Affine, BezPath, Point, Rect};
use image_forensics_core::pixels::Raster;

/// Strokes of small print are half a point wide.
const SAMPLES_PER_POINT: f64 = 3.0;
/// A patch of more points covers over four lines, and is a panel.
const MAX_HEIGHT: f64 = 60.0;
/// A form that was made by drawing over a scan has a few dozen patches.
const MAX_PATCHES: usize = 100;
/// Paper is lighter than this, and ink is darker than its paper by at least `INK_CONTRAST`.
const MIN_PAPER: u8 = 170;
const INK_CONTRAST: u8 = 70;

/// The gray levels that the pictures give under one patch.
struct Probe<'a> {
    patch: &'a Patch,
    /// So many of the page's pictures were drawn before the patch.
    picture_count: usize,
    levels: Raster,
}

struct Sampler<'a> {
    probes: Vec<Probe<'a>>,
    picture_count: usize,
}

/// Gives the value of one channel at a place that is given in shares of the width and the height.
fn sample(data: &[u8], [width, height]: [u32; 2], place: Point) -> u8 {
    let channels = data.len() / (width as usize * height as usize).max(1);
    let pixel = (place.y * f64::from(height)) as usize * width as usize + (place.x * f64::from(width)) as usize;
    // Green is near enough to the brightness.
    data.get(pixel * channels + channels / 2).copied().unwrap_or(255)
}

fn sample_luma(luma: &LumaData, place: Point) -> u8 {
    sample(&luma.data, [luma.width, luma.height], place)
}

impl Sampler<'_> {
    /// `paint` gives the level and the opacity at a place of the picture.
    fn add(&mut self, to_picture: Affine, paint: impl Fn(Point) -> (u8, u8)) {
        for probe in self.probes.iter_mut().filter(|probe| probe.picture_count >= self.picture_count) {
            for (x, y) in probe.levels.size().whole().places() {
                let on_page = probe.patch.area.origin()
                    + ((x as f64 + 0.5) / SAMPLES_PER_POINT, (y as f64 + 0.5) / SAMPLES_PER_POINT);
                let place = to_picture * on_page;
                if Rect::new(0.0, 0.0, 1.0, 1.0).contains(place)
                    && let (level, 128..) = paint(place)
                {
                    probe.levels.row_mut(y)[x] = level;
                }
            }
        }
    }
}

impl<'a> Device<'a> for Sampler<'_> {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.picture_count += 1;
        let to_page = props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        let area = to_page.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        if !self.probes.iter().any(|probe| probe.picture_count >= self.picture_count && probe.patch.area.overlaps(area))
        {
            return;
        }
        match image {
            Image::Stencil(stencil) => {
                stencil.with_stencil(|ink, _| self.add(to_page.inverse(), |place| (0, sample_luma(&ink, place))), None)
            }
            Image::Raster(raster) => raster.with_rgba(
                |pixels, alpha| {
                    let size = [pixels.width(), pixels.height()];
                    let (ImageData::Rgb(hayro::hayro_interpret::RgbData { data, .. })
                    | ImageData::Luma(LumaData { data, .. })) = pixels;
                    self.add(to_page.inverse(), |place| {
                        (sample(&data, size, place), alpha.as_ref().map_or(255, |alpha| sample_luma(alpha, place)))
                    })
                },
                None,
            ),
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

impl Probe<'_> {
    /// Gives the level of the paper, if most of the area is plain paper.
    fn paper(&self) -> Option<u8> {
        let mut levels = self.levels.data.clone();
        let middle = levels.len() / 2;
        let paper = *levels.select_nth_unstable(middle).1;
        let plain = levels.iter().filter(|level| level.abs_diff(paper) <= super::ALIKE).count();
        (paper >= MIN_PAPER && plain * 10 >= levels.len() * 6).then_some(paper)
    }

    /// Writing has many rows with several strokes each. A ruled or dotted line has few rows, and a box has two strokes.
    fn has_writing(&self, paper: u8) -> bool {
        /// Small print is at least this many points high.
        const MIN_HEIGHT: f64 = 4.0;
        let is_ink = |level: &u8| *level < paper - INK_CONTRAST;
        let strokes = |y| {
            Vec::from_iter(
                self.levels
                    .row(y)
                    .windows(2)
                    .enumerate()
                    .filter(|(_, pair)| !is_ink(&pair[0]) && is_ink(&pair[1]))
                    .map(|(x, _)| x),
            )
        };
        let rows: Vec<_> = (0..self.levels.height).map(strokes).filter(|strokes| strokes.len() >= 3).collect();
        // The dividers of a row of boxes are the same in every row.
        let has_shapes = rows.windows(2).filter(|pair| pair[0].len() != pair[1].len()).count() >= 3;
        rows.len() as f64 >= MIN_HEIGHT * SAMPLES_PER_POINT && has_shapes
    }
}

impl Reading {
    /// Says whether pictures fill most of the page.
    pub(super) fn is_scan(&self, sheet: Sheet) -> bool {
        self.marks.pictures.iter().map(|picture| picture.area.area()).sum::<f64>() >= 0.5 * sheet.area().area()
    }

    fn probes(&self) -> Vec<Probe<'_>> {
        let is_on_the_scan = |patch: &&Patch| {
            let is_low = patch.area.width().min(patch.area.height()) <= MAX_HEIGHT
                && patch.area.width().max(patch.area.height()) <= 1000.0;
            let lies_on_a_picture = || {
                self.marks
                    .pictures
                    .iter()
                    .any(|picture| picture.order < patch.order - 1 && picture.area.contains(patch.area.center()))
            };
            is_low
                && patch.colour.is_some()
                && patch.layer != Layer::Field
                && lies_on_a_picture()
                && self
                    .ground(patch.area, patch.order)
                    .is_none_or(|ground| ground.colour.is_none() || ground.area.height() > MAX_HEIGHT)
        };
        let probe = |patch| {
            let Patch { area, order, .. }: &Patch = patch;
            let [width, height] = [area.width(), area.height()].map(|side| (side * SAMPLES_PER_POINT) as usize);
            let picture_count = self.marks.pictures.partition_point(|picture| picture.order < *order);
            Probe { patch, picture_count, levels: Raster::filled(width, height, 1, 255) }
        };
        self.marks.patches.iter().rev().filter(is_on_the_scan).take(MAX_PATCHES).map(probe).collect()
    }

    pub(super) fn hidden_writing(&self, sheet: Sheet) -> Vec<Cover> {
        let mut sampler =
            Sampler { probes: if self.is_scan(sheet) { self.probes() } else { Vec::new() }, picture_count: 0 };
        if !sampler.probes.is_empty() {
            marks::play(sheet, &InterpreterCache::new(), &mut sampler);
        }
        let cover = |probe: &Probe| {
            let (paper, patch) = (probe.paper().filter(|&paper| probe.has_writing(paper))?, probe.patch);
            let later = self
                .visible_letters()
                .filter(|letter| letter.order > patch.order && patch.area.contains(letter.area.center()));
            let recognised = self
                .marks
                .invisible_letters
                .iter()
                .chain(&self.marks.letters)
                .filter(|letter| letter.order < patch.order && hides(patch.area, letter.area));
            let [hidden, shown] = [text::words(recognised), text::words(later)]
                .map(|words| text::joined(&words).map(|all| all.text).unwrap_or_default());
            // White passes for any paper that a scanner gives, and a box with a border is a label.
            let passes_for_paper =
                !patch.has_border && patch.colour?.iter().all(|&level| level >= paper.saturating_sub(super::ALIKE));
            let is_replaced = passes_for_paper && !shown.is_empty() && shown != hidden;
            Some(Cover {
                kind: if is_replaced { Kind::ReplacedWriting } else { Kind::HiddenWriting },
                area: patch.area,
                hidden,
                shown,
            })
        };
        sampler.probes.iter().filter_map(cover).collect()
    }
}
