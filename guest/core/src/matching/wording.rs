//! Lays two pages over each other, and counts the places where they say the same and where they do not.

use super::page::{self, Page, WRITTEN, Writing, cells};
use crate::api::Size;
use crate::pixels::Raster;
use crate::pixels::geometry::{Point, distance_squared};
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::smooth::softened;
use crate::pixels::tiles::{SIDE, Square, Tile};
use std::collections::BTreeSet;

/// Gray levels between the darkest and the lightest of a tile that shows writing.
const MIN_CONTRAST: f32 = 24.0;
/// The largest difference in a tile, as a share of its contrast. Another digit gives over a third, and forwarding
/// under a fifth.
const MAX_MISFIT: f32 = 0.24;
/// Gray levels that storing and compression may add to that.
const NOISE: f32 = 6.0;
/// Pixels that must differ so. Fewer are no stroke.
const MIN_STROKE: usize = 4;
/// By which a copy's ink may be paler or darker.
const MAX_GAIN: f32 = 2.0;
/// Pixels at a tile's rim, where a stroke may have been cut off. Tiles overlap by twice as many.
const RIM: usize = 3;
const STEP: usize = SIDE - 2 * RIM;

/// Tiles with letters. A sum has fewer.
const SEVERAL_WORDS: usize = 8;

#[derive(Default)]
pub struct Wording {
    /// Whether both pages were drawn by a program, and not photographed.
    is_rendered: bool,
    /// Written tiles that agree.
    same: usize,
    /// Those of them with more than one edge.
    same_letters: usize,
    /// Changed tiles in which both pages have letters.
    other_letters: usize,
    /// The middle of each tile where both pages have ink that the other lacks.
    changed: Vec<Point>,
    /// And of each where only one has, as under a stamp or in a field that was left empty.
    added: Vec<Point>,
}

/// This is what the second page says.
#[derive(Clone, Copy)]
pub enum Writes {
    /// So much of the same, and nothing else, that the writing alone shows it to be a copy.
    Verbatim,
    TheSame,
    /// Other entries on the same template.
    OtherForm,
    OtherText,
}

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// That of a fingerprint.
    Stored,
    /// That of the pictures themselves.
    Fine,
}

enum Reading {
    Blank,
    Same,
    Changed,
    Added,
}

fn read(tile: &Tile) -> Reading {
    let inner = || (RIM..SIDE - RIM).flat_map(|y| (RIM..SIDE - RIM).map(move |x| [tile.first[y][x], tile.other[y][x]]));
    let extremes = |of: &dyn Fn([f32; 2]) -> f32| {
        inner().map(of).fold([f32::MAX, f32::MIN], |[low, high], v| [low.min(v), high.max(v)])
    };
    let ranges = [0, 1].map(|side| extremes(&|pair| pair[side]));
    let [first, other] = ranges.map(|[low, high]| high - low);
    if first.max(other) < MIN_CONTRAST {
        return Reading::Blank;
    }
    let correlation = tile.correlation();
    let (means, [spread, other_spread]) = (correlation.means(), correlation.deviations());
    let gain = (spread / other_spread.max(1.0)).clamp(1.0 / MAX_GAIN, MAX_GAIN);
    let allowed = MAX_MISFIT * first.max(gain * other) + NOISE;
    if inner().filter(|[first, other]| (first - means[0] - gain * (other - means[1])).abs() > allowed).count()
        < MIN_STROKE
    {
        return Reading::Same;
    }
    // The ground is the end of the range that the mean is nearer to.
    let is_light = 2.0 * (means[0] + means[1]) > ranges.as_flattened().iter().sum();
    let grounds = ranges.map(|range| range[usize::from(is_light)]);
    let [low, high] = extremes(&|[first, other]| (first - grounds[0]) - (other - grounds[1]));
    if high.min(-low) > MAX_MISFIT / 2.0 * first.min(other) + NOISE { Reading::Changed } else { Reading::Added }
}

