//! The Huffman-coded blocks of a sequential scan (ITU-T T.81, F.2.2).

use crate::containers::jpeg::tables::ZIGZAG;
use std::cell::OnceCell;

/// Codes up to this long, which nearly all are, take one look-up.
const QUICK_BITS: u32 = 11;
/// Added to a block's place by the code that ends it. No run of zeros reaches that far.
const END_OF_BLOCK: u32 = 128;

/// What a code means: its bits with those of its value, how many places it goes on, and the mask of its value.
/// Zero stands for no code.
#[derive(Clone, Copy, Default)]
struct Meaning(u32);

impl Meaning {
    /// None for a value that eight-bit samples cannot give.
    fn new(length: u32, symbol: u8, is_dc: bool) -> Option<Self> {
        let (zeros, size) = (u32::from(symbol >> 4), u32::from(symbol & 15));
        let advance = if size == 0 && zeros < 15 { END_OF_BLOCK } else { zeros + 1 };
        (size <= 11 && !(is_dc && zeros > 0)).then_some(Self((length + size) | advance << 8 | ((1 << size) - 1) << 16))
    }
}

/// Passes over several codes and their values with one look-up.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Stride {
    bits: u8,
    /// These are the places that all of the codes go on, and that all but the last do.
    advance: u8,
    lead: u8,
}

/// A stride takes the codes that lie within so many bits. The last one's value may lie beyond them.
const STRIDE_BITS: u32 = 12;
type Strides = [Stride; 1 << STRIDE_BITS];

pub struct Table {
    quick: [Meaning; 1 << QUICK_BITS],
    /// The longer codes, by their first 16 bits less `long_start`.
    long: Vec<Meaning>,
    long_start: usize,
    strides: OnceCell<Box<Strides>>,
}

impl Table {
    /// `counts` are of the codes of each length.
    pub fn new(counts: &[u8; 16], symbols: &[u8], is_dc: bool) -> Option<Box<Self>> {
        let mut table = Box::new(Self {
            quick: [Meaning::default(); _],
            long: Vec::new(),
            long_start: 0,
            strides: OnceCell::new(),
        });
        let lengths = counts.iter().zip(1..).flat_map(|(&count, length)| std::iter::repeat_n(length, count.into()));
        let mut start = 0;
        for (length, &symbol) in lengths.zip(symbols) {
            let (end, meaning) = (start + (1 << (16 - length)), Meaning::new(length, symbol, is_dc)?);
            // No code is all ones.
            (end < 1 << 16).then_some(())?;
            if length <= QUICK_BITS {
                table.quick[start >> (16 - QUICK_BITS)..end >> (16 - QUICK_BITS)].fill(meaning);
                table.long_start = end;
            } else {
                table.long.resize(end - table.long_start, meaning);
            }
            start = end;
        }
        Some(table)
    }

    /// Gives the stride over the codes that these `STRIDE_BITS` start with. If there is none, its lead fits no block.
    fn stride(&self, start: u32) -> Stride {
        let mut stride = Stride { bits: 0, advance: 0, lead: u8::MAX };
        while u32::from(stride.bits) < STRIDE_BITS && stride.advance < 63 {
            let meaning = self.quick[(start << (32 - STRIDE_BITS) << stride.bits >> (32 - QUICK_BITS)) as usize].0;
            let (bits, value_bits) = (stride.bits + meaning as u8, (meaning >> 16).count_ones());
            if meaning == 0 || u32::from(bits) - value_bits > STRIDE_BITS {
                break;
            }
            stride = Stride { bits, advance: stride.advance + (meaning >> 8) as u8, lead: stride.advance };
        }
        stride
    }

    #[inline(always)]
    fn strides(&self) -> &Strides {
        self.strides.get_or_init(|| Box::new(std::array::from_fn(|start| self.stride(start as u32))))
    }

    /// Inlined, since a call would cost the loop its registers.
    #[inline(always)]
    fn long(&self, code: usize) -> Meaning {
        self.long.get(code.wrapping_sub(self.long_start)).copied().unwrap_or_default()
    }
}

