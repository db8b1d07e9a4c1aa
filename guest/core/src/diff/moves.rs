//! Allows for blocks that moved, so that the marks show only what else changed.
//!
//! A mark goes only if both images are accounted for at its place: what the second shows there came with a block,
//! and what the first showed went with one. So an item that a block slid over is still reported.

use super::Mark;
use super::blocks::{Block, Grid};
use super::colour::Pixel;
use super::judge::{Judge, Stepped};
use super::marks::{CELL, Marks};
use super::steps::Step;
use super::strip;
use crate::api::{Region, Size};

const CHANGED: u8 = Mark::Changed as u8;

pub struct Moves {
    /// Around what arrived, with the step that it took.
    pub blocks: Vec<(Region, Step)>,
    /// This says whether something else stayed in its place.
    pub is_anchored: bool,
}

fn source_of(area: Region, (right, down): Step, size: Size) -> Region {
    let back = |at: usize, by: isize, side: u32| at.saturating_add_signed(-by).min(side as usize);
    let [left, top, far, bottom] = area.edges();
    let (across, along) = (|x| back(x, right, size.width), |y| back(y, down, size.height));
    Region::between(across(left), along(top), across(far), along(bottom))
}

/// Without its outer cells, which may hold a neighbour's content.
fn core(area: Region) -> Region {
    let [left, top, right, bottom] = area.edges();
    let (left, top) = ((left + CELL).min(right), (top + CELL).min(bottom));
    Region::between(left, top, right.saturating_sub(CELL).max(left), bottom.saturating_sub(CELL).max(top))
}

fn has(area: &Region, x: usize, y: usize) -> bool {
    let [left, top, right, bottom] = area.edges();
    (left..right).contains(&x) && (top..bottom).contains(&y)
}

/// Gives the start of each strip of an area, and the bits of its pixels that lie within it.
fn strips(area: Region) -> impl Iterator<Item = (usize, usize, u32)> {
    let [left, top, right, bottom] = area.edges();
    (top..bottom).flat_map(move |y| (left..right).step_by(CELL).map(move |x| (x, y, strip::first(right - x))))
}

struct Mover<'a> {
    judge: &'a Judge<'a>,
    stepped: Stepped<'a>,
    block: &'a Block,
    /// Of the first image. What was there is compared where it arrived.
    departed: &'a [Region],
    /// What the block lay on.
    ground: Pixel,
}

/// The median colour of the first image around an area.
fn ground(judge: &Judge, around: Region) -> Pixel {
    let [left, top, right, bottom] = around.edges();
    let sides = (top..bottom).flat_map(|y| [(left, y), (right - 1, y)]);
    let ring = (left..right).flat_map(|x| [(x, top), (x, bottom - 1)]).chain(sides);
    let mut colours: Vec<_> = ring.map(|(x, y)| judge.a.at(x, y)).collect();
    colours.sort_unstable();
    colours.get(colours.len() / 2).copied().unwrap_or_default()
}

impl Mover<'_> {
    fn against_ground(&self, pixel: Pixel) -> u8 {
        self.judge.colours(pixel, self.ground).map_or(0, |mark| mark as u8)
    }

    /// Whether what the first image had here is ground, or went somewhere, if only out of sight.
    fn is_kept(&self, x: usize, y: usize) -> bool {
        let (right, down) = self.block.step;
        self.against_ground(self.judge.a.at(x, y)) != CHANGED
            || self.departed.iter().any(|area| has(area, x, y))
            || self.stepped.pixel(x.wrapping_add_signed(right), y.wrapping_add_signed(down)) != Some(CHANGED)
    }

    /// Around the block and where it came from, marks can only go.
    fn clear_around(&self, marks: &mut Marks, zone: Region) {
        for (left, y, within) in strips(zone) {
            for x in strip::columns(marks.of_any_kind(left, y) & within, left).filter(|&x| self.is_kept(x, y)) {
                let arrived = self.stepped.pixel(x, y).unwrap_or(CHANGED);
                marks.rows[y][x] = marks.rows[y][x].min(arrived).min(self.against_ground(self.judge.b.at(x, y)));
            }
        }
    }

    /// Within the block, each pixel is held against the one that it came from.
    fn compare_within(&self, marks: &mut Marks, before: &Marks, grid: &Grid) {
        let [left, top, right, bottom] = core(self.block.area).edges();
        let corners = (top..bottom).step_by(CELL).flat_map(|y| (left..right).step_by(CELL).map(move |x| (x, y)));
        for (x, y) in corners.filter(|&(x, y)| !grid.stayed(x, y, &self.stepped)) {
            for (left, y, within) in strips(Region::between(x, y, (x + CELL).min(right), (y + CELL).min(bottom))) {
                let marked = marks.of_any_kind(left, y) | before.of_any_kind(left, y);
                for x in strip::columns((marked | self.stepped.unequal(left, y)) & within, left) {
                    let is_lost = before.get(x, y) == CHANGED && !self.is_kept(x, y);
                    let mark = if is_lost { Some(CHANGED) } else { self.stepped.pixel(x, y) };
                    if let Some(mark) = mark {
                        marks.put(x, y, mark);
                    }
                }
            }
        }
    }

    /// Around the content that arrived.
    fn arrival(&self, before: &Marks) -> Option<Region> {
        let has_arrived = |&(x, y): &(usize, usize)| {
            self.against_ground(self.judge.b.at(x, y)) == CHANGED
                && self.stepped.pixel(x, y).is_some_and(|mark| mark != CHANGED)
        };
        let changed = |(left, y, within)| {
            strip::columns(before.of_kind(Mark::Changed, left, y) & within, left).map(move |x| (x, y))
        };
        let pixels = strips(self.block.area).flat_map(changed).filter(has_arrived);
        pixels.map(|(x, y)| Region::between(x, y, x + 1, y + 1)).reduce(Region::union)
    }
}

/// The blocks that moved, and the marks that are left. None if none did. `before` are the marks of `judge`.
pub fn allow_for(judge: &Judge, before: &Marks, is_lossy: bool) -> Option<(Moves, Marks)> {
    let (mut grid, size) = (Grid::new(judge, before, is_lossy), before.size);
    let blocks = grid.blocks();
    let is_anchored = grid.is_anchored(blocks.first()?.step);
    let departed: Vec<_> = blocks.iter().map(|block| source_of(core(block.area), block.step, size)).collect();
    let source = |block: &Block| source_of(block.area, block.step, size).grown(CELL, size);
    let mover = |block| {
        let ground = ground(judge, source(block));
        Mover { judge, stepped: judge.stepped(block.step), block, departed: &departed, ground }
    };
    let (movers, mut marks): (Vec<_>, _) = (blocks.iter().map(mover).collect(), before.clone());
    for mover in &movers {
        mover.clear_around(&mut marks, mover.block.area.grown(CELL, size));
        mover.clear_around(&mut marks, source(mover.block));
    }
    for mover in movers.iter() {
        mover.compare_within(&mut marks, before, &grid);
    }
    let arrival = |mover: &Mover| (mover.arrival(before).unwrap_or(mover.block.area), mover.block.step);
    Some((Moves { blocks: movers.iter().map(arrival).collect(), is_anchored }, marks))
}
