//! GIF.

use super::{Codec, DAMAGED, Frames, Header, Want};
use crate::bytes::{le16, slice, up_to};
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed, short_header};
use crate::pixels::Raster;

pub struct Gif;

#[derive(Default)]
struct Structure<'a> {
    frames: u32,
    /// The first frame's right and bottom edges, and its palette.
    first: Option<(usize, usize, &'a [u8])>,
    comments: Vec<Vec<u8>>,
    end: Option<usize>,
}

impl<'a> Structure<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let mut structure = Self::default();
        structure.end = structure.walk(bytes);
        structure
    }

    fn walk(&mut self, bytes: &'a [u8]) -> Option<usize> {
        let palette = |flags: u8, at: usize| slice(bytes, at, if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) });
        let global = palette(*bytes.get(10)?, 13)?;
        let mut at = 13 + global.len();
        loop {
            let mut comment = None;
            match *bytes.get(at)? {
                b';' => return Some(at + 1),
                b',' => {
                    let local = palette(*bytes.get(at + 9)?, at + 10)?;
                    let edge = |axis: usize| Some(le16(bytes, at + 1 + axis)? + le16(bytes, at + 5 + axis)?);
                    self.first.get_or_insert((edge(0)?, edge(2)?, if local.is_empty() { global } else { local }));
                    self.frames += 1;
                    at += 11 + local.len();
                }
                b'!' => {
                    comment = (*bytes.get(at + 1)? == 0xfe).then(Vec::new);
                    at += 2;
                }
                _ => {
                    at += 1;
                    continue;
                }
            }
            while let length @ 1.. = usize::from(*bytes.get(at)?) {
                if let Some(text) = &mut comment {
                    text.extend(up_to(bytes, at + 1, length));
                }
                at += 1 + length;
            }
            self.comments.extend(comment);
            at += 1;
        }
    }
}

impl Codec for Gif {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let structure = Structure::of(bytes);
        let (right, bottom, palette) = structure.first.ok_or_else(|| malformed("it holds no frame"))?;
        let (width, height) = le16(bytes, 6).zip(le16(bytes, 8)).ok_or_else(short_header)?;
        let is_ramp = palette.iter().enumerate().all(|(i, &v)| usize::from(v) == i / 3);
        Ok(Header {
            frames: structure.frames,
            ..Header::still(width.max(right), height.max(bottom), if is_ramp { "L" } else { "P" })
        })
    }

    fn decode(&self, bytes: &[u8], _: Want, warnings: &mut Vec<String>) -> Result<Raster> {
        let size = self.header(bytes)?.size;
        let mut options = gif::DecodeOptions::new();
        options.allow_unknown_blocks(true);
        let mut decoder = options.read_info(bytes).map_err(malformed)?;
        let frame = decoder.next_frame_info().map_err(malformed)?.ok_or_else(short_header)?.clone();
        let palette = decoder.palette().map_err(malformed)?.as_chunks::<3>().0.to_vec();
        // Like Pillow, the canvas outside the frame holds the transparent index, or else index 0.
        let backdrop = frame.transparent.unwrap_or(0);
        let mut indices = Raster::filled(frame.width.into(), frame.height.into(), 1, backdrop);
        if decoder.read_into_buffer(&mut indices.data).is_err() {
            warnings.push(DAMAGED.into());
        }
        let mut canvas = Raster::filled(size.width as usize, size.height as usize, 1, backdrop);
        canvas.paste(&indices, frame.left.into(), frame.top.into());
        let colour = |index: &u8| {
            let [r, g, b] = palette.get(usize::from(*index)).copied().unwrap_or_default();
            [r, g, b, if frame.transparent == Some(*index) { 0 } else { 255 }]
        };
        Raster::from_decoder(canvas.width, canvas.height, 4, canvas.data.iter().flat_map(colour).collect())
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, _: u64) -> Result<Frames<'a>> {
        let decoder = image::codecs::gif::GifDecoder::new(std::io::Cursor::new(bytes)).map_err(malformed)?;
        Ok(super::frames::of_animation(decoder, first))
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        let comment = |text: &Vec<u8>| ("Comment".into(), String::from_utf8_lossy(text).into());
        // XMP is stored as it is, not in sub-blocks, and ends at a run of bytes that starts with 1.
        let xmp = memchr::memmem::find(bytes, b"!\xff\x0bXMP DataXMP")
            .and_then(|at| bytes[at + 14..].split(|&b| b == 1).next());
        Blocks {
            texts: Structure::of(bytes).comments.iter().map(comment).collect(),
            xmp: xmp.map(Vec::from).into_iter().collect(),
            ..Blocks::default()
        }
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        Layout::ending_at(bytes, Structure::of(bytes).end)
    }
}