/// Coded bytes that are at hand at one time.
const WINDOW: usize = 1 << 15;
/// The most that ten blocks can take, and a word.
const UNIT_BYTES: usize = 10 * 64 * 27 / 8 + 16;

/// The part of the reader that lives in registers.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// The next bits, from the top.
    bits: u64,
    count: u32,
    /// Where the bytes that are not yet in `bits` end, counted from the start of the window's data.
    left: usize,
}

/// Reads the data between two markers.
pub struct Bits<'a> {
    /// Not yet in the window.
    rest: &'a [u8],
    has_met_marker: bool,
    /// Without stuffing, and backwards: WebAssembly cannot swap a word's bytes. The data starts after one word.
    window: Box<[u8; WINDOW + 8]>,
    cursor: Cursor,
    /// Zero bytes after the data's end, which a sound file never reaches.
    padding: usize,
}

/// A block's values in their places, and room for any that a byte can name, which spares a check.
pub type Block = [i16; 256];

/// Where a block's place in the file lies in a `Block`.
static PLACES: [u8; 256] = {
    let (mut places, mut at) = ([64; 256], 0);
    while at < 64 {
        places[at] = ZIGZAG[at] as u8;
        at += 1;
    }
    places
};

impl Cursor {
    /// Leaves 56 bits or more, which is two codes with their values.
    #[inline(always)]
    fn refill(&mut self, window: &[u8; WINDOW + 8]) {
        let word = window[self.left % WINDOW..].first_chunk().expect("a word follows the window");
        self.bits |= u64::from_le_bytes(*word) >> (self.count & 63);
        self.left = self.left.wrapping_sub((!self.count as usize & 63) / 8);
        self.count |= 56;
    }

    /// How many places it goes on, and the value there. Bits that are no code end the block at no valid place.
    #[inline(always)]
    fn next(&mut self, table: &Table) -> (u8, i32) {
        let mut meaning = table.quick[(self.bits >> (64 - QUICK_BITS)) as usize].0;
        if meaning == 0 {
            std::hint::cold_path();
            meaning = table.long((self.bits >> 48) as usize).0;
            if meaning == 0 {
                return (u8::MAX, 0);
            }
        }
        // Shifts and `count` heed only the low six bits, so the length need not be taken out.
        let (mask, raw) = (meaning >> 16, self.bits.rotate_left(meaning) as u32 & meaning >> 16);
        (self.bits, self.count) = (self.bits.wrapping_shl(meaning), self.count.wrapping_sub(meaning));
        // A value whose first bit is 0 is negative.
        ((meaning >> 8) as u8, raw as i32 - (mask as i32 & (2 * raw as i32 - mask as i32) >> 31))
    }

    /// Passes over one code or more from this place of a block, and says how many places they go on.
    #[inline(always)]
    fn pass(&mut self, table: &Table, strides: &Strides, place: usize) -> u8 {
        let Stride { bits, advance, lead } = strides[(self.bits >> (64 - STRIDE_BITS)) as usize];
        // A full block has no code for its end, so what follows it must not be taken along.
        if place + usize::from(lead) >= 63 {
            return self.next(table).0;
        }
        (self.bits, self.count) = (self.bits.wrapping_shl(bits.into()), self.count.wrapping_sub(bits.into()));
        advance
    }
}

/// Gives the last place that a block names, unless its codes went on to no valid place.
#[inline(always)]
fn last_place(place: usize) -> Option<usize> {
    let end = END_OF_BLOCK as usize;
    (place == 63 || (end..end + 63).contains(&place)).then_some(place % end)
}