/// Whether several rows change between ink and ground again and again.
fn has_strokes(square: &Square) -> bool {
    let levels = square.as_flattened().iter().copied();
    let middle = (levels.clone().fold(0.0, f32::max) + levels.fold(255.0, f32::min)) / 2.0;
    let changes = |row: &[f32; SIDE]| row.array_windows().filter(|&&[a, b]| (a > middle) != (b > middle)).count();
    square.iter().filter(|row| changes(row) >= 3).count() >= 3
}

/// Tiles that touch are one place, as the digits of one sum are.
fn places(tiles: &[Point]) -> Vec<Vec<Point>> {
    /// Further tiles cannot change the answer, and would take quadratic time.
    const ENOUGH: usize = 400;
    let mut open: Vec<Point> = tiles.iter().take(ENOUGH).copied().collect();
    let take_place = || {
        let (mut place, mut next) = (vec![open.pop()?], 0);
        while let Some(&at) = place.get(next) {
            place.extend(open.extract_if(.., |near| distance_squared(at, *near) < (2 * SIDE * SIDE) as f32));
            next += 1;
        }
        Some(place)
    };
    std::iter::from_fn(take_place).collect()
}

/// Whether a point lies within two tiles of the box around these.
fn is_near(tiles: &[Point], at: Point) -> bool {
    let reach = 2.0 * SIDE as f32;
    (0..2).all(|axis| {
        tiles.iter().any(|tile| tile[axis] < at[axis] + reach) && tiles.iter().any(|tile| tile[axis] > at[axis] - reach)
    })
}

/// The corners of the tiles of a picture, shuffled, so that the first ones are a fair sample.
fn corners(size: Size) -> Vec<[usize; 2]> {
    let mut corners: Vec<_> = cells(size, STEP).map(|cell| [cell.x as usize, cell.y as usize]).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut corners);
    corners
}

/// Compares the writing that two fingerprints hold. `map` goes from the first page to the second.
pub fn of_pages([a, b]: [&Page; 2], map: Homography, is_rendered: bool) -> Option<Wording> {
    let (a, b) = (a.unpacked()?, b.unpacked()?);
    let (lumas, onto) = levelled([&a.luma, &b.luma], map);
    Some(Wording::of([&a, &b], &lumas, onto, is_rendered, Detail::Stored).without_stamp())
}

/// Compares the writing of two pictures of like detail, which shows print that is too small for a fingerprint.
///
/// Only letters in place of other letters count here: a fingerprint already shows where ink was added, and at this
/// size so much else would. The result is in the tiles of a stored page, so that a sum covers as many as it does there.
/// `has_two_sheets` says that the thumbnails already show writing in both where they differ, and so no caption.
pub fn of_pictures(lumas: &[Raster; 2], onto: Homography, is_rendered: bool, has_two_sheets: bool) -> Wording {
    let [a, b] = lumas.clone().map(Writing::of);
    let mut wording = Wording::of([&a, &b], lumas, onto, is_rendered, Detail::Fine);
    // Where a stamp or a caption crosses the picture, some tiles look as if both had letters of their own.
    let is_crossed =
        if has_two_sheets { wording.may_be_stamped() } else { wording.added.len() > 2 * wording.changed.len() };
    wording.added.clear();
    if is_crossed {
        return Wording { changed: Vec::new(), other_letters: 0, ..wording };
    }
    let factor = (page::PIXELS as f32 / lumas[0].size().pixels() as f32).sqrt().min(1.0);
    let tile_at = |at: &Point| at.map(|along| (along * factor) as usize / STEP);
    let tiles: BTreeSet<_> = wording.changed.iter().map(tile_at).collect();
    wording.changed = tiles.into_iter().map(|tile| tile.map(|index| (index * STEP) as f32)).collect();
    wording
}

