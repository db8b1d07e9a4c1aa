//! Finds the photographed things that only one of two aligned pictures shows.
//!
//! A filter changes shades but keeps the structure, letters let the picture show between their strokes, and a bar or
//! a sticker has one or two exact shades. What is left is a thing: a solid area of other, photographed content.

use super::page::cells;
use crate::api::Region;
use crate::pixels::area::pieces;
use crate::pixels::geometry::around;
use crate::pixels::homography::Homography;
use crate::pixels::{Correlation, Raster};

/// The pictures are cut into about this many cells, so that a letter's stroke is thinner than one.
const CELLS: u64 = 2400;
const MIN_CELL: usize = 4;
/// Gray levels by which a pixel must miss what the other picture predicts. Compression and blur leave less.
const MIN_CHANGE: f32 = 14.0;
/// A cell whose gray levels deviate by more has clear structure.
const CLEAR_DETAIL: f32 = 6.0;

/// This is what differs between two pictures, and is photographed.
#[derive(Default)]
pub struct Things {
    /// Their share of what both pictures cover.
    pub share: f32,
    /// The share of their outlines that is an edge in each picture. A thing that was put into one picture has all of
    /// its outline there, while two cars on one spot have a part each.
    pub outline: [f32; 2],
}

#[derive(Clone, Copy)]
struct Cell {
    area: Region,
    levels: Correlation,
}

impl Cell {
    fn is_covered(&self) -> bool {
        self.levels.count as u64 == self.area.area()
    }

    fn contrast(&self) -> f32 {
        let [a, b] = self.levels.deviations();
        a.max(b)
    }

    fn agrees(&self) -> bool {
        self.is_covered() && self.levels.coefficient() > 0.75
    }
}

/// Both pictures in the frame of the first.
struct Layers {
    pictures: [Raster; 2],
    cells: Vec<Cell>,
    columns: usize,
    /// For each gray level of one picture, the level that it has in the other where the two agree.
    tones: [[f32; 256]; 2],
}

fn places(area: Region) -> impl Iterator<Item = (usize, usize)> {
    let [left, top, right, bottom] = area.edges();
    (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y)))
}

/// The curve that gives one histogram the shape of another. Beyond the levels that occur it goes on in parallel.
fn tone_curve(from: &[u32; 256], to: &[u32; 256]) -> [f32; 256] {
    let first = |counts: &[u32; 256]| counts.iter().position(|&count| count > 0).unwrap_or(0) as f32;
    let (mut passed, mut target, mut reached, mut shift) = (0, 0, to[0], first(to) - first(from));
    std::array::from_fn(|level| {
        if from[level] > 0 {
            while reached <= passed + from[level] / 2 && target < 255 {
                target += 1;
                reached += to[target];
            }
            passed += from[level];
            shift = target as f32 - level as f32;
        }
        (level as f32 + shift).clamp(0.0, 255.0)
    })
}

impl Layers {
    fn new([first, second]: [&Raster; 2], map: Homography) -> Self {
        let side = ((first.size().pixels() / CELLS).isqrt() as usize).max(MIN_CELL);
        let (mut warped, mut all) = (first.clone(), Vec::new());
        for area in cells(first.size(), side) {
            let mut levels = Correlation::default();
            for (x, y) in places(area) {
                let there = map.apply([x as f32 + 0.5, y as f32 + 0.5]);
                if second.contains(there) {
                    let level = second.sample(there);
                    warped.row_mut(y)[x] = (level + 0.5) as u8;
                    levels.add(first.row(y)[x].into(), level);
                }
            }
            all.push(Cell { area, levels });
        }
        let pictures = [first.clone(), warped];
        let [a, b] = pictures.each_ref().map(|picture| {
            histogram(picture, all.iter().filter(|cell| cell.agrees()).flat_map(|cell| places(cell.area)))
        });
        let tones = [tone_curve(&a, &b), tone_curve(&b, &a)];
        Self { pictures, cells: all, columns: first.width.div_ceil(side), tones }
    }

    fn neighbours(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        around(at, self.columns, self.cells.len() / self.columns)
    }

    /// The pixels of a cell that neither picture predicts of the other. A clipped highlight is predicted one way.
    fn changed_pixels(&self, at: usize) -> impl Iterator<Item = (usize, usize)> {
        places(self.cells[at].area).filter(|&(x, y)| {
            let levels = self.pictures.each_ref().map(|picture| picture.row(y)[x]);
            let miss = |side: usize| (self.tones[side][usize::from(levels[side])] - f32::from(levels[1 - side])).abs();
            miss(0).min(miss(1)) > MIN_CHANGE
        })
    }

    /// Marks the cells where most of the picture is replaced, and most of the cells around them are too.
    fn replaced(&self) -> Vec<bool> {
        let is_changed = |(at, cell): (usize, &Cell)| {
            cell.is_covered() && !cell.agrees() && 2 * self.changed_pixels(at).count() as u64 >= cell.area.area()
        };
        let changed: Vec<bool> = self.cells.iter().enumerate().map(is_changed).collect();
        (0..changed.len()).map(|at| self.neighbours(at).filter(|&near| changed[near]).count() >= 5).collect()
    }

    /// How many steps from a piece to the unchanged cells around it are larger in each picture.
    fn outline(&self, piece: &[usize], replaced: &[bool]) -> [usize; 2] {
        let mut votes = [0; 2];
        for &at in piece {
            for near in self.neighbours(at).filter(|&near| !replaced[near] && self.cells[near].is_covered()) {
                let ([a, b], [near_a, near_b]) = (self.cells[at].levels.means(), self.cells[near].levels.means());
                let toned = |level: f32| self.tones[0][level as usize];
                let steps = [(toned(a) - toned(near_a)).abs(), (b - near_b).abs()];
                if (steps[0] - steps[1]).abs() > MIN_CHANGE {
                    votes[usize::from(steps[1] > steps[0])] += 1;
                }
            }
        }
        votes
    }

