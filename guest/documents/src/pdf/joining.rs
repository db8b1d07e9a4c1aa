//! Finds the images that a page shows as one picture, and puts them together: the bands or tiles of a photo, and the
//! layers that a copier splits a scan into.

use super::drawn::Drawn;
use crate::api::{Result, Size};
use image_forensics_core::pixels::resize::{Filter, resize};
use image_forensics_core::pixels::{Orientation, Raster};
use kurbo::Rect;

/// Writers round places, so pieces that belong together may be this many points apart, or overlap by as many.
const SLACK: f64 = 1.0;
/// A camera's picture is never this many times as wide as high, so pieces of that shape need no look at their seams.
const BAND_SHAPE: u32 = 4;
/// A piece is compared with so many earlier ones, of which one must touch it. A row of tiles has fewer.
const NEIGHBOURS: usize = 64;

/// Says whether two areas of the page share a whole edge.
fn adjoin(a: Rect, b: Rect) -> bool {
    let near = |one: f64, other: f64| (one - other).abs() <= SLACK;
    let is_stacked = (near(a.y1, b.y0) || near(a.y0, b.y1)) && near(a.x0, b.x0) && near(a.x1, b.x1);
    is_stacked || (near(a.x1, b.x0) || near(a.x0, b.x1)) && near(a.y0, b.y0) && near(a.y1, b.y1)
}

impl Drawn {
    /// Gives the nearest of the eight turns and mirrors.
    pub fn orientation(&self) -> Orientation {
        let [a, b, c, d, ..] = self.state.matrix.as_coeffs();
        // An image's rows run from the top of its unit square down, which is against the square's second axis.
        let (across, down) = ([a, b], [-c, -d]);
        Orientation::from_steps(if a.abs() >= b.abs() {
            (false, across[0] < 0.0, down[1] < 0.0)
        } else {
            (true, down[0] < 0.0, across[1] < 0.0)
        })
    }

    fn area(&self) -> Rect {
        self.state.matrix.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0))
    }

    fn is_askew(&self) -> bool {
        let [a, b, c, d, ..] = self.state.matrix.as_coeffs().map(f64::abs);
        (a + d).min(b + c) > SLACK
    }

    /// Gives its pixels for each point, across and down the page.
    fn density(&self) -> [f64; 2] {
        let (size, area) = (self.orientation().size(self.traits.size), self.area());
        [f64::from(size.width) / area.width(), f64::from(size.height) / area.height()]
    }

    fn is_band(&self) -> bool {
        let Size { width, height } = self.traits.size;
        width.max(height) / BAND_SHAPE >= width.min(height)
    }
}

fn bounds(pieces: &[Drawn]) -> Rect {
    pieces.iter().map(Drawn::area).fold(pieces[0].area(), |all, area| all.union(area))
}

/// Counts the images from the first on that each adjoin an earlier one, and together fill a rectangle.
fn piece_count(drawn: &[Drawn]) -> usize {
    let (first, mut count) = (&drawn[0], 1);
    let (mut all, mut filled) = (first.area(), first.area().area());
    for (at, piece) in drawn.iter().enumerate().skip(1) {
        let touches = drawn[..at].iter().rev().take(NEIGHBOURS).any(|earlier| adjoin(earlier.area(), piece.area()));
        let is_alike = piece.orientation() == first.orientation() && piece.traits.is_stencil == first.traits.is_stencil;
        if !touches || !is_alike || piece.is_askew() {
            break;
        }
        (all, filled) = (all.union(piece.area()), filled + piece.area().area());
        if filled >= 0.98 * all.area() {
            count = at + 1;
        }
    }
    count
}

/// A copier lays sharp ink, through masks of one bit, over a coarser background that fills the page.
fn layer_count(drawn: &[Drawn], page_size: f64) -> usize {
    /// A scan may have margins.
    const MIN_SHARE_OF_PAGE: f64 = 0.7;
    let ground = &drawn[0];
    let is_ink = |layer: &&Drawn| {
        layer.traits.has_sharp_mask
            && ground.area().inflate(2.0 * SLACK, 2.0 * SLACK).contains_rect(layer.area())
            && layer.density()[0] >= 0.99 * ground.density()[0]
    };
    let is_ground = !ground.traits.has_sharp_mask && ground.area().area() >= MIN_SHARE_OF_PAGE * page_size;
    1 + drawn[1..].iter().take_while(is_ink).count() * usize::from(is_ground)
}

