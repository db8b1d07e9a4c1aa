//! Digests of a file, and perceptual hashes of its picture.

use crate::engine::base::{Error, Input, Result};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure};
use serde::{Deserialize, Serialize};
use sha2::Digest;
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
    /// `pdq` after obeying the rotation tag
    PdqUpright,
    /// Of the file
    Md5,
    /// Of the file
    Sha1,
}

impl Algorithm {
    /// Gives the name as results and the WIT contract spell it.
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
            Self::PdqUpright => "pdq_upright",
            Self::Md5 => "md5",
            Self::Sha1 => "sha1",
        }
    }

    /// A digest is several times quicker outside the sandbox, and needs no parsing.
    pub(crate) fn is_digest(self) -> bool {
        matches!(self, Self::Sha256 | Self::Md5 | Self::Sha1)
    }

    fn needs_colour(self) -> bool {
        matches!(self, Self::Blockhash | Self::DoubleGradient)
    }
}

/// The hashes of a file, in lower-case hex.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hashes {
    /// This is the digest of the file.
    pub sha256: String,
    /// It equals Python ImageHash's `phash(Image.open(f))`. A document or a video has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "app", schemars(with = "String", default))]
    pub phash: Option<String>,
    /// These are those that were asked for besides.
    #[serde(flatten)]
    #[cfg_attr(feature = "app", schemars(skip))]
    pub others: BTreeMap<Algorithm, String>,
    /// It comes with `pdq`, and runs from 0 to 100. Under 50 that hash is mostly noise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pdq_quality: Option<u8>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub fn checked_hex(hash: String) -> Result<String> {
    ensure((1..=64).contains(&hash.len()) && hash.bytes().all(|b| b.is_ascii_hexdigit())).map(|()| hash)
}

/// MD5 and SHA-1, as far as they are `wanted`.
pub fn older_digests(input: &Input, wanted: &[Algorithm]) -> Result<BTreeMap<Algorithm, String>> {
    let mut md5 = wanted.contains(&Algorithm::Md5).then(md5::Md5::new);
    let mut sha1 = wanted.contains(&Algorithm::Sha1).then(sha1::Sha1::new);
    if md5.is_some() || sha1.is_some() {
        input.stream(|piece| {
            if let Some(digest) = &mut md5 {
                digest.update(piece);
            }
            if let Some(digest) = &mut sha1 {
                digest.update(piece);
            }
            Ok::<_, Error>(())
        })?;
    }
    let md5 = md5.map(|digest| (Algorithm::Md5, hex::encode(digest.finalize())));
    Ok(md5.into_iter().chain(sha1.map(|digest| (Algorithm::Sha1, hex::encode(digest.finalize())))).collect())
}

/// This is what the guest makes of one decoding.
pub(crate) struct Perceptual {
    /// They are in the order asked for.
    pub values: Vec<String>,
    pub pdq_quality: Option<u8>,
    pub has_parts: bool,
    pub warnings: Vec<String>,
}

impl Engine {
    /// `names` are those of `wit/hashing.wit`.
    pub(crate) fn perceptual(&self, input: &Input, names: &[&str], needs_colour: bool) -> Result<Perceptual> {
        let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
        let (computed, has_parts) = self.analyse(Lane::Decoding, |session| {
            let (image, images) = (session.open_for_pixels(input, !needs_colour)?, session.images());
            let shared = if names == ["phash"] { session.shared_phash(input, image)? } else { None };
            let computed = match shared {
                Some(computed) => computed,
                None => images.call_hashes(&mut *session.store, image, &names)??,
            };
            Ok((computed, images.call_has_parts(&mut *session.store, image)?))
        })?;
        ensure(computed.values.len() == names.len())?;
        let values = computed.values.into_iter().map(|hash| checked_hex(hash.hex)).collect::<Result<_>>()?;
        Ok(Perceptual { values, pdq_quality: computed.pdq_quality, has_parts, warnings: computed.warnings.lift()? })
    }

    pub(crate) fn image_hashes(&self, input: &Input, further: &[Algorithm]) -> Result<Hashes> {
        let mut wanted: Vec<_> =
            further.iter().copied().chain([Algorithm::Phash]).filter(|one| !one.is_digest()).collect();
        wanted.sort();
        wanted.dedup();
        let names: Vec<_> = wanted.iter().map(|algorithm| algorithm.name()).collect();
        let Perceptual { values, pdq_quality, warnings, .. } =
            self.perceptual(input, &names, wanted.iter().any(|algorithm| algorithm.needs_colour()))?;
        let mut others: BTreeMap<_, _> = wanted.into_iter().zip(values).collect();
        let (sha256, phash) = (input.sha256().unwrap_or_default().into(), others.remove(&Algorithm::Phash));
        Ok(Hashes { sha256, phash, others, pdq_quality, warnings })
    }
}
