//! The one scan of a plain JPEG, as blocks of samples.

use super::entropy::{Bits, Block, Table};
use super::idct;
use crate::containers::jpeg::segments::{self, Frame, Segment};
use crate::containers::jpeg::tables;
use crate::pixels::lanes::{eight, unseen};
use bytemuck::cast;
use wide::i16x8;

const HUFFMAN_TABLES: u8 = 0xc4;
const RESTART_INTERVAL: u8 = 0xdd;
const FIRST_RESTART: u8 = 0xd0;

pub struct Component {
    /// Its blocks in a unit, across and down.
    pub blocks: [usize; 2],
    /// For DC and AC.
    codes: [Box<Table>; 2],
    steps: [i16x8; 8],
    last_dc: i16,
}

pub struct Scan<'a> {
    bits: Bits<'a>,
    pub components: Vec<Component>,
    /// Units in a row.
    pub columns: usize,
    /// Units in all, between two restart markers, and read so far.
    units: usize,
    interval: usize,
    done: usize,
}

/// The last definition of it before the scan.
fn huffman_table(bytes: &[u8], wanted: u8) -> Option<Box<Table>> {
    let mut last_definition = None;
    for mut rest in segments::payloads(bytes, HUFFMAN_TABLES, b"") {
        while let [id, body @ ..] = rest {
            let (counts, after) = body.split_first_chunk::<16>()?;
            let (symbols, after) = after.split_at_checked(counts.iter().map(|&count| usize::from(count)).sum())?;
            (last_definition, rest) = (if *id == wanted { Some((counts, symbols)) } else { last_definition }, after);
        }
    }
    last_definition.and_then(|(counts, symbols)| Table::new(counts, symbols, wanted < 16))
}

impl<'a> Scan<'a> {
    /// Gives None unless its first scan is sequential, Huffman-coded, and has every component in order.
    pub fn open(bytes: &'a [u8], frame: &Frame) -> Option<Self> {
        let Segment { offset, payload, .. } = segments::all(bytes).find(|segment| segment.marker == segments::SOS)?;
        let [_, listed @ .., 0, 63, 0] = payload else { return None };
        (matches!(frame.marker, 0xc0 | 0xc1) && frame.precision == 8 && listed.len() == 2 * frame.components.len())
            .then_some(())?;
        let component = |(declared, &[id, codes]): (&segments::Component, &[u8; 2])| {
            // A lone component is not interleaved, whatever it declares.
            let blocks =
                if listed.len() == 2 { [1; 2] } else { [declared.horizontal, declared.vertical].map(usize::from) };
            let codes = [huffman_table(bytes, codes >> 4)?, huffman_table(bytes, 16 | codes & 15)?];
            let steps = tables::of_number(bytes, declared.table)
                .filter(|steps| id == declared.id && steps.iter().all(|&step| step < 256))?;
            Some(Component { blocks, codes, steps: cast(steps), last_dc: 0 })
        };
        let components: Vec<_> =
            frame.components.iter().zip(listed.as_chunks().0).map(component).collect::<Option<_>>()?;
        let [across, down] = components.first()?.blocks.map(|blocks| 8 * blocks.max(1));
        let interval =
            segments::payloads(bytes, RESTART_INTERVAL, b"").last().and_then(|restart| crate::bytes::be16(restart, 0));
        let (bits, columns) = (Bits::new(&bytes[offset + payload.len()..]), frame.width.div_ceil(across));
        let (units, interval) =
            (columns * frame.height.div_ceil(down), interval.filter(|&length| length > 0).unwrap_or(usize::MAX));
        Some(Self { bits, components, columns, units, interval, done: 0 })
    }

    /// Shows `take` each block of the next row of units: its component, its column and row among the blocks there, and
    /// its values. Only so many components are `detailed`; of the others a block has its mean alone. Gives None where the
    /// data is not as it should be.
    #[inline(always)]
    pub fn next_row(&mut self, detailed: usize, mut take: impl FnMut(usize, [usize; 2], Values)) -> Option<()> {
        let (mut block, zeros): (Block, _) = ([0; _], i16x8::splat(unseen(0) as i16).to_array());
        for column in 0..self.columns {
            self.bits.prepare();
            for (number, component) in self.components.iter_mut().enumerate() {
                let [across, down] = component.blocks;
                for at in 0..across * down {
                    let ([dc, ac], mut last) = (&component.codes, 0);
                    if number < detailed {
                        last = self.bits.block(dc, ac, &mut block)?;
                    } else {
                        block[0] = self.bits.pass_block(dc, ac)?;
                    }
                    component.last_dc = component.last_dc.wrapping_add(block[0]);
                    block[0] = component.last_dc;
                    let (x, y) = if across == 2 { (2 * column + at % 2, at / 2) } else { (column, at) };
                    take(number, [x, y], Values { block: &block, steps: &component.steps, last });
                    if number < detailed {
                        // The compiler would make a call to the host of plain zeros.
                        eight(|row| block.as_chunks_mut().0[row] = zeros);
                    }
                }
            }
            self.end_unit()?;
        }
        Some(())
    }

    #[inline]
    fn end_unit(&mut self) -> Option<()> {
        self.done += 1;
        if self.done >= self.interval && self.done.is_multiple_of(self.interval) && self.done < self.units {
            for component in &mut self.components {
                component.last_dc = 0;
            }
            self.bits.pass_marker(FIRST_RESTART + ((self.done / self.interval - 1) % 8) as u8)
        } else {
            (!self.bits.is_overrun()).then_some(())
        }
    }
}

/// A block before its transform.
pub struct Values<'a> {
    block: &'a Block,
    steps: &'a [i16x8; 8],
    /// The place in the file's order after which all values are zero.
    last: usize,
}

impl Values<'_> {
    /// Gives the root of the sum of its squared coefficients.
    pub fn magnitude(&self) -> f64 {
        let steps: [i16; 64] = cast(*self.steps);
        self.block
            .iter()
            .zip(steps)
            .map(|(&value, step)| (f64::from(value) * f64::from(step)).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    #[inline(always)]
    pub fn mean(&self) -> u8 {
        idct::level(i32::from(self.block[0]) * i32::from(self.steps[0].to_array()[0]))
    }

    /// Writes its samples to the first eight bytes of eight rows.
    #[inline(always)]
    pub fn write(&self, area: &mut [u8], stride: usize) {
        /// The first ten places lie in the first four rows and columns.
        const LAST_COARSE: usize = 9;
        match self.last {
            0 => put([u64::from_ne_bytes([self.mean(); 8]); 8], area, stride),
            1..=LAST_COARSE => transform::<true>(self.block, self.steps, area, stride),
            _ => transform::<false>(self.block, self.steps, area, stride),
        }
    }
}

#[inline(always)]
fn put(rows: [u64; 8], area: &mut [u8], stride: usize) {
    let words = area.as_chunks_mut().0;
    eight(|y| words[y * (stride / 8)] = rows[y].to_ne_bytes());
}

#[inline(never)]
fn transform<const IS_COARSE: bool>(block: &Block, steps: &[i16x8; 8], area: &mut [u8], stride: usize) {
    put(idct::samples::<IS_COARSE>(&eight(|row| i16x8::from_array(block.as_chunks().0[row])), steps), area, stride)
}