    /// Whether one of the pictures has a drawing in a piece: one exact ground, as writing and a bar have, or two
    /// exact shades in the pixels that changed, as bold letters on a photograph have.
    fn is_drawn(&self, piece: &[usize], side: usize) -> bool {
        /// The paint of a white car is shaded, and has under a quarter in one shade.
        const MIN_GROUND: f32 = 0.45;
        /// An ink and an outline.
        const SHADES: usize = 2;
        /// The rest is the blurred rim of the shapes.
        const MIN_IN_SHADES: f32 = 0.5;
        let picture = &self.pictures[side];
        let all = histogram(picture, piece.iter().flat_map(|&at| places(self.cells[at].area)));
        let changed = histogram(picture, piece.iter().flat_map(|&at| self.changed_pixels(at)));
        share_in_shades(all, 1) >= MIN_GROUND || share_in_shades(changed, SHADES) >= MIN_IN_SHADES
    }

    /// Whether a piece has structure of its own, which a shadow or a vignette has not.
    fn has_structure(&self, piece: &[usize]) -> bool {
        let cells = piece.iter().map(|&at| &self.cells[at]);
        3 * cells.filter(|cell| cell.contrast() > CLEAR_DETAIL && !cell.agrees()).count() >= piece.len()
    }

    /// Whether a piece is a frame: it lies along the rim of the picture, or all round it as a vignette does.
    fn is_frame(&self, piece: &[usize]) -> bool {
        /// Of the way from the middle of the picture to its edge.
        const RIM: f32 = 0.86;
        const MIDDLE: f32 = 0.5;
        let covered = self.cells.iter().filter(|cell| cell.is_covered());
        let Some(whole) = covered.map(|cell| cell.area).reduce(Region::union) else { return false };
        let outwardness = |&at: &usize| {
            let ([x, y], [middle_x, middle_y]) = (self.cells[at].area.centre(), whole.centre());
            2.0 * ((x - middle_x).abs() / whole.width as f32).max((y - middle_y).abs() / whole.height as f32)
        };
        let bounds = piece.iter().map(|&at| self.cells[at].area).reduce(Region::union);
        let share_beyond =
            |limit: f32| piece.iter().filter(|at| outwardness(at) > limit).count() as f32 / piece.len() as f32;
        let spans_all = bounds.is_some_and(|bounds| 10 * bounds.area() >= 9 * whole.area());
        spans_all && share_beyond(MIDDLE) > 0.9 || share_beyond(RIM) > 0.75
    }
}

fn histogram(picture: &Raster, pixels: impl Iterator<Item = (usize, usize)>) -> [u32; 256] {
    let mut counts = [0; 256];
    pixels.for_each(|(x, y)| counts[usize::from(picture.row(y)[x])] += 1);
    counts
}

/// The share of a histogram that lies in its commonest shades.
fn share_in_shades(mut counts: [u32; 256], shades: usize) -> f32 {
    /// Gray levels that JPEG spreads one shade over.
    const BAND: usize = 6;
    let (total, mut in_shades) = (counts.iter().sum::<u32>(), 0);
    for _ in 0..shades {
        let bands = counts.windows(BAND).map(|band| band.iter().sum::<u32>());
        let (count, start) = bands.zip(0..).max().unwrap_or_default();
        counts[start..start + BAND].fill(0);
        in_shades += count;
    }
    in_shades as f32 / total.max(1) as f32
}

impl Things {
    /// The pictures are of like detail, and `map` goes from the first to the second.
    pub fn between(pictures: [&Raster; 2], map: Homography) -> Self {
        /// Of the overlap. Smaller pieces are specks.
        const MIN_PIECE: f32 = 0.004;
        let layers = Layers::new(pictures, map);
        let (replaced, covered) = (layers.replaced(), layers.cells.iter().filter(|cell| cell.is_covered()).count());
        let (mut area, mut votes) = (0, [0; 2]);
        for piece in pieces(replaced.clone(), layers.columns) {
            if (piece.len() as f32) < MIN_PIECE * covered as f32 || !layers.has_structure(&piece) {
                continue;
            }
            let outline = layers.outline(&piece, &replaced);
            // A clear sky behind a thing has one shade too, but none of the outline.
            let is_drawn = |side: usize| 3 * outline[side] >= outline[1 - side] && layers.is_drawn(&piece, side);
            if !layers.is_frame(&piece) && !is_drawn(0) && !is_drawn(1) {
                area += piece.len();
                votes = [votes[0] + outline[0], votes[1] + outline[1]];
            }
        }
        let total = (votes[0] + votes[1]).max(1) as f32;
        Self { share: area as f32 / covered.max(1) as f32, outline: votes.map(|count| count as f32 / total) }
    }

    /// Says whether they are large enough to be the subject.
    pub fn are_subject(&self) -> bool {
        /// Of the overlap. A car at the far end of a yard covers more, and a dent or a number plate less.
        const MIN_SUBJECT: f32 = 0.025;
        self.share >= MIN_SUBJECT
    }

    /// The picture that has them all, if the other shows only what lies behind them.
    pub fn only_in(&self) -> Option<usize> {
        /// Of the outlines. What a thing hides has edges too, which take some of the votes.
        const MOST: f32 = 0.68;
        self.outline.iter().position(|&share| share >= MOST)
    }
}
