//! The compression schemes of a TIFF strip or tile.

use super::page::{JPEG, Page, RGB, YCBCR};
use crate::api::{Region, Size};
use crate::bytes::up_to;
use crate::codecs::{Want, jpeg, webp};
use crate::containers::{ifd::tag, jpeg::segments};
use crate::error::{Result, malformed, unsupported};
use crate::pixels::Raster;
use fax::{BitReader, maps};
use std::io::Read;

const UNCOMPRESSED: u64 = 1;
const FAX_RUNS: u64 = 2;
const FAX_GROUP_3: u64 = 3;
const FAX_GROUP_4: u64 = 4;
pub const LZW: u64 = 5;
pub const DEFLATE: u64 = 8;
const PACK_BITS: u64 = 32773;
pub const OLD_DEFLATE: u64 = 32946;
pub const XZ: u64 = 34925;
pub const ZSTD: u64 = 50000;
const WEBP: u64 = 50001;

/// Rows of `width` pixels. Damaged data gives fewer than `rows`.
pub fn expand(
    page: &Page,
    data: &[u8],
    width: usize,
    rows: usize,
    samples: usize,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let length = (width * samples * page.bits).div_ceil(8) * rows;
    let reversed: Vec<u8>;
    let data = if page.tags.uint(tag::FILL_ORDER) == Some(2) && page.compression != JPEG {
        reversed = data.iter().map(|b| b.reverse_bits()).collect();
        &reversed
    } else {
        data
    };
    let read = |reader: &mut dyn Read| {
        let mut out = Vec::new();
        // The rows before an error are kept; the caller reports the shortfall.
        let _ = reader.take(length as u64).read_to_end(&mut out);
        out
    };
    let out = match page.compression {
        UNCOMPRESSED => up_to(data, 0, length).into(),
        FAX_RUNS | FAX_GROUP_3 | FAX_GROUP_4 => fax_rows(page, data, width, rows)?,
        LZW => lzw(data, length),
        JPEG => return jpeg_piece(page, data, width, samples, warnings),
        DEFLATE | OLD_DEFLATE => read(&mut flate2::read::ZlibDecoder::new(data)),
        PACK_BITS => unpack_bits(data, length),
        XZ => read(&mut lzma_rust2::XzReader::new(data, false)),
        ZSTD => read(&mut ruzstd::decoding::StreamingDecoder::new(data).map_err(malformed)?),
        WEBP => return webp_piece(page, data, width, samples),
        other => return Err(unsupported(format_args!("a TIFF with compression scheme {other}"))),
    };
    let mut sampling = page.tags.uints(tag::YCBCR_SUBSAMPLING).map(|v| v.clamp(1, 4) as usize);
    match (sampling.next().unwrap_or(2), sampling.next().unwrap_or(2)) {
        (across, down) if page.photometric == YCBCR && samples == 3 && across * down > 1 => {
            Ok(spread_chroma(&out, width, across, down))
        }
        _ => Ok(out),
    }
}

/// Subsampled YCbCr is stored in blocks: their Y samples, then one Cb and one Cr.
fn spread_chroma(data: &[u8], width: usize, across: usize, down: usize) -> Vec<u8> {
    let block = across * down + 2;
    let mut out = Vec::new();
    for (band, y) in
        data.chunks_exact(width.div_ceil(across) * block).flat_map(|band| (0..down).map(move |y| (band, y)))
    {
        for x in 0..width {
            let samples = &band[x / across * block..][..block];
            out.extend([samples[y * across + x % across], samples[block - 2], samples[block - 1]]);
        }
    }
    out
}

/// PackBits, up to `length` bytes.
pub fn unpack_bits(mut data: &[u8], length: usize) -> Vec<u8> {
    let mut out = Vec::new();
    while let ([code, rest @ ..], true) = (data, out.len() < length) {
        let taken = match *code {
            ..128 => up_to(rest, 0, usize::from(*code) + 1),
            128 => &[],
            _ => up_to(rest, 0, 1),
        };
        (0..if *code > 128 { 257 - usize::from(*code) } else { 1 }).for_each(|_| out.extend(taken));
        data = &rest[taken.len()..];
    }
    out.truncate(length);
    out
}

fn lzw(mut data: &[u8], length: usize) -> Vec<u8> {
    use weezl::{BitOrder, LzwStatus, decode::Decoder};
    // Before TIFF 6, codes were packed from the low bit; the opening clear code tells which.
    let is_old = matches!(data, [0, second, ..] if second & 1 == 1);
    let mut decoder =
        if is_old { Decoder::new(BitOrder::Lsb, 8) } else { Decoder::with_tiff_size_switch(BitOrder::Msb, 8) };
    let (mut out, mut filled) = (vec![0; length], 0);
    while filled < length {
        let step = decoder.decode_bytes(data, &mut out[filled..]);
        (data, filled) = (&data[step.consumed_in..], filled + step.consumed_out);
        if !matches!(step.status, Ok(LzwStatus::Ok)) {
            break;
        }
    }
    out.truncate(filled);
    out
}

