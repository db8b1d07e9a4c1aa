//! ZERO's statistics: which grids have more votes than chance allows, overall and in regions.
//!
//! The number of false alarms (NFA) is how many regions this striking a noise image would show.

use super::votes::ABSTAIN;
use crate::api::Region;
use crate::containers::Format;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::geometry::around;

/// The image is cut into this many tiles a side to see whether a grid is everywhere.
const TILES: usize = 4;
const CELL: usize = 8;

#[derive(Clone, Copy)]
pub struct Grid {
    /// `x + 8 y` of its origin.
    pub origin: u8,
    pub log_nfa: f64,
    pub region: Region,
}

/// What the checks on grids share.
pub struct Grids {
    pub votes: Raster,
    pub overall: Vec<Grid>,
    /// The origins that the file's own format may account for.
    pub native: Vec<u8>,
}

fn native_origins(image: &Image) -> Vec<u8> {
    /// HEVC, AV1, VP8 and JPEG XL all zero coefficients of blocks that start at multiples of this.
    const LATTICE: u32 = 4;
    // A picture that its container turns has its lattice start from the far edge.
    let on_lattice = |at: u8, side: u32| [0, side % LATTICE].contains(&(u32::from(at) % LATTICE));
    let size = image.header.size;
    match image.format {
        Format::Jpeg => vec![0],
        Format::WebP if crate::codecs::webp::is_lossless(image.bytes()) => Vec::new(),
        Format::Heif | Format::Avif | Format::WebP | Format::JpegXl => {
            (0..64).filter(|origin| on_lattice(origin % 8, size.width) && on_lattice(origin / 8, size.height)).collect()
        }
        _ => Vec::new(),
    }
}

impl Grids {
    pub fn of(image: &Image) -> Result<Self> {
        let votes = super::votes::votes(&*image.luma()?);
        Ok(Self { overall: overall(&votes), votes, native: native_origins(image) })
    }
}

/// log10 of Chernoff's bound on the chance of so many votes for one grid. Votes are only
/// independent from one block to the next, so both counts are divided by 64.
fn log_chance(votes: u64, pixels: u64) -> f64 {
    const CHANCE: f64 = 1.0 / 64.0;
    let share = (votes as f64 / pixels.max(1) as f64).min(1.0 - 1e-9);
    let divergence = share * (share / CHANCE).log10() + (1.0 - share) * ((1.0 - share) / (1.0 - CHANCE)).log10();
    if share > CHANCE { -(pixels as f64 / 64.0) * divergence } else { 0.0 }
}

/// The tests made: every grid in every rectangle.
fn log_tests(votes: &Raster) -> f64 {
    64f64.log10() + 2.0 * (votes.size().pixels() as f64).log10()
}

/// The grids of the whole image, strongest first: the strongest, and any other found in most tiles.
fn overall(votes: &Raster) -> Vec<Grid> {
    let mut tiles = [[0u64; 256]; TILES * TILES];
    for y in 0..votes.height {
        for (column, span) in votes.row(y).chunks(votes.width.div_ceil(TILES)).enumerate() {
            let counts = &mut tiles[y * TILES / votes.height * TILES + column];
            span.iter().for_each(|&vote| counts[usize::from(vote)] += 1);
        }
    }
    let grid = |origin: u8| {
        let total = tiles.iter().map(|tile| tile[usize::from(origin)]).sum();
        Grid {
            origin,
            log_nfa: log_tests(votes) + log_chance(total, votes.size().pixels()),
            region: votes.size().whole(),
        }
    };
    let is_widespread = |grid: &Grid| {
        2 * tiles.iter().filter(|tile| log_chance(tile[usize::from(grid.origin)], tile.iter().sum()) < -3.0).count()
            > tiles.len()
    };
    let mut grids: Vec<Grid> =
        (0..64).map(grid).filter(|grid| grid.log_nfa < 0.0 && (grid.origin == 0 || is_widespread(grid))).collect();
    grids.sort_by(|a, b| a.log_nfa.total_cmp(&b.log_nfa));
    grids
}

/// Regions that vote for a grid other than the `own` ones, the most certain first.
///
/// The paper grows regions pixel by pixel over a 19 x 19 window. Growing them over touching
/// 8 x 8 cells reaches about as far at a small part of the cost.
pub fn foreign(votes: &Raster, own: &[u8]) -> Vec<Grid> {
    let (columns, rows) = (votes.width.div_ceil(CELL), votes.height.div_ceil(CELL));
    let mut cells = vec![0u64; columns * rows];
    for y in 0..votes.height {
        for (cell, span) in cells[y / CELL * columns..].iter_mut().zip(votes.row(y).chunks(CELL)) {
            *cell |= span.iter().fold(0, |seen, &vote| seen | u64::from(vote != ABSTAIN) << (vote & 63));
        }
    }
    let others = own.iter().fold(u64::MAX, |mask, origin| mask & !(1 << origin));
    let tests = log_tests(votes);
    let (mut found, mut members) = (Vec::new(), Vec::new());
    for start in 0..cells.len() {
        while cells[start] & others != 0 {
            let origin = (cells[start] & others).trailing_zeros() as u8;
            members.clear();
            members.push(start);
            cells[start] &= !(1 << origin);
            let mut next = 0;
            while let Some(&at) = members.get(next) {
                next += 1;
                for near in around(at, columns, rows) {
                    if cells[near] >> origin & 1 == 1 {
                        cells[near] &= !(1 << origin);
                        members.push(near);
                    }
                }
            }
            // Too few cells could not be meaningful even if every pixel in them agreed.
            if members.len() as f64 * 64f64.log10() > tests {
                let (count, region) =
                    tally(votes, origin, members.iter().map(|at| (at % columns * CELL, at / columns * CELL)));
                found.extend(
                    region
                        .map(|region| Grid { origin, log_nfa: tests + log_chance(count, region.area()), region })
                        .filter(|grid| grid.log_nfa < 0.0),
                );
            }
        }
    }
    found.sort_by(|a, b| a.log_nfa.total_cmp(&b.log_nfa));
    found
}

/// The votes for one grid in the cells with these corners, and the box around them.
fn tally(votes: &Raster, origin: u8, corners: impl Iterator<Item = (usize, usize)>) -> (u64, Option<Region>) {
    let (mut count, mut region) = (0, None::<Region>);
    for (left, top) in corners {
        for y in top..(top + CELL).min(votes.height) {
            let span = &votes.row(y)[left..(left + CELL).min(votes.width)];
            if let Some((first, last)) =
                span.iter().position(|&v| v == origin).zip(span.iter().rposition(|&v| v == origin))
            {
                count += span.iter().filter(|&&v| v == origin).count() as u64;
                let part = Region::between(left + first, y, left + last + 1, y + 1);
                region = Some(region.map_or(part, |region| region.union(part)));
            }
        }
    }
    (count, region)
}
