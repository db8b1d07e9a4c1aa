//! The pHash of a large JPEG, whose top and bottom rows two instances decode side by side.

use super::imagehash::{PHASH_SIDE, narrowed, phash_input};
use crate::api::Failure;
use crate::api::examining::Half;
use crate::api::hashing::Hashes;
use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::Raster;
use crate::pixels::resize::starts_by_narrowing;

/// Below this, a second instance takes as long to start as it saves.
const MIN_PIXELS: u64 = 2_000_000;
/// The bottom half must first read past the top one, at about 30 % of the cost of decoding it. This evens the two out.
const TOP_PERCENT: usize = 59;

pub fn has_halves(image: &Image) -> bool {
    let size = image.header.size;
    size.pixels() >= MIN_PIXELS
        && image.check_size().is_ok()
        && starts_by_narrowing(size, PHASH_SIDE, PHASH_SIDE)
        && image.jpeg_rows(Want::Luma).is_some()
}

/// Gives None if the data is damaged, or the image has no halves.
pub fn narrow_half(image: &Image, half: Half) -> Option<Vec<u8>> {
    let mut rows = has_halves(image).then(|| image.jpeg_rows(Want::Luma))??;
    let [width, height] = [image.header.size.width, image.header.size.height].map(|side| side as usize);
    let middle = height * TOP_PERCENT / 100;
    let range = if half == Half::Top { 0..middle } else { middle..height };
    rows.skip_to(range.start)?;
    let fill = |line: &mut [u8]| rows.next_row().map(|row| line.copy_from_slice(row)).ok_or(());
    narrowed(width, range.len(), fill).ok().map(|narrow| narrow.data)
}

pub fn phash_of_halves(image: &Image, data: Vec<u8>) -> Result<Hashes> {
    let height = image.header.size.height as usize;
    if !has_halves(image) || data.len() != PHASH_SIDE * height {
        return Err(Failure::InvalidArgument("These are not the two halves of this image.".into()));
    }
    Ok(super::phash_alone(image, &phash_input(&Raster { width: PHASH_SIDE, height, channels: 1, data })))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Input;
    use crate::codecs::jpeg;
    use crate::pixels::raster::noise;
    use libjpeg_turbo_rs::Subsampling::{S420, S422, S444};

    #[test]
    fn the_halves_are_the_rows_of_the_whole_and_damage_gives_none() {
        // The bottom half starts at the first, the last and a middle row of a unit.
        for (height, sampling) in [(1004, S420), (1002, S420), (1021, S422), (1004, S444)] {
            let file = jpeg::encode(&noise(2000, height, 3, &mut fastrand::Rng::with_seed(2)), 60, sampling).unwrap();
            let open = |bytes: &[u8]| Image::open(Input::new(bytes.into()), |_| None).unwrap();
            let image = open(&file);
            let (luma, mut y) = (image.decode(Want::Luma).unwrap().into_luma(), 0..);
            let copy = |line: &mut [u8]| y.next().map(|y| line.copy_from_slice(luma.row(y))).ok_or(());
            let halves = [Half::Top, Half::Bottom].map(|half| narrow_half(&image, half).unwrap());
            assert_eq!(halves.concat(), narrowed(2000, height, copy).unwrap().data, "{height}");
            assert!(phash_of_halves(&image, halves[0].clone()).is_err());
            assert_eq!(narrow_half(&open(&file[..file.len() - 900]), Half::Bottom), None);
        }
    }
}
