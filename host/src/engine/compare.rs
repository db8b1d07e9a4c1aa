//! Whether one image is a copy of another.

use super::error::{Error, Result};
use super::hashes::checked_hex;
use super::sandbox::Lane;
use super::sandbox::api::matching as api;
use super::sandbox::lift::{Lift, ensure, lift_enum, lift_record};
use super::session::{Session, Step};
use super::{Engine, input::Input};
use crate::{Region, Size};
use serde::{Deserialize, Serialize};

/// A file larger than this is not read whole until its start has shown it to be an image.
const SNIFF_ABOVE: u64 = 8 << 20;
const SNIFF_BYTES: u64 = 4096;

/// The nearest kind of copy first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The same bytes.
    Identical,
    /// Other bytes, the same visible pixels.
    SamePixels,
    /// The whole picture: re-encoded, resized, recoloured, mirrored or turned.
    SamePicture,
    /// Cropped, framed or overlaid.
    Partial,
    /// No match was found.
    Different,
    /// Too little detail to tell.
    Inconclusive,
}

impl Verdict {
    /// Whether one is a copy of the other, in whole or in part.
    pub fn is_copy(self) -> bool {
        self <= Self::Partial
    }

    /// Whether both show the whole of the same picture.
    pub fn is_whole_copy(self) -> bool {
        self <= Self::SamePicture
    }
}

/// How the first image maps onto the second: mirrored left to right if so marked, then turned.
#[derive(Deserialize, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Transform {
    /// Left to right.
    pub mirrored: bool,
    /// Clockwise, from 0 up to 360.
    pub rotation_degrees: f64,
    /// Pixels of the second image for each pixel of the first.
    pub scale: f64,
    /// `[a, b, c, d, e, f]`: the point (x, y) lands on (ax + by + c, dx + ey + f).
    pub matrix: Vec<f64>,
}

/// What a verdict rests on.
#[derive(Deserialize, Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Measurements {
    /// Bits, of 63, between whole-picture hashes under the closest turn or mirror.
    pub hash_distance: u32,
    /// Local features that agree with the transform.
    pub inliers: u32,
    /// The share, 0 to 1, of the overlap's detailed patches that look alike under the transform.
    pub agreement: Option<f64>,
}

/// How a second image relates to a first.
#[derive(Deserialize, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Match {
    /// The kind of copy.
    pub verdict: Verdict,
    /// For a copy.
    pub transform: Option<Transform>,
    /// The box around what both show, in the first image.
    pub region_a: Option<Region>,
    /// The same in the second.
    pub region_b: Option<Region>,
    /// Absent where nothing was measured.
    pub measurements: Option<Measurements>,
}

impl Match {
    pub(crate) fn unmeasured(verdict: Verdict) -> Self {
        Self { verdict, transform: None, region_a: None, region_b: None, measurements: None }
    }
}

/// Two images side by side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Comparison {
    /// Whether the bytes are the same.
    pub exact_match: bool,
    /// Bits between the two pHashes.
    pub hamming_distance: u32,
    /// The share of equal pHash bits, in percent. `match` is more reliable.
    pub perceptual_similarity: f64,
    /// Of the first file.
    pub sha256_a: String,
    /// Of the second file.
    pub sha256_b: String,
    /// Of the first image.
    pub phash_a: String,
    /// Of the second image.
    pub phash_b: String,
    /// Of the first image, upright.
    pub size_a: Size,
    /// Of the second image, upright.
    pub size_b: Size,
    /// Whether and how one is a copy of the other.
    #[serde(rename = "match")]
    pub likeness: Match,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// What is needed to match an image without reading it again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fingerprint {
    /// Of the upright image.
    pub size: Size,
    /// Opaque, under 64 KiB. Store this, and give it to [`Engine::match_fingerprints`].
    pub data: Vec<u8>,
    /// For an index: copies share several keys that are within about 10 bits of each other, and the low 24 bits of
    /// a key are its steadiest.
    pub feature_keys: Vec<u64>,
    /// The same for the whole picture, where one close key is enough. None for a flat image.
    pub picture_keys: Vec<u64>,
    pub(crate) picture_pixels: u64,
    pub(crate) jpeg_quality: Option<u8>,
}

