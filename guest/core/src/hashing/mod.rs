//! The hashes of an image, all from one decode.

pub mod halves;
pub mod imagehash;
mod pdq;

use crate::api::Failure;
use crate::api::hashing::{Hash, Hashes};
use crate::codecs::Want;
use crate::error::Result;
use crate::file::Image;
use crate::pixels::{Orientation, Raster};
use crate::text::clean;
use image_hasher::{HashAlg, HasherConfig};
use pdq::Pdq;
use sha2::{Digest, Sha256};

const ALGORITHMS: [&str; 10] = [
    "sha256",
    "phash",
    "phash_upright",
    "dhash",
    "ahash",
    "whash",
    "pdq",
    "pdq_upright",
    "blockhash",
    "double_gradient",
];

/// Of `pdq_1` to `pdq_8`.
fn pdq_turn(name: &str) -> Option<Orientation> {
    name.strip_prefix("pdq_")?.parse().ok().filter(|tag| (1..=8).contains(tag)).map(Orientation::from_tag)
}

/// PDQ is defined on unrounded luma. Above this size the rounding averages out, and the quicker
/// luma decode serves.
const PDQ_COLOUR_BELOW: u64 = 2_000_000;

pub fn compute(image: &Image, algorithms: &[String]) -> Result<Hashes> {
    if let Some(unknown) =
        algorithms.iter().find(|name| !ALGORITHMS.contains(&name.as_str()) && pdq_turn(name).is_none())
    {
        return Err(Failure::InvalidArgument(format!(
            "Unknown algorithm {:?}; choose from {}.",
            clean(unknown, 40),
            ALGORITHMS.join(", ")
        )));
    }
    if algorithms == ["phash"] {
        return Ok(phash_alone(image, &imagehash::phash_input_of(image)?));
    }
    let asks_for = |name: &str| algorithms.iter().any(|asked| asked == name);
    let needs_pdq = algorithms.iter().any(|asked| asked.starts_with("pdq"));
    let needs_colour = asks_for("blockhash")
        || asks_for("double_gradient")
        || needs_pdq && image.header.size.pixels() < PDQ_COLOUR_BELOW;
    let pixels = image.decode(if needs_colour { Want::Colour } else { Want::Luma })?;
    let converted = (pixels.channels > 1).then(|| pixels.luma());
    let luma = converted.as_ref().unwrap_or(&pixels);
    let thumbnail = imagehash::phash_input(luma);
    let pdq = needs_pdq.then(|| Pdq::of(&pixels));
    let of_pdq = |hash: &dyn Fn(&Pdq) -> [u8; 32]| pdq.as_ref().map(hash).map(hex::encode).unwrap_or_default();
    let hex = |algorithm: &str| match algorithm {
        "sha256" => hex::encode(Sha256::digest(image.bytes())),
        "phash_upright" if image.orientation() != Orientation::UPRIGHT => {
            imagehash::phash(&imagehash::phash_input(&luma.clone().oriented(image.orientation())))
        }
        "phash" | "phash_upright" => imagehash::phash(&thumbnail),
        "dhash" => imagehash::dhash(luma),
        "ahash" => imagehash::ahash(luma),
        "whash" => imagehash::whash(luma),
        "pdq_upright" if image.orientation() != Orientation::UPRIGHT => {
            hex::encode(Pdq::of(&Raster::clone(&pixels).oriented(image.orientation())).hash())
        }
        "pdq" | "pdq_upright" => of_pdq(&Pdq::hash),
        name if let Some(turn) = pdq_turn(name) => of_pdq(&|pdq| pdq.turned(&pixels, turn).hash()),
        "blockhash" => of_image_hasher(&pixels, HashAlg::Blockhash),
        _ => of_image_hasher(&pixels, HashAlg::DoubleGradient),
    };
    let values =
        algorithms.iter().map(|algorithm| Hash { algorithm: algorithm.clone(), hex: hex(algorithm) }).collect();
    Ok(Hashes { values, pdq_quality: pdq.as_ref().map(Pdq::quality), warnings: warnings(image, &thumbnail) })
}

fn phash_alone(image: &Image, phash_input: &Raster) -> Hashes {
    let values = vec![Hash { algorithm: "phash".into(), hex: imagehash::phash(phash_input) }];
    Hashes { values, pdq_quality: None, warnings: warnings(image, phash_input) }
}

/// The image's warnings, and those about hashes made from `phash_input`.
pub fn warnings(image: &Image, phash_input: &Raster) -> Vec<String> {
    let mut warnings = image.warnings();
    if image.header.mode.starts_with('I') {
        warnings.push("This gray image has more than 8 bits and was scaled to 8. Pillow clips it to white instead, so ImageHash's hashes differ.".into());
    }
    let (darkest, brightest) = phash_input.data.iter().fold((255, 0), |(low, high), &v| (v.min(low), v.max(high)));
    if brightest - darkest < 6 {
        warnings
            .push("The image has too little detail for a perceptual hash: unrelated flat images hash alike.".into());
    }
    warnings
}

fn of_image_hasher(pixels: &Raster, algorithm: HashAlg) -> String {
    let rgba = pixels.clone().with_channels(4);
    let buffer =
        image::RgbaImage::from_raw(rgba.width as u32, rgba.height as u32, rgba.data).expect("a raster fits its size");
    hex::encode(HasherConfig::new().hash_alg(algorithm).to_hasher().hash_image(&buffer).as_bytes())
}