fn jpeg_piece(page: &Page, data: &[u8], width: usize, samples: usize, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
    // The TIFF tags name the colour space; an Adobe segment passes that on to the decoder.
    let transform = [u8::from(page.photometric == YCBCR)];
    let adobe = [&b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0"[..], &transform].concat();
    let tables = page.tags.bytes(tag::JPEG_TABLES).map_or(&[][..], |t| up_to(t, 2, t.len().saturating_sub(4)));
    let colour_space = if samples >= 3 && page.photometric >= RGB { &adobe[..] } else { &[] };
    let stream = [b"\xff\xd8", colour_space, tables, up_to(data, 2, usize::MAX)].concat();
    let piece = checked_jpeg(page, &stream, warnings)?;
    if piece.channels != samples || piece.width < width || page.bits != 8 {
        return Err(malformed("a JPEG strip does not fit the TIFF's tags"));
    }
    Ok(piece.cropped(Region::between(0, 0, width, piece.height)).data)
}

fn webp_piece(page: &Page, data: &[u8], width: usize, samples: usize) -> Result<Vec<u8>> {
    let height = page.tags.uint(tag::TILE_LENGTH).map_or(page.size.height, |rows| rows as u32);
    let piece = webp::decode_still(data, Size { width: width as u32, height })?;
    if piece.width != width || page.bits != 8 || !matches!(samples, 3 | 4) {
        return Err(malformed("a WebP strip does not fit the TIFF's tags"));
    }
    Ok(piece.with_channels(samples).data)
}

fn checked_jpeg(page: &Page, stream: &[u8], warnings: &mut Vec<String>) -> Result<Raster> {
    if segments::Frame::of(stream).is_some_and(|f| (f.width * f.height) as u64 > (page.size.pixels() * 4).max(1 << 24))
    {
        return Err(malformed("a JPEG strip is larger than the image"));
    }
    jpeg::samples(stream, Want::Colour, warnings)
}

/// The withdrawn JPEG scheme of TIFF 6, where it points at a whole JPEG stream.
pub fn old_jpeg(page: &Page, warnings: &mut Vec<String>) -> Result<Raster> {
    let start = page.tags.uint(tag::JPEG_OFFSET).or_else(|| Some(page.pieces().next()?.0)).unwrap_or(0);
    let stream = up_to(page.tags.reader.bytes, start as usize, usize::MAX);
    if !stream.starts_with(b"\xff\xd8") {
        return Err(unsupported("a TIFF with old-style JPEG tables in its tags"));
    }
    let raster = checked_jpeg(page, stream, warnings)?;
    Ok(page.size.whole().intersection(raster.size().whole()).map(|both| raster.cropped(both)).unwrap_or(raster))
}

/// CCITT rows, with black as 1.
fn fax_rows(page: &Page, data: &[u8], width: usize, rows: usize) -> Result<Vec<u8>> {
    if width > usize::from(u16::MAX) || page.bits != 1 {
        return Err(unsupported("a fax-coded TIFF that is over 65535 pixels wide or not bilevel"));
    }
    // Code tables look ahead, so the last row needs something after it.
    let padded = [data, &[0; 2]].concat();
    let mut reader = fax::slice_reader(&padded);
    let two_dimensional = page.tags.uint(tag::T4_OPTIONS).is_some_and(|options| options & 1 == 1);
    let (mut out, mut above) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let relative = match page.compression {
            FAX_RUNS => reader.consume(reader.bits_to_byte_boundary()).ok().map(|()| false),
            FAX_GROUP_3 => skip_end_of_line(&mut reader).and_then(|()| Some(two_dimensional && bit(&mut reader)? == 0)),
            _ => Some(true),
        };
        let Some(changes) = relative.and_then(|relative| fax_row(&mut reader, relative.then_some(&above), width))
        else {
            break;
        };
        let mut row = vec![0u8; width.div_ceil(8)];
        for black in changes.chunks(2) {
            (black[0]..black.get(1).map_or(width, |&end| end.min(width))).for_each(|x| row[x / 8] |= 0x80 >> (x % 8));
        }
        out.extend(row);
        above = changes;
    }
    Ok(out)
}

fn bit(reader: &mut impl BitReader) -> Option<u16> {
    let bit = reader.peek(1)?;
    reader.consume(1).ok().map(|()| bit)
}

fn skip_end_of_line(reader: &mut impl BitReader) -> Option<()> {
    let mut zeros = 0;
    loop {
        match bit(reader)? {
            0 => zeros += 1,
            _ if zeros >= 11 => return Some(()),
            _ => zeros = 0,
        }
    }
}

/// The columns where one row changes colour (ITU-T T.4), coded alone or against the row above.
fn fax_row(reader: &mut impl BitReader, above: Option<&Vec<usize>>, width: usize) -> Option<Vec<usize>> {
    fn run(reader: &mut impl BitReader, black: bool) -> Option<usize> {
        let mut total = 0;
        loop {
            let part = if black { maps::black::decode(reader)? } else { maps::white::decode(reader)? };
            total = usize::from(part).checked_add(total)?;
            if part < 64 {
                return Some(total);
            }
        }
    }
    let mut changes: Vec<usize> = Vec::new();
    // None is the imaginary pixel before the first.
    let mut at: Option<usize> = None;
    while at < Some(width) {
        let (black, from) = (changes.len() % 2 == 1, at.unwrap_or(0));
        let Some(above) = above else {
            changes.push(from.saturating_add(run(reader, black)?));
            at = changes.last().copied();
            continue;
        };
        let next = above.partition_point(|&x| Some(x) <= at);
        let next = next + usize::from(next % 2 != changes.len() % 2);
        let edge = |i: usize| above.get(i).map_or(width, |&x| x.min(width));
        match maps::mode::decode(reader)? {
            maps::Mode::Pass => {
                at = Some(edge(next + 1));
                continue;
            }
            maps::Mode::Vertical(delta) => {
                changes.push(edge(next).checked_add_signed(delta.into()).filter(|&x| x >= from)?)
            }
            maps::Mode::Horizontal => {
                let first = from.saturating_add(run(reader, black)?);
                changes.extend([first, first.saturating_add(run(reader, !black)?)]);
            }
            _ => return None,
        }
        at = changes.last().copied();
    }
    Some(changes)
}