impl<'a> Bits<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        let window = vec![0; WINDOW + 8].try_into().expect("it is that long");
        Self { rest: data, has_met_marker: false, window, cursor: Cursor::default(), padding: 0 }
    }

    /// Appends to `window[..length]`, forwards, and returns the new length.
    fn unstuff(&mut self, mut length: usize) -> usize {
        const ROOM: usize = WINDOW - UNIT_BYTES;
        while !self.has_met_marker && length + 1 < ROOM {
            let some = &self.rest[..self.rest.len().min(ROOM - 1 - length)];
            let plain = memchr::memchr(0xff, some).unwrap_or(some.len());
            self.window[length..][..plain].copy_from_slice(&some[..plain]);
            (length, self.rest) = (length + plain, &self.rest[plain..]);
            match self.rest {
                [0xff, 0, rest @ ..] => (self.window[length], length, self.rest) = (0xff, length + 1, rest),
                [] | [0xff, ..] => self.has_met_marker = true,
                _ => {}
            }
        }
        length
    }

    /// Must precede each unit of up to ten blocks.
    #[inline]
    pub fn prepare(&mut self) {
        if self.cursor.left < UNIT_BYTES && !self.has_met_marker {
            self.slide();
        }
    }

    fn slide(&mut self) {
        let kept = self.cursor.left;
        self.window.copy_within(8..8 + kept, 0);
        self.window[..kept].reverse();
        let length = self.unstuff(kept);
        self.padding = if self.has_met_marker { UNIT_BYTES - 8 } else { 0 };
        self.cursor.left = length + self.padding;
        self.window[length..self.cursor.left + 8].fill(0);
        self.window[..self.cursor.left + 8].reverse();
    }

    /// Bits of the data that are still unread. It is negative once the padding has been read.
    fn unread(&self) -> isize {
        8 * (self.cursor.left as isize - self.padding as isize) + (self.cursor.count & 63) as isize
    }

    pub fn is_overrun(&self) -> bool {
        self.unread() < 0
    }

    /// Goes on after this marker. None unless the data was used up, and the marker follows it.
    pub fn pass_marker(&mut self, marker: u8) -> Option<()> {
        let after = self.rest.strip_prefix(&[0xff, marker])?;
        (self.has_met_marker && (0..8).contains(&self.unread())).then_some(())?;
        (self.rest, self.has_met_marker, self.cursor, self.padding) = (after, false, Cursor::default(), 0);
        Some(())
    }

    /// Fills in a block of zeros, with the difference in place of the DC value. Returns the last place
    /// that the file names. Inlined into a larger function, it would lose its registers.
    #[inline(never)]
    pub fn block(&mut self, dc: &Table, ac: &Table, block: &mut Block) -> Option<usize> {
        let (mut cursor, window) = (self.cursor, &*self.window);
        cursor.refill(window);
        let (advance, difference) = cursor.next(dc);
        (advance != u8::MAX).then_some(())?;
        block[0] = difference as i16;
        let mut place = 0usize;
        // A macro, since the compiler does not inline a closure so often.
        macro_rules! is_last_value {
            () => {{
                let (advance, value) = cursor.next(ac);
                place += usize::from(advance);
                block[usize::from(PLACES[place % 256])] = value as i16;
                place >= 63
            }};
        }
        // Unrolled, because each turn of a loop in the sandbox also checks its deadline.
        while !is_last_value!() {
            cursor.refill(window);
            if is_last_value!() || is_last_value!() {
                break;
            }
            cursor.refill(window);
            if is_last_value!() || is_last_value!() {
                break;
            }
            cursor.refill(window);
            if is_last_value!() {
                break;
            }
        }
        self.cursor = cursor;
        last_place(place)
    }

    /// Does as `block` does, but gives only the difference of the DC value, in about half the time.
    #[inline(never)]
    pub fn pass_block(&mut self, dc: &Table, ac: &Table) -> Option<i16> {
        let (mut cursor, window, strides) = (self.cursor, &*self.window, ac.strides());
        cursor.refill(window);
        let (advance, difference) = cursor.next(dc);
        (advance != u8::MAX).then_some(())?;
        let mut place = 0usize;
        macro_rules! is_last_stride {
            () => {{
                place += usize::from(cursor.pass(ac, strides, place));
                place >= 63
            }};
        }
        while !is_last_stride!() {
            cursor.refill(window);
            if is_last_stride!() || is_last_stride!() {
                break;
            }
            cursor.refill(window);
            if is_last_stride!() {
                break;
            }
        }
        self.cursor = cursor;
        last_place(place).map(|_| difference as i16)
    }
}
