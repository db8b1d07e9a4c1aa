//! ZERO's statistics: which grids have more votes than chance allows, overall and in regions.
//!
//! The number of false alarms (NFA) is how many regions this striking a noise image would show.

use super::votes::ABSTAIN;
use crate::api::Region;
use crate::containers::Format;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::area::Area;
use crate::pixels::geometry::around;
use crate::pixels::lanes::eight;

/// The image is cut into this many tiles a side to see whether a grid is everywhere.
const TILES: usize = 4;
const CELL: usize = 8;

#[derive(Clone, Copy)]
pub struct Grid {
    /// `x + 8 y` of its origin.
    pub origin: u8,
    pub log_nfa: f64,
}

/// A part of the picture with a grid of its own.
pub struct Patch {
    pub grid: Grid,
    pub region: Region,
    pub area: Area,
    votes: u64,
    /// It is false if its grid is that of the whole picture, which only shows best here, or of all but a paste.
    pub is_confined: bool,
}

/// This is what the checks on grids share.
pub struct Grids {
    pub overall: Vec<Grid>,
    /// The most certain first.
    pub foreign: Vec<Patch>,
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
        let (mut overall, native) = (overall(&votes), native_origins(image));
        // The format's own grid is not foreign even where it is too faint to be found overall.
        let mut innocent: Vec<u8> = overall.iter().map(|grid| grid.origin).chain(native.iter().copied()).collect();
        innocent.push(0);
        if native.is_empty() && Census::of(&votes).confines(0, &patches(&votes, |origin| origin == 0)) {
            overall.retain(|grid| grid.origin != 0);
            innocent.retain(|&origin| origin != 0);
        }
        let mut foreign = patches(&votes, |origin| !innocent.contains(&origin));
        if !foreign.is_empty() {
            let census = Census::of(&votes);
            let confined: Vec<bool> = (0..64).map(|origin| census.confines(origin, &foreign)).collect();
            for patch in foreign.iter_mut() {
                patch.is_confined = confined[usize::from(patch.grid.origin)];
            }
        }
        Ok(Self { overall, foreign, native })
    }
}

/// Gives `take` the votes of a row, each with its cell and how often it stands there in a run. Most cells are of one mind.
#[inline(always)]
fn for_each_run(row: &[u8], mut take: impl FnMut(usize, u8, u64)) {
    let (cells, rest) = row.as_chunks::<CELL>();
    for (number, cell) in cells.iter().enumerate() {
        let word = u64::from_le_bytes(*cell);
        if word == word.rotate_left(8) {
            take(number, cell[0], CELL as u64);
        } else {
            eight(|x| take(number, cell[x], 1));
        }
    }
    rest.iter().for_each(|&vote| take(cells.len(), vote, 1));
}

/// How many pixels of the whole picture vote for each grid.
struct Census([u64; 256]);

impl Census {
    fn of(votes: &Raster) -> Self {
        let mut counts = [0; 256];
        for_each_run(&votes.data, |_, vote, length| counts[usize::from(vote)] += length);
        counts[usize::from(ABSTAIN)] = 0;
        Self(counts)
    }

    /// Whether a grid shows in a lesser part of the picture, its patches, and nowhere else. A fine JPEG that was
    /// converted or cropped shows its grid best in some parts, but more often than chance everywhere.
    fn confines(&self, origin: u8, patches: &[Patch]) -> bool {
        /// Of the votes outside. Chance gives one in 64.
        const MAX_SHARE: f64 = 2.0 / 64.0;
        let (cast, for_origin) = (self.0.iter().sum::<u64>(), self.0[usize::from(origin)]);
        let inside: u64 = patches.iter().filter(|patch| patch.grid.origin == origin).map(|patch| patch.votes).sum();
        2 * inside < cast && ((for_origin - inside) as f64) < MAX_SHARE * (cast - inside) as f64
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
            for_each_run(span, |_, vote, length| counts[usize::from(vote)] += length);
        }
    }
    let grid = |origin: u8| {
        let total = tiles.iter().map(|tile| tile[usize::from(origin)]).sum();
        Grid { origin, log_nfa: log_tests(votes) + log_chance(total, votes.size().pixels()) }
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

/// For each cell, a bit for every grid that has a vote in it.
fn grids_by_cell(votes: &Raster) -> Vec<u64> {
    let columns = votes.width.div_ceil(CELL);
    let mut cells = vec![0u64; columns * votes.height.div_ceil(CELL)];
    for y in 0..votes.height {
        let row = &mut cells[y / CELL * columns..];
        for_each_run(votes.row(y), |cell, vote, _| row[cell] |= u64::from(vote != ABSTAIN) << (vote & 63));
    }
    cells
}

/// Moves the cells of one grid that are connected with `start` out of the map and into `members`.
fn take_group(cells: &mut [u64], columns: usize, start: usize, origin: u8, members: &mut Vec<usize>) {
    members.clear();
    members.push(start);
    cells[start] &= !(1 << origin);
    let mut next = 0;
    while let Some(&at) = members.get(next) {
        next += 1;
        for near in around(at, columns, cells.len() / columns) {
            if cells[near] >> origin & 1 == 1 {
                cells[near] &= !(1 << origin);
                members.push(near);
            }
        }
    }
}

/// Regions that vote for one of the wanted grids, the most certain first.
///
/// The paper grows regions pixel by pixel over a 19 x 19 window. Growing them over touching
/// 8 x 8 cells reaches about as far at a small part of the cost.
fn patches(votes: &Raster, is_wanted: impl Fn(u8) -> bool) -> Vec<Patch> {
    let (mut cells, columns, tests) = (grids_by_cell(votes), votes.width.div_ceil(CELL), log_tests(votes));
    let wanted = (0..64).filter(|&origin| is_wanted(origin)).fold(0u64, |mask, origin| mask | 1 << origin);
    let (mut patches, mut members) = (Vec::new(), Vec::new());
    for start in 0..cells.len() {
        while cells[start] & wanted != 0 {
            let origin = (cells[start] & wanted).trailing_zeros() as u8;
            take_group(&mut cells, columns, start, origin, &mut members);
            // Too few cells could not be meaningful even if every pixel in them agreed.
            if members.len() as f64 * 64f64.log10() > tests {
                let area = Area { cells: members.iter().map(|at| [at % columns, at / columns]).collect(), side: CELL };
                patches.extend(patch(votes, origin, area));
            }
        }
    }
    patches.sort_by(|a, b| a.grid.log_nfa.total_cmp(&b.grid.log_nfa));
    patches
}

/// If the area has more votes for this grid than chance allows.
fn patch(votes: &Raster, origin: u8, area: Area) -> Option<Patch> {
    let (count, region) = tally(votes, origin, area.cells.iter().map(|[column, row]| (column * CELL, row * CELL)));
    let region = region?;
    let log_nfa = log_tests(votes) + log_chance(count, region.area());
    (log_nfa < 0.0).then_some(Patch { grid: Grid { origin, log_nfa }, region, area, votes: count, is_confined: false })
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