lift_enum!(api::Verdict => Verdict { Identical, SamePixels, SamePicture, Partial, Different, Inconclusive });
lift_record!(api::Transform => Transform { mirrored, rotation_degrees, scale, matrix });
lift_record!(api::Measurements => Measurements { hash_distance, inliers, agreement });

impl Lift<Match> for api::Likeness {
    fn lift(self) -> Result<Match> {
        Ok(Match {
            verdict: self.verdict.lift()?,
            transform: self.transform.lift()?,
            region_a: self.region_a.lift()?,
            region_b: self.region_b.lift()?,
            measurements: Some(self.measurements.lift()?),
        })
    }
}

impl Lift<Fingerprint> for api::Fingerprint {
    fn lift(self) -> Result<Fingerprint> {
        let Self { size, picture_pixels, data, feature_keys, picture_keys, jpeg_quality } = self;
        ensure(data.len() < 1 << 16 && feature_keys.len() <= 512 && picture_keys.len() <= 8)?;
        Ok(Fingerprint { size: size.lift()?, data, feature_keys, picture_keys, picture_pixels, jpeg_quality })
    }
}

impl Session<'_> {
    pub fn match_fingerprints(&mut self, a: &[u8], b: &[u8]) -> Step<Match> {
        Ok(self.analysis.forensics_image_matching().call_match_fingerprints(&mut *self.store, a, b)??.lift()?)
    }

    /// Refuses a large file that is no image, without reading it.
    fn sniff(&mut self, input: &Input) -> Step<()> {
        if input.length() > SNIFF_ABOVE {
            let (head, files) = (self.new_file(input, SNIFF_BYTES)?, self.examining().file());
            files.call_append(&mut *self.store, head, input.read(0, SNIFF_BYTES, &mut Vec::new())?)?;
            if let Err(failure @ api::Failure::Unsupported(_)) = files.call_read_exif(&mut *self.store, head)? {
                return Err(failure.into());
            }
        }
        Ok(())
    }
}

impl Engine {
    /// Whether and how `b` is a copy of `a`.
    pub fn compare(&self, a: &Input, b: &Input) -> Result<Comparison> {
        let found = self.analyse(Lane::Decoding, |session| {
            let [a, b] = session.open_pair([a, b])?;
            Ok(session.examining().call_compare(&mut *session.store, a, b)??)
        })?;
        let (phash_a, phash_b) = (checked_hex(found.phash_a)?, checked_hex(found.phash_b)?);
        ensure(phash_a.len() == 16 && phash_b.len() == 16)?;
        let bits = |hash| u64::from_str_radix(hash, 16).map_err(Error::internal);
        let hamming_distance = (bits(&phash_a)? ^ bits(&phash_b)?).count_ones();
        let (size_a, size_b, likeness): (Size, Size, Match) =
            (found.size_a.lift()?, found.size_b.lift()?, found.likeness.lift()?);
        ensure(
            likeness.region_a.iter().all(|own| size_a.holds(own))
                && likeness.region_b.iter().all(|own| size_b.holds(own)),
        )?;
        Ok(Comparison {
            exact_match: a.sha256() == b.sha256(),
            hamming_distance,
            perceptual_similarity: 100.0 * (1.0 - f64::from(hamming_distance) / 64.0),
            sha256_a: a.sha256().unwrap_or_default().into(),
            sha256_b: b.sha256().unwrap_or_default().into(),
            phash_a,
            phash_b,
            size_a,
            size_b,
            likeness,
            warnings: found.warnings.lift()?,
        })
    }

    /// A compact record to match the image by.
    pub fn fingerprint(&self, input: &Input) -> Result<Fingerprint> {
        self.fingerprint_in(Lane::Decoding, input)
    }

    pub(crate) fn fingerprint_in(&self, lane: Lane, input: &Input) -> Result<Fingerprint> {
        self.analyse(lane, |session| {
            session.sniff(input)?;
            let image = session.open(input)?;
            Ok(session.images().call_fingerprint(&mut *session.store, image)??.lift()?)
        })
    }

    /// Matches two fingerprints' `data`. The verdict is never `identical` or `same_pixels`.
    pub fn match_fingerprints(&self, a: &[u8], b: &[u8]) -> Result<Match> {
        self.analyse(Lane::Decoding, |session| session.match_fingerprints(a, b))
    }
}
