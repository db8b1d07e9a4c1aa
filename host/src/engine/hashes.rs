//! Digests of a file, and perceptual hashes of its picture.

use super::error::{Code, Result};
use super::sandbox::Lane;
use super::sandbox::lift::{Lift, ensure};
use super::{Engine, input::Input};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A hash that can be asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema, clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Algorithm {
    /// Of the file
    #[default]
    Sha256,
    /// Python ImageHash's, which ignores the rotation tag
    Phash,
    /// The same after obeying that tag
    PhashUpright,
    /// ImageHash's difference hash
    Dhash,
    /// ImageHash's average hash
    Ahash,
    /// ImageHash's wavelet hash
    Whash,
    /// Meta's 256-bit hash
    Pdq,
    /// The image_hasher crate's
    Blockhash,
    /// The image_hasher crate's
    DoubleGradient,
}

impl Algorithm {
    /// As results and the WIT contract spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Phash => "phash",
            Self::PhashUpright => "phash_upright",
            Self::Dhash => "dhash",
            Self::Ahash => "ahash",
            Self::Whash => "whash",
            Self::Pdq => "pdq",
            Self::Blockhash => "blockhash",
            Self::DoubleGradient => "double_gradient",
        }
    }

    /// A digest is several times quicker outside the sandbox, and needs no parsing.
    fn is_digest(self) -> bool {
        self == Self::Sha256
    }

    fn needs_colour(self) -> bool {
        matches!(self, Self::Blockhash | Self::DoubleGradient)
    }
}

/// In lower-case hex.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hashes {
    /// Of the file.
    pub sha256: String,
    /// Equal to Python ImageHash's `phash(Image.open(f))`. A document or a video has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "app", schemars(with = "String", default))]
    pub phash: Option<String>,
    /// Those that were asked for besides.
    #[serde(flatten)]
    #[cfg_attr(feature = "app", schemars(skip))]
    pub others: BTreeMap<Algorithm, String>,
    /// 0 to 100, with `pdq`. Under 50 that hash is mostly noise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pdq_quality: Option<u8>,
    /// What a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub(crate) fn checked_hex(hash: String) -> Result<String> {
    ensure((1..=64).contains(&hash.len()) && hash.bytes().all(|b| b.is_ascii_hexdigit())).map(|()| hash)
}

impl Engine {
    /// SHA-256 and pHash, and any `further` ones, from one decoding. A document or a video has only its digest.
    pub fn hashes(&self, input: &Input, further: &[Algorithm]) -> Result<Hashes> {
        match self.image_hashes(input, further) {
            // A perceptual hash that was asked for by name needs a picture.
            Err(error) if error.details.is_container && further.iter().all(|own| own.is_digest()) => {
                if self.exif(input).is_err_and(|own| own.code == Code::ParseError) {
                    return Err(error);
                }
                let (sha256, warnings) =
                    (input.digest()?.into(), vec![format!("There is no perceptual hash. {error}")]);
                Ok(Hashes { sha256, phash: None, others: BTreeMap::new(), pdq_quality: None, warnings })
            }
            found => found,
        }
    }

    fn image_hashes(&self, input: &Input, further: &[Algorithm]) -> Result<Hashes> {
        let mut wanted: Vec<_> =
            further.iter().copied().chain([Algorithm::Phash]).filter(|one| !one.is_digest()).collect();
        wanted.sort();
        wanted.dedup();
        let names: Vec<String> = wanted.iter().map(|algorithm| algorithm.name().into()).collect();
        let found = self.analyse(Lane::Decoding, |session| {
            let image = session.open_for_pixels(input, !wanted.iter().any(|algorithm| algorithm.needs_colour()))?;
            Ok(session.images().call_hashes(&mut *session.store, image, &names)??)
        })?;
        ensure(found.values.len() == wanted.len())?;
        let values =
            wanted.into_iter().zip(found.values).map(|(algorithm, hash)| Ok((algorithm, checked_hex(hash.hex)?)));
        let mut others = values.collect::<Result<BTreeMap<_, _>>>()?;
        Ok(Hashes {
            sha256: input.sha256().unwrap_or_default().into(),
            phash: others.remove(&Algorithm::Phash),
            others,
            pdq_quality: found.pdq_quality,
            warnings: found.warnings.lift()?,
        })
    }
}
