//! PNG and APNG.

use super::png_rows::Rows;
use super::{Codec, DAMAGED, Frames, Header, Want};
use crate::bytes::{be32, slice, split_at_nul, up_to};
use crate::containers::photoshop;
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed, short_header, unsupported};
use crate::pixels::Raster;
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

fn before_pixels<'a>(bytes: &'a [u8], kind: &[u8]) -> Option<Chunk<'a>> {
    chunks(bytes).take_while(|chunk| chunk.kind != b"IDAT").find(|chunk| chunk.kind == kind)
}

/// The rows and their channels, unless the image is interlaced.
pub fn rows(bytes: &[u8]) -> Result<Option<(Rows<'_>, usize)>> {
    let reader = reader(bytes)?;
    let (info, channels) = (reader.info(), reader.output_color_type().0.samples());
    if info.frame_control.is_some_and(|first| (first.width, first.height) != info.size()) {
        return Err(malformed("its first frame is not of full size"));
    }
    // A chunk that is cut short still holds rows.
    let rest = up_to(bytes, chunks(bytes).last().map_or(0, |last| last.end), usize::MAX);
    let cut = (up_to(rest, 4, 4) == b"IDAT").then(|| &rest[8..]);
    let data = chunks(bytes).filter(|c| c.kind == b"IDAT").map(|c| c.data).chain(cut).collect();
    Ok((!info.interlaced).then(|| (Rows::new(reader, data), channels)))
}

fn reader(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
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
        // A default image outside the animation counts as a frame.
        let animated = before_pixels(bytes, b"acTL").and_then(|c| be32(c.data, 0));
        let frames = animated.map_or(1, |n| (n as u32).saturating_add(before_pixels(bytes, b"fcTL").is_none().into()));
        let (width, height) = be32(ihdr, 0).zip(be32(ihdr, 4)).ok_or_else(short_header)?;
        Ok(Header { frames, ..Header::still(width, height, mode) })
    }

    fn decode(&self, bytes: &[u8], want: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let size = self.header(bytes)?.size;
        let (width, height) = (size.width as usize, size.height as usize);
        let Some((mut rows, channels)) = rows(bytes)? else {
            let mut reader = reader(bytes)?;
            let mut raster = Raster::filled(width, height, reader.output_color_type().0.samples(), 0);
            reader.next_frame(&mut raster.data).map_err(malformed)?;
            return Ok(raster);
        };
        let keep = want == Want::Colour;
        let is_seen_through = want != Want::Luma && channels.is_multiple_of(2);
        let mut raster = Raster::filled(width, height, if keep { channels } else { 1 }, 0);
        for y in 0..height {
            match rows.next_row() {
                Ok(row) if keep => raster.row_mut(y).copy_from_slice(row),
                Ok(row) if is_seen_through => {
                    let line = Raster { width, height: 1, channels, data: row.into() }.on_white();
                    crate::pixels::luma::convert(&line.data, line.channels, raster.row_mut(y))
                }
                Ok(row) => crate::pixels::luma::convert(row, channels, raster.row_mut(y)),
                Err(error) if y == 0 => return Err(error),
                _ => {
                    warnings.push(DAMAGED.into());
                    // Filler is transparent where there is alpha.
                    raster.data[y * width..]
                        .iter_mut()
                        .filter(|_| is_seen_through && !keep)
                        .for_each(|level| *level = 255);
                    break;
                }
            }
        }
        Ok(raster)
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, _: u64) -> Result<Frames<'a>> {
        let decoder = image::codecs::png::PngDecoder::new(Cursor::new(bytes)).and_then(|decoder| decoder.apng());
        let has_default_image = before_pixels(bytes, b"fcTL").is_none();
        Ok(super::frames::of_animation(decoder.map_err(malformed)?, first - usize::from(has_default_image)))
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let mut blocks = Blocks::default();
        let (mut budget, mut damage) = (MAX_INFLATED, None);
        let mut inflate = |data: &[u8]| {
            let mut out = Vec::new();
            // What inflated before an error is still worth showing.
            if flate2::read::ZlibDecoder::new(data).take(budget).read_to_end(&mut out).is_err() {
                damage = Some("A compressed chunk is damaged");
            }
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
        Blocks {
            damage: if budget == 0 { Some("The compressed chunks expand to over 16 MiB") } else { damage },
            ..blocks
        }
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
        "Raw profile type iptc" | "Raw profile type 8bim" => blocks.iptc = photoshop::iptc_records(&profile()).into(),
        _ => blocks.texts.push((keyword, text)),
    }
}