/// Says whether one picture runs on across the seams: they change little more than the pixels beside them do.
fn is_seamless(pieces: &[Drawn], whole: &Raster) -> bool {
    let (luma, canvas) = (whole.luma(), Canvas::of(pieces));
    let step = |[x, y]: [usize; 2], [dx, dy]: [usize; 2]| u64::from(luma.row(y)[x].abs_diff(luma.row(y - dy)[x - dx]));
    let (mut across, mut beside) = (0, 0);
    for [left, top, right, bottom] in pieces.iter().map(|piece| canvas.edges(piece)) {
        let down_the_left = (top..bottom).filter(|_| left > 2).map(|y| ([left, y], [1, 0]));
        let along_the_top = (left..right).filter(|_| top > 2).map(|x| ([x, top], [0, 1]));
        for ([x, y], [dx, dy]) in down_the_left.chain(along_the_top) {
            across += step([x, y], [dx, dy]);
            // Each piece was compressed alone, which may leave a step of a few levels.
            beside += 2 * step([x - dx, y - dy], [dx, dy]) + 3;
        }
    }
    across <= beside
}

/// Splits what a page draws into its pictures, each of one image or of several. `join` puts pieces together.
pub fn pictures(drawn: &[Drawn], page_size: f64, join: impl Fn(&[Drawn]) -> Result<Raster>) -> Vec<&[Drawn]> {
    let (mut rest, mut pictures) = (drawn, Vec::new());
    while let Some(first) = rest.first() {
        let (layers, pieces) =
            if first.is_askew() { (1, 1) } else { (layer_count(rest, page_size), piece_count(rest)) };
        let group;
        (group, rest) = rest.split_at(layers.max(pieces));
        let is_known = group.iter().all(|piece| !piece.is_new);
        let are_bands = group[..group.len() - 1].iter().all(Drawn::is_band);
        if layers > 1 || is_known || are_bands || join(group).is_ok_and(|whole| is_seamless(group, &whole)) {
            pictures.push(group);
        } else {
            pictures.extend(group.chunks(1));
        }
    }
    pictures
}

/// The pixels that some images cover together, as finely as the finest of them has them.
pub struct Canvas {
    area: Rect,
    pub size: Size,
}

impl Canvas {
    pub fn of(pieces: &[Drawn]) -> Self {
        let area = bounds(pieces);
        // The place of a thin piece is rounded by much of its size, so only the thickest tell the density.
        let side = |axis: usize, length: f64| {
            let extent = |piece: &Drawn| {
                let area = piece.area();
                [area.width(), area.height()][axis]
            };
            let thickest = pieces.iter().map(extent).fold(0.0, f64::max);
            let telling = pieces.iter().filter(|piece| piece.traits.has_sharp_mask || extent(piece) >= thickest / 2.0);
            (telling.map(|piece| piece.density()[axis]).fold(0.0, f64::max) * length).round().max(1.0) as u32
        };
        Self { area, size: Size { width: side(0, area.width()), height: side(1, area.height()) } }
    }

    /// Gives the left, top, right and bottom of a piece, in pixels.
    fn edges(&self, piece: &Drawn) -> [usize; 4] {
        let (all, area) = (self.area, piece.area());
        let x = |at: f64| ((at - all.x0) / all.width() * f64::from(self.size.width)).round() as usize;
        let y = |at: f64| ((at - all.y0) / all.height() * f64::from(self.size.height)).round() as usize;
        [x(area.x0), y(area.y0), x(area.x1), y(area.y1)]
    }

    /// Paints the pieces on white. `pixels` gives one of them as it is stored.
    pub fn paint(&self, pieces: &[Drawn], pixels: impl Fn(&Drawn) -> Result<Raster>) -> Result<Raster> {
        let mut whole = Raster::filled(self.size.width as usize, self.size.height as usize, 3, 255);
        for piece in pieces {
            let [left, top, right, bottom] = self.edges(piece);
            if left == right || top == bottom {
                continue;
            }
            let mut layer = pixels(piece)?.oriented(piece.orientation());
            if layer.size() != Size::new(right - left, bottom - top) {
                layer = resize(&layer, right - left, bottom - top, Filter::Triangle);
            }
            for y in top..bottom {
                for (x, below) in whole.row_mut(y)[3 * left..3 * right].chunks_exact_mut(3).enumerate() {
                    let [colour @ .., opacity] = layer.rgba(x, y - top).map(u32::from);
                    for (level, above) in below.iter_mut().zip(colour) {
                        *level = ((above * opacity + u32::from(*level) * (255 - opacity)) / 255) as u8;
                    }
                }
            }
        }
        Ok(whole)
    }
}