impl Wording {
    /// `pages` say where the writing is. `onto` goes from the first of the `lumas`, which are of like detail, to the second.
    fn of([a, b]: [&Writing; 2], lumas: &[Raster; 2], onto: Homography, is_rendered: bool, detail: Detail) -> Self {
        /// Tiles that tell a template from another text.
        const SAMPLE: usize = 40;
        let (lumas, mut wording) = (lumas.each_ref().map(softened), Self { is_rendered, ..Self::default() });
        let holdings = |at: Point| [a.at(at, lumas[0].size()), b.at(onto.apply(at), lumas[1].size())];
        let is_legible = |&[left, top]: &[usize; 2]| {
            let probes = (0..9).map(|at| [left + at % 3 * SIDE / 2, top + at / 3 * SIDE / 2].map(|at| at as f32));
            probes.flat_map(holdings).max() == Some(WRITTEN)
        };
        let has_two_texts = |tile: &Tile| {
            has_strokes(&tile.first) && has_strokes(&tile.other) && holdings(tile.centres.0) == [WRITTEN; 2]
        };
        let legible = corners(lumas[0].size()).into_iter().filter(is_legible);
        for tile in legible.filter_map(|corner| Tile::fit(lumas.each_ref(), onto, corner)) {
            match read(&tile) {
                Reading::Blank => {}
                Reading::Same => {
                    wording.same += 1;
                    wording.same_letters += usize::from(has_strokes(&tile.first));
                }
                Reading::Changed if has_two_texts(&tile) => {
                    wording.changed.push(tile.centres.0);
                    wording.other_letters += 1;
                }
                Reading::Changed if detail == Detail::Fine => wording.added.push(tile.centres.0),
                Reading::Changed => wording.changed.push(tile.centres.0),
                Reading::Added => wording.added.push(tile.centres.0),
            }
            let is_settled = wording.is_rewritten() && !wording.may_be_stamped() && wording.shares_letters();
            if detail == Detail::Stored && wording.same + wording.changed.len() >= SAMPLE && is_settled {
                return wording;
            }
        }
        wording
    }

    /// Where a stamp crosses print, a tile may look as if both pages had ink of their own.
    fn may_be_stamped(&self) -> bool {
        self.added.len() >= 5 * self.changed.len()
    }

    /// Leaves out one block of added ink that is taller than any line of an entry.
    fn without_stamp(mut self) -> Self {
        const MIN_TILES: usize = 20;
        const MIN_HEIGHT: f32 = 3.0 * SIDE as f32;
        let is_tall =
            |block: &Vec<Point>| block.iter().any(|at| block.iter().any(|below| below[1] - at[1] >= MIN_HEIGHT));
        let largest = places(&self.added).into_iter().max_by_key(Vec::len);
        if let Some(stamp) = largest.filter(|block| self.may_be_stamped() && block.len() >= MIN_TILES && is_tall(block))
        {
            for tiles in [&mut self.added, &mut self.changed] {
                tiles.retain(|&at| !is_near(&stamp, at));
            }
        }
        self
    }

    /// Says whether a word or two are the same.
    pub fn shares_letters(&self) -> bool {
        self.same_letters >= 5
    }

    /// Says whether both have a word or two in the same places.
    pub fn has_letters(&self) -> bool {
        self.shares_letters() || self.other_letters >= SEVERAL_WORDS
    }

    /// On a screen every word counts. One sheet of paper stays the same sheet when a sum or two are altered on it.
    fn is_rewritten(&self) -> bool {
        /// Changed tiles in one block, such as a table whose lines touch. A sum covers under ten.
        const LARGE_BLOCK: usize = 24;
        let is_largely_other = self.other_letters >= SEVERAL_WORDS && 2 * self.other_letters >= self.same_letters;
        is_largely_other || self.changed.len() >= if self.is_rendered { 1 } else { LARGE_BLOCK }
    }

    pub fn verdict(&self) -> Writes {
        /// That differ on two forms: a name, a date and a sum at the least.
        const MANY_PLACES: usize = 3;
        /// Tiles with letters: a few lines, which is more than a heading or an app's buttons.
        const MUCH_WRITING: usize = 20;
        let differing = [&self.changed[..], &self.added].concat();
        match (self.is_rewritten() || places(&differing).len() >= MANY_PLACES, 5 * self.same >= differing.len()) {
            (true, true) => Writes::OtherForm,
            (true, false) => Writes::OtherText,
            _ if differing.is_empty() && self.same_letters >= MUCH_WRITING => Writes::Verbatim,
            _ => Writes::TheSame,
        }
    }
}
