//! HEIC: HEVC pictures in a HEIF container.

use super::heif::{self, Container, Decoding, aperture, turn};
use super::yuv::Planes;
use super::{Codec, Frames, Header, Want};
use crate::api::tiling::Share;
use crate::api::{Size, Tile};
use crate::containers::{Blocks, Layout};
use crate::error::{Result, malformed};
use crate::pixels::{Orientation, Raster};

pub struct Heic;

fn hevc(container: &Container, id: u32, max_pixels: u64) -> Result<Planes> {
    super::hevc::decode(&container.file.hevc_bitstream(id).map_err(malformed)?, max_pixels)
}

/// Gives the picture upright and cropped. The `ready` tiles are not decoded again.
pub fn decode(bytes: &[u8], want: Want, ready: &[Tile]) -> Result<Raster> {
    decode_primary(&Container::open(bytes)?, want, ready)
}

fn decode_primary(container: &Container, want: Want, ready: &[Tile]) -> Result<Raster> {
    let raster = Decoding::new(container, hevc, false, want)?.with_ready(ready).primary()?;
    Ok(container.properties(container.file.primary_id).fold(raster, |raster, p| {
        match (turn(p), aperture(p, raster.size())) {
            (Some(turn), _) => raster.oriented(turn),
            (_, Some(kept)) => raster.cropped(kept),
            _ => raster,
        }
    }))
}

pub fn is_tiled(bytes: &[u8]) -> bool {
    Container::open(bytes).is_ok_and(|Container { file }| file.referenced_items(file.primary_id, b"dimg").len() > 1)
}

pub fn decode_tiles(bytes: &[u8], share: Share) -> Result<Vec<Tile>> {
    let container = Container::open(bytes)?;
    let (want, channels) = if share.gray { (Want::Luma, 1) } else { (Want::Colour, 3) };
    let (decoding, mut room) = (Decoding::new(&container, hevc, false, want)?, Some(share.max_bytes));
    let fits = |id: &&u32| {
        let pixels = container.coded_size(**id).map_or(u64::MAX, Size::pixels);
        room = room.and_then(|room| room.checked_sub(pixels.saturating_mul(channels)));
        room.is_some()
    };
    let ids = container.file.referenced_items(container.file.primary_id, b"dimg").iter();
    ids.skip(share.index as usize).step_by(share.count as usize).take_while(fits).map(|&id| decoding.tile(id)).collect()
}

/// Once it is turned and cropped.
fn shown_size(container: &Container, id: u32) -> Result<Size> {
    Ok(container.properties(id).fold(container.coded_size(id)?, |size, p| match (turn(p), aperture(p, size)) {
        (Some(turn), _) => turn.size(size),
        (_, Some(kept)) => Size { width: kept.width, height: kept.height },
        _ => size,
    }))
}

impl Codec for Heic {
    fn header(&self, bytes: &[u8]) -> Result<Header> {
        let container = Container::open(bytes)?;
        let (file, primary) = (&container.file, container.file.primary_id);
        let coded = container.coded_size(primary)?;
        let size = shown_size(&container, primary)?;
        // The pixel limit is held against the cropped size, so a crop must not hide a vast image.
        if coded.pixels() > size.pixels().saturating_mul(16).max(1 << 26) {
            return Err(malformed("it crops a vast image to a small one"));
        }
        let sample = file.referenced_items(primary, b"dimg").first().copied().unwrap_or(primary);
        let config = file.hevc_config(sample).ok().flatten();
        let mode = match (config.map(|c| (c.chroma_format, c.bit_depth_luma)), container.alpha_item()) {
            (Some((0, 8)), Some(_)) => "LA",
            (_, Some(_)) => "RGBA",
            (Some((0, 8)), None) => "L",
            (Some((0, _)), None) => "I;16",
            _ => "RGB",
        };
        Ok(Header {
            size,
            mode,
            frames: file.top_level_image_ids().len() as u32,
            orientation: Some(Orientation::UPRIGHT),
        })
    }

    fn decode(&self, bytes: &[u8], want: Want, _: &mut Vec<String>) -> Result<Raster> {
        decode(bytes, want, &[])
    }

    fn frames<'a>(&self, bytes: &'a [u8], first: usize, max_pixels: u64) -> Result<Frames<'a>> {
        let mut container = Container::open(bytes)?;
        let (primary, all) = (container.file.primary_id, container.file.top_level_image_ids());
        let decode = move |id| {
            super::frames::check_size(container.coded_size(id)?, max_pixels)?;
            container.file.primary_id = id;
            decode_primary(&container, Want::Colour, &[])
        };
        Ok(Box::new(all.into_iter().filter(move |&id| id != primary).skip(first - 1).map(decode)))
    }

    fn frame_sizes(&self, bytes: &[u8]) -> Vec<Option<Size>> {
        let Ok(container) = Container::open(bytes) else { return Vec::new() };
        let (primary, all) = (container.file.primary_id, container.file.top_level_image_ids());
        let ids = std::iter::once(primary).chain(all.into_iter().filter(|&id| id != primary));
        ids.map(|id| shown_size(&container, id).ok()).collect()
    }

    fn blocks(&self, bytes: &[u8]) -> Blocks {
        heif::blocks(bytes)
    }

    fn layout(&self, bytes: &[u8]) -> Layout {
        heif::layout(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three by two tiles of 64 pixels a side.
    const FILE: &[u8] = include_bytes!("../../../../fixtures/formats/tiled.heic");

    fn shares(count: u32, gray: bool, max_bytes: u64) -> Vec<Tile> {
        (0..count).flat_map(|index| decode_tiles(FILE, Share { index, count, gray, max_bytes }).unwrap()).collect()
    }

    #[test]
    fn tiles_decoded_ahead_change_nothing() {
        for (count, gray, max_bytes, decoded) in [(1, false, u64::MAX, 6), (4, true, u64::MAX, 6), (2, true, 9000, 4)] {
            let tiles = shares(count, gray, max_bytes);
            assert_eq!(tiles.len(), decoded);
            for want in [Want::Colour, Want::Luma] {
                assert_eq!(decode(FILE, want, &tiles).unwrap(), decode(FILE, want, &[]).unwrap());
            }
        }
    }

    #[test]
    fn ready_tiles_are_used_if_they_fit() {
        let mut tiles = shares(1, false, u64::MAX);
        for tile in tiles.iter_mut() {
            tile.pixels.fill(7);
        }
        assert_eq!(decode(FILE, Want::Colour, &tiles).unwrap(), Raster::filled(180, 100, 3, 7));
        tiles[0].pixels.pop();
        assert!(decode(FILE, Want::Colour, &tiles).is_err());
    }
}
