//! PNG and APNG.

use super::{Blocks, Codec, DAMAGED, Header, Layout, Want};
use crate::bytes::{be32, slice, split_at_nul, up_to};
use crate::error::{Result, malformed, short_header, unsupported};
use crate::metadata::iptc;
use crate::raster::Raster;
use std::io::{Cursor, Read};

/// The most text that one file's compressed chunks may expand to.
const MAX_INFLATED: u64 = 16 << 20;

pub struct Png;

struct Chunk<'a> {
    kind: &'a [u8],
    data: &'a [u8],
    end: usize,
}

fn chunks(bytes: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut next = Some(8);
    std::iter::from_fn(move || {
        let at = next?;
        let (kind, data) = (slice(bytes, at + 4, 4)?, slice(bytes, at + 8, be32(bytes, at)?)?);
        let end = at + 12 + data.len();
        next = (kind != b"IEND").then_some(end);
        Some(Chunk { kind, data, end })
    })
}

pub type Reader<'a> = png::Reader<Cursor<&'a [u8]>>;

/// Gives rows of eight-bit samples.
pub fn reader(bytes: &[u8]) -> Result<Reader<'_>> {
    if chunks(bytes).next().is_some_and(|c| c.kind == b"CgBI") {
        return Err(unsupported("a PNG rewritten for iOS apps (CgBI)"));
    }
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: usize::MAX });
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.ignore_checksums(true);
    decoder.read_info().map_err(malformed)
}

impl Codec for Png {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        if !bytes.starts_with(b"\x89PNG\r\n\x1a\n") {
            return Err(malformed("its signature is damaged, as happens when a file is transferred as text"));
        }
        let ihdr = chunks(bytes).find(|c| c.kind == b"IHDR" && c.data.len() >= 13).ok_or_else(short_header)?.data;
        let mode = match (ihdr[9], ihdr[8]) {
            (0, 1) => "1",
            (0, 16) => "I;16",
            (0, _) => "L",
            (2, _) => "RGB",
            (3, _) => "P",
            (4, 8) => "LA",
            (4 | 6, _) => "RGBA",
            (other, _) => return Err(malformed(format_args!("colour type {other} is undefined"))),
        };
        let before_pixels = |kind: &[u8]| chunks(bytes).take_while(|c| c.kind != b"IDAT").find(|c| c.kind == kind);
        // A default image outside the animation counts as a frame.
        let animated = before_pixels(b"acTL").and_then(|c| be32(c.data, 0));
        let frames = animated.map_or(1, |n| (n as u32).saturating_add(before_pixels(b"fcTL").is_none().into()));
        let (width, height) = be32(ihdr, 0).zip(be32(ihdr, 4)).ok_or_else(short_header)?;
        Ok(Header { frames, ..Header::still(width, height, mode) })
    }

    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let mut reader = reader(bytes)?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        let channels = reader.output_color_type().0.samples();
        if reader.info().interlaced {
            let mut raster = Raster::filled(width, height, channels, 0);
            reader.next_frame(&mut raster.data).map_err(malformed)?;
            return Ok(raster);
        }
        let keep = want == Want::Colour || want != Want::Luma && channels.is_multiple_of(2);
        let mut raster = Raster::filled(width, height, if keep { channels } else { 1 }, 0);
        for y in 0..height {
            match reader.next_row() {
                Ok(Some(row)) if row.data().len() != width * channels => {
                    return Err(malformed("its first frame is not of full size"));
                }
                Ok(Some(row)) if keep => raster.row_mut(y).copy_from_slice(row.data()),
                Ok(Some(row)) => crate::luma::convert(row.data(), channels, raster.row_mut(y)),
                Err(error) if y == 0 => return Err(malformed(error)),
                _ => {
                    warnings.push(DAMAGED.into());
                    break;
                }
            }
        }
        Ok(raster)
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let mut blocks = Blocks::default();
        let mut budget = MAX_INFLATED;
        let mut inflate = |data: &[u8]| {
            let mut out = Vec::new();
            // What inflated before an error is still worth showing.
            let _ = flate2::read::ZlibDecoder::new(data).take(budget).read_to_end(&mut out);
            budget -= out.len() as u64;
            out
        };
        let latin1 = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
        for Chunk { kind, data, .. } in chunks(bytes) {
            let (keyword, body) = split_at_nul(data);
            match kind {
                b"eXIf" => blocks.exif = Some(data.into()),
                b"iCCP" => blocks.icc = Some(inflate(up_to(body, 1, usize::MAX))),
                b"tEXt" => add_text(&mut blocks, latin1(keyword), latin1(body)),
                b"zTXt" => add_text(&mut blocks, latin1(keyword), latin1(&inflate(up_to(body, 1, usize::MAX)))),
                b"iTXt" => {
                    let text = split_at_nul(split_at_nul(up_to(body, 2, usize::MAX)).1).1;
                    let text = if body.first() == Some(&1) { inflate(text) } else { text.into() };
                    add_text(&mut blocks, latin1(keyword), String::from_utf8_lossy(&text).into());
                }
                _ => {}
            }
        }
        blocks
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        Layout::ending_at(bytes, chunks(bytes).find(|c| c.kind == b"IEND").map(|c| c.end))
    }
}

fn add_text(blocks: &mut Blocks, keyword: String, text: String) {
    // ImageMagick's profiles are a name, a length, then lines of hex.
    let profile = || hex::decode(text.split_whitespace().skip(2).collect::<String>()).unwrap_or_default();
    match keyword.as_str() {
        "XML:com.adobe.xmp" => blocks.xmp.push(text.into_bytes()),
        "Raw profile type xmp" => blocks.xmp.push(profile()),
        "Raw profile type exif" | "Raw profile type APP1" => drop(blocks.exif.get_or_insert_with(profile)),
        "Raw profile type iptc" | "Raw profile type 8bim" => blocks.iptc = iptc::unwrap(&profile()).into(),
        _ => blocks.texts.push((keyword, text)),
    }
}
