//! Whether one image is a copy of another.

use super::session::{Session, Step};
use crate::engine::base::{Error, Input, Region, Result, Size};
use crate::engine::file::checked_hex;
use crate::engine::sandbox::api::{matching, relating};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_enum, lift_record};
use serde::{Deserialize, Serialize};

/// The nearest kind of copy first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// They have the same bytes.
    Identical,
    /// They have other bytes and the same visible pixels.
    SamePixels,
    /// It is the whole picture: re-encoded, resized, recoloured, mirrored or turned.
    SamePicture,
    /// It is cropped, framed or overlaid.
    Partial,
    /// No match was found.
    Different,
    /// There is too little detail to tell.
    Inconclusive,
}

impl Verdict {
    /// Says whether one is a copy of the other, in whole or in part.
    pub fn is_copy(self) -> bool {
        self <= Self::Partial
    }

    /// Says whether both show the whole of the same picture.
    pub fn is_whole_copy(self) -> bool {
        self <= Self::SamePicture
    }
}

/// This says how the first image maps onto the second: mirrored left to right if so marked, then turned.
#[derive(Deserialize, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Transform {
    /// This says whether left and right are exchanged.
    pub mirrored: bool,
    /// It runs clockwise, from 0 up to 360.
    pub rotation_degrees: f64,
    /// The second image has this many pixels for each pixel of the first.
    pub scale: f64,
    /// `[a, b, c, d, e, f]`: the point (x, y) lands on (ax + by + c, dx + ey + f).
    pub matrix: Vec<f64>,
    /// For a slanted copy, where `matrix` fits only the middle. `[a, …, i]`: the point (x, y) lands on
    /// (ax + by + c, dx + ey + f) over (gx + hy + i).
    pub homography: Option<Vec<f64>>,
}

impl Transform {
    /// Gives the nine numbers of `homography`, whichever kind of map it is.
    pub(crate) fn projective(&self) -> Option<[f64; 9]> {
        self.homography.clone().unwrap_or_else(|| [&self.matrix[..], &[0.0, 0.0, 1.0]].concat()).try_into().ok()
    }

    /// Gives what it does, besides cropping.
    pub(crate) fn in_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        if self.mirrored {
            words.push("mirrored".into());
        }
        if (0.5..359.5).contains(&self.rotation_degrees) {
            words.push(format!("turned {:.0}°", self.rotation_degrees));
        }
        if self.homography.is_some() {
            words.push("seen at a slant".into());
        } else if matches!(self.matrix[..], [a, b, _, d, e, _] if (a.hypot(d) / b.hypot(e)).ln().abs() > 0.03) {
            words.push("stretched".into());
        }
        if (self.scale - 1.0).abs() > 0.02 {
            words.push(format!("scaled to {:.0} %", self.scale * 100.0));
        }
        words
    }
}

/// This is what a verdict rests on.
#[derive(Deserialize, Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Measurements {
    /// Bits, of 63, between whole-picture hashes under the closest turn or mirror.
    pub hash_distance: u32,
    /// This counts the local features that agree with the transform.
    pub inliers: u32,
    /// The share, 0 to 1, of the overlap's detailed patches that look alike under the transform.
    pub agreement: Option<f64>,
}

/// This says how a second image relates to a first.
#[derive(Deserialize, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Match {
    /// This is the kind of copy.
    pub verdict: Verdict,
    /// With the verdict `different`, this marks two documents or screens on one template.
    pub same_layout: bool,
    /// With the verdict `different`, this marks two exposures of one place or thing.
    pub same_scene: bool,
    /// A copy has one, unless too few features agree to be sure of it.
    pub transform: Option<Transform>,
    /// The box around what both show, in the first image.
    pub region_a: Option<Region>,
    /// This is the same in the second.
    pub region_b: Option<Region>,
    /// They are absent where nothing was measured.
    pub measurements: Option<Measurements>,
}

impl Match {
    pub(crate) fn unmeasured(verdict: Verdict) -> Self {
        Self {
            verdict,
            same_layout: false,
            same_scene: false,
            transform: None,
            region_a: None,
            region_b: None,
            measurements: None,
        }
    }

    /// Says whether the two are different pictures that have a template or a scene in common.
    pub(crate) fn is_lookalike(&self) -> bool {
        self.same_layout || self.same_scene
    }
}

/// One picture's part in a match. `wit/relating.wit` explains the fields.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Side {
    pub shared: f64,
    pub beyond: f64,
    pub overlaid: f64,
    pub has_panels: bool,
}

/// A match, with what grouping and ranking need.
#[derive(Clone, Deserialize, Serialize)]
pub struct Relation {
    pub likeness: Match,
    pub sides: [Side; 2],
    /// This says whether it says "copy" from fingerprints that are too coarse to be sure of that.
    pub is_provisional: bool,
}

impl Relation {
    pub fn unmeasured(verdict: Verdict) -> Self {
        Self { likeness: Match::unmeasured(verdict), sides: Default::default(), is_provisional: false }
    }

    /// The side of which the match covers only a lesser part, if there is one. It may be a collage.
    pub fn outer_side(&self) -> Option<usize> {
        /// This is more than either half of a picture.
        const MOST: f64 = 0.6;
        let side = usize::from(self.sides[1].shared < self.sides[0].shared);
        (self.sides[side].shared < MOST).then_some(side)
    }

