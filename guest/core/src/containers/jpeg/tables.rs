//! Quantisation tables, and the quality setting that they imply.

use super::segments::{self, Frame};

type Table = [u16; 64];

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
    /// Whether the tables are exactly that setting's.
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

pub fn quality(bytes: &[u8]) -> Option<Quality> {
    let (frame, tables) = (Frame::of(bytes)?, tables(bytes));
    let table_of = |component: usize| tables[usize::from(frame.components.get(component)?.table & 3)];
    let luma = table_of(0)?;
    let chroma = table_of(1).filter(|chroma| *chroma != luma);
    let chroma_base: Table = std::array::from_fn(|i| CHROMA_START.get(i).copied().unwrap_or(99));
    let distance = |table: &Table, base: &Table, quality: u32| -> u32 {
        let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
        let ceiling = if table.iter().any(|&v| v > 255) { 32767 } else { 255 };
        let scaled = base.iter().map(|&b| ((u32::from(b) * percent + 50) / 100).clamp(1, ceiling));
        table.iter().zip(scaled).map(|(&v, s)| s.abs_diff(v.into())).sum()
    };
    let both = |q: u32| distance(&luma, &LUMA, q) + chroma.map_or(0, |chroma| distance(&chroma, &chroma_base, q));
    let (error, estimate) = (1..=100).map(|q| (both(q), q as u8)).min()?;
    Some(Quality { estimate, standard: error == 0 })
}
