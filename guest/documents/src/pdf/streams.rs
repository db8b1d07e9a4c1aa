//! Decodes a PDF's streams within the limits.

use crate::api::{Result, damaged};
use crate::limits::Budget;
use flate2::read::ZlibDecoder;
use hayro_syntax::Filter;
use hayro_syntax::object::Stream;
use hayro_syntax::object::stream::{FilterResult, ImageDecodeParams};
use std::borrow::Cow;
use std::io::{self, Read};

/// Deflate expands by no more.
const MAX_RATIO: u64 = 1032;

/// The library inflates without a limit, so a stream that could pass ours is first counted without being kept.
fn admit(stream: &Stream, budget: &Budget) -> Result<()> {
    let (raw, most) = (stream.raw_data(), budget.limits.max_part_bytes);
    if stream.filters().first() != Some(&Filter::FlateDecode) || raw.len() as u64 * MAX_RATIO <= most {
        return Ok(());
    }
    let length = io::copy(&mut ZlibDecoder::new(&raw[..]).take(most.saturating_add(1)), &mut io::sink()).unwrap_or(0);
    budget.allow_part(length).or_else(|excess| budget.spend(length).and(Err(excess)))
}

pub fn data<'a>(stream: &Stream<'a>, budget: &Budget) -> Result<Cow<'a, [u8]>> {
    admit(stream, budget)?;
    let data = stream.decoded_data().map_err(|_| damaged("part", "its data is damaged"))?;
    budget.spend(data.len() as u64).map(|()| data)
}

/// Samples are bounded by the pixel limit and not counted: a blank scan unpacks to a thousand times its size.
pub fn samples<'a>(stream: &Stream<'a>, params: &ImageDecodeParams, budget: &Budget) -> Result<FilterResult<'a>> {
    admit(stream, budget)?;
    stream.decoded_image(params).map_err(|_| damaged("picture", "its data is damaged"))
}

fn ascii85(text: &[u8]) -> Option<Vec<u8>> {
    let text = text.trim_ascii_start();
    let digits = text.strip_prefix(b"<~").unwrap_or(text).iter().take_while(|&&digit| digit != b'~');
    let digits: Vec<u8> = digits
        .filter(|digit| !digit.is_ascii_whitespace())
        .flat_map(|&digit| if digit == b'z' { std::iter::repeat_n(b'!', 5) } else { std::iter::repeat_n(digit, 1) })
        .collect();
    let mut out = Vec::new();
    for group in digits.chunks(5) {
        let mut padded = group.iter().copied().chain(std::iter::repeat(b'u')).take(5);
        let word =
            padded.try_fold(0u32, |word, digit| word.checked_mul(85)?.checked_add(digit.checked_sub(b'!')?.into()))?;
        out.extend(&word.to_be_bytes()[..group.len() - 1]);
    }
    Some(out)
}

/// The JPEG file in a stream whose last filter is DCT. The library can undo only all filters or none.
pub fn jpeg(stream: &Stream, budget: &Budget) -> Option<Vec<u8>> {
    let filters = stream.filters();
    let (Filter::DctDecode, wrappings) = filters.split_last()? else { return None };
    let unwrap = |data: Vec<u8>, filter: &Filter| match filter {
        Filter::Crypt => Some(data),
        Filter::FlateDecode => budget.unpack(ZlibDecoder::new(&data[..]), 0).ok(),
        Filter::Ascii85Decode => ascii85(&data),
        Filter::AsciiHexDecode => hex::decode(data.into_iter().filter(u8::is_ascii_hexdigit).collect::<Vec<_>>()).ok(),
        _ => None,
    };
    wrappings.iter().try_fold(stream.raw_data().into_owned(), unwrap)
}