    /// Pixels of the other picture for each pixel of this side's.
    pub fn scale_from(&self, side: usize) -> Option<f64> {
        self.likeness
            .transform
            .as_ref()
            .map(|transform| if side == 0 { transform.scale } else { transform.scale.recip() })
    }
}

/// Two images side by side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Comparison {
    /// This says whether the bytes are the same.
    pub exact_match: bool,
    /// The two pHashes differ in this many bits.
    pub hamming_distance: u32,
    /// This is the share of equal pHash bits, in percent. `match` is more reliable.
    pub perceptual_similarity: f64,
    /// This is the first file's.
    pub sha256_a: String,
    /// This is the second file's.
    pub sha256_b: String,
    /// This is the first image's.
    pub phash_a: String,
    /// This is the second image's.
    pub phash_b: String,
    /// This is the first image's, upright.
    pub size_a: Size,
    /// This is the second image's, upright.
    pub size_b: Size,
    /// This says whether and how one is a copy of the other.
    #[serde(rename = "match")]
    pub likeness: Match,
    /// For two PDFs this says in words how they relate. The pHashes, sizes and regions are those of one page of each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// This is what a user should know about the input.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

lift_enum!(matching::Verdict => Verdict { Identical, SamePixels, SamePicture, Partial, Different, Inconclusive });
lift_record!(matching::Measurements => Measurements { hash_distance, inliers, agreement });
lift_record!(relating::Side => Side { shared, beyond, overlaid, has_panels });

/// A transform is lifted together with its homography.
impl Lift<Transform> for (matching::Transform, Option<Vec<f64>>) {
    fn lift(self) -> Result<Transform> {
        let (matching::Transform { mirrored, rotation_degrees, scale, matrix }, homography) = self;
        ensure(matrix.len() == 6 && homography.iter().all(|numbers| numbers.len() == 9))?;
        let (rotation_degrees, scale) = (rotation_degrees.lift()?, scale.lift()?);
        Ok(Transform { mirrored, rotation_degrees, scale, matrix: matrix.lift()?, homography: homography.lift()? })
    }
}

impl Lift<Relation> for relating::Relation {
    fn lift(self) -> Result<Relation> {
        let Self { likeness, same_layout, same_scene, is_provisional, homography, a, b } = self;
        let likeness = Match {
            verdict: likeness.verdict.lift()?,
            same_layout,
            same_scene,
            transform: likeness.transform.map(|transform| (transform, homography)).lift()?,
            region_a: likeness.region_a.lift()?,
            region_b: likeness.region_b.lift()?,
            measurements: Some(likeness.measurements.lift()?),
        };
        Ok(Relation { likeness, sides: [a.lift()?, b.lift()?], is_provisional })
    }
}

impl Session<'_> {
    pub fn relate(&mut self, a: &[u8], b: &[u8]) -> Step<Relation> {
        Ok(self.relating.call_relate(&mut *self.store, a, b)??.lift()?)
    }
}

impl Engine {
    fn compare_in(&self, lane: Lane, pair: [&Input; 2]) -> Result<(matching::Comparison, relating::Relation)> {
        self.analyse(lane, |session| {
            let [a, b] = session.open_pair(pair)?;
            Ok(session.examining.call_compare(&mut *session.store, a, b)??)
        })
    }

    /// Gives what `compare` says of two pictures, as one step of a job over many.
    pub(crate) fn relate_pictures(&self, pair: [&Input; 2]) -> Result<Relation> {
        let (_, relation) = self.compare_in(Lane::Analysis, pair)?;
        relation.lift()
    }

    pub(crate) fn compare_pictures(&self, a: &Input, b: &Input) -> Result<Comparison> {
        let (compared, relation) = self.compare_in(Lane::Decoding, [a, b])?;
        let (phash_a, phash_b) = (checked_hex(compared.phash_a)?, checked_hex(compared.phash_b)?);
        ensure(phash_a.len() == 16 && phash_b.len() == 16)?;
        let bits = |hash| u64::from_str_radix(hash, 16).map_err(Error::internal);
        let hamming_distance = (bits(&phash_a)? ^ bits(&phash_b)?).count_ones();
        let (size_a, size_b, Relation { likeness, .. }): (Size, Size, _) =
            (compared.size_a.lift()?, compared.size_b.lift()?, relation.lift()?);
        ensure(size_a.holds_all(&likeness.region_a) && size_b.holds_all(&likeness.region_b))?;
        Ok(Comparison {
            exact_match: a.sha256() == b.sha256() && a.frame == b.frame,
            hamming_distance,
            perceptual_similarity: 100.0 * (1.0 - f64::from(hamming_distance) / 64.0),
            sha256_a: a.sha256().unwrap_or_default().into(),
            sha256_b: b.sha256().unwrap_or_default().into(),
            phash_a,
            phash_b,
            size_a,
            size_b,
            likeness,
            summary: None,
            warnings: compared.warnings.lift()?,
        })
    }

    /// Matches two fingerprints' `data`. The verdict is never `identical` or `same_pixels`. Forms that differ only in
    /// small print, and two shots from nearly one spot, may pass for copies here; [`Engine::compare`] tells them apart.
    pub fn match_fingerprints(&self, a: &[u8], b: &[u8]) -> Result<Match> {
        self.analyse(Lane::Decoding, |session| Ok(session.relate(a, b)?.likeness))
    }
}
