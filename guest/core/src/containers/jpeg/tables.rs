//! Quantisation tables, and the quality setting that they imply.

use super::segments::{self, Frame};

pub type Table = [u16; 64];

/// This says where each step of a table, which is stored in zigzag order, stands in a block.
pub const ZIGZAG: [usize; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21,
    28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54,
    47, 55, 62, 63,
];

/// The example tables of ITU-T T.81 annex K, in zigzag order, which libjpeg scales by quality.
const LUMA: Table = [
    16, 11, 12, 14, 12, 10, 16, 14, 13, 14, 18, 17, 16, 19, 24, 40, 26, 24, 22, 22, 24, 49, 35, 37, 29, 40, 58, 51, 61,
    60, 57, 51, 56, 55, 64, 72, 92, 78, 64, 68, 87, 69, 55, 56, 80, 109, 81, 87, 95, 98, 103, 104, 103, 62, 77, 113,
    121, 112, 100, 120, 92, 101, 103, 99,
];
const CHROMA_START: [u16; 14] = [17, 18, 18, 24, 21, 24, 47, 26, 26, 47, 99, 66, 56, 66];

pub struct Quality {
    /// The libjpeg setting whose tables are nearest.
    pub estimate: u8,
    /// This says whether the tables are exactly that setting's.
    pub standard: bool,
}

fn tables(bytes: &[u8]) -> [Option<Table>; 4] {
    let mut tables = [None; 4];
    for mut rest in segments::payloads(bytes, 0xdb, b"") {
        while let [spec, body @ ..] = rest {
            let width = if spec >> 4 == 0 { 1 } else { 2 };
            let Some((values, after)) = body.split_at_checked(64 * width) else { break };
            let value = |i: usize| values[i * width..][..width].iter().fold(0, |v, &b| v << 8 | u16::from(b));
            tables[usize::from(spec & 3)] = Some(std::array::from_fn(value));
            rest = after;
        }
    }
    tables
}

fn scaled(base: &Table, quality: u32, ceiling: u32) -> Table {
    let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
    base.map(|step| ((u32::from(step) * percent + 50) / 100).clamp(1, ceiling) as u16)
}

fn in_block_order(zigzag: Table) -> Table {
    let mut table = [0; 64];
    ZIGZAG.iter().zip(zigzag).for_each(|(&place, step)| table[place] = step);
    table
}

/// libjpeg's for a quality from 1 to 100, in the order of a block.
pub fn standard_luma_table(quality: u8) -> Table {
    in_block_order(scaled(&LUMA, quality.into(), 255))
}

/// Gives a table in the order of a block.
pub fn of_number(bytes: &[u8], number: u8) -> Option<Table> {
    tables(bytes).get(usize::from(number))?.map(in_block_order)
}

/// The file's own, in the order of a block.
pub fn luma_table(bytes: &[u8]) -> Option<Table> {
    of_number(bytes, Frame::of(bytes)?.components.first()?.table & 3)
}

pub fn quality(bytes: &[u8]) -> Option<Quality> {
    let (frame, tables) = (Frame::of(bytes)?, tables(bytes));
    let table_of = |component: usize| tables[usize::from(frame.components.get(component)?.table & 3)];
    let luma = table_of(0)?;
    let chroma = table_of(1).filter(|chroma| *chroma != luma);
    let chroma_base: Table = std::array::from_fn(|i| CHROMA_START.get(i).copied().unwrap_or(99));
    let distance = |table: &Table, base: &Table, quality: u32| -> u32 {
        let ceiling = if table.iter().any(|&v| v > 255) { 32767 } else { 255 };
        table.iter().zip(scaled(base, quality, ceiling)).map(|(&stored, step)| u32::from(stored.abs_diff(step))).sum()
    };
    let both = |q: u32| distance(&luma, &LUMA, q) + chroma.map_or(0, |chroma| distance(&chroma, &chroma_base, q));
    let (error, estimate) = (1..=100).map(|q| (both(q), q as u8)).min()?;
    Some(Quality { estimate, standard: error == 0 })
}
