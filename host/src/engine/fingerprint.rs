//! What is kept of an image to match it by, and to rank it among its copies.

use super::error::Result;
use super::sandbox::Lane;
use super::sandbox::api::{Failure, matching, relating};
use super::sandbox::lift::{Lift, ensure, lift_record};
use super::session::{Session, Step};
use super::{Engine, input::Input};
use crate::{Region, Size};
use serde::{Deserialize, Serialize};

/// A file larger than this is not read whole until its start has shown it to be an image.
const SNIFF_ABOVE: u64 = 8 << 20;
const SNIFF_BYTES: u64 = 4096;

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
    pub(crate) traits: Traits,
    /// Whether the file has further frames or a motion video.
    pub(crate) has_parts: bool,
}

/// What ranks an image before its pixels are read again. `wit/relating.wit` explains the fields.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Traits {
    pub picture_pixels: u64,
    pub jpeg_quality: Option<u8>,
    pub has_camera: bool,
    pub taken: Option<String>,
    pub is_edited: bool,
}

/// And what its pixels add.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct History {
    pub is_gray: bool,
    pub is_enlarged: bool,
    pub earlier_quality: Option<u8>,
}

lift_record!(relating::History => History { is_gray, is_enlarged, earlier_quality });

impl Lift<Fingerprint> for relating::Portrait {
    fn lift(self) -> Result<Fingerprint> {
        let Self { fingerprint, further_keys, origin: relating::Origin { has_camera, taken, is_edited } } = self;
        let matching::Fingerprint { size, picture_pixels, data, feature_keys, picture_keys, jpeg_quality } =
            fingerprint;
        ensure(
            data.len() < 1 << 16 && feature_keys.len() <= 512 && further_keys.len() <= 4096 && picture_keys.len() <= 8,
        )?;
        let traits = Traits { picture_pixels, jpeg_quality, has_camera, taken: taken.lift()?, is_edited };
        Ok(Fingerprint {
            size: size.lift()?,
            data,
            feature_keys: [feature_keys, further_keys].concat(),
            picture_keys,
            traits,
            has_parts: false,
        })
    }
}

impl Session<'_> {
    /// Refuses a large file that is no image, without reading it.
    fn sniff(&mut self, input: &Input) -> Step<()> {
        if input.length() > SNIFF_ABOVE {
            let (head, files) = (self.new_file(input, SNIFF_BYTES)?, self.examining().file());
            files.call_append(&mut *self.store, head, input.read(0, SNIFF_BYTES, &mut Vec::new())?)?;
            if let Err(failure @ Failure::Unsupported(_)) = files.call_read_exif(&mut *self.store, head)? {
                return Err(failure.into());
            }
        }
        Ok(())
    }
}

impl Engine {
    fn portrait(&self, lane: Lane, input: &Input, options: relating::PortraitOptions) -> Result<Fingerprint> {
        self.analyse(lane, |session| {
            session.sniff(input)?;
            let image = session.open(input)?;
            let print = session.images().call_portrait(&mut *session.store, image, options)??.lift()?;
            Ok(Fingerprint { has_parts: session.images().call_has_parts(&mut *session.store, image)?, ..print })
        })
    }

    /// A compact record to match the image by.
    pub fn fingerprint(&self, input: &Input) -> Result<Fingerprint> {
        self.fingerprint_in(Lane::Decoding, input)
    }

    pub(crate) fn fingerprint_in(&self, lane: Lane, input: &Input) -> Result<Fingerprint> {
        self.portrait(lane, input, relating::PortraitOptions { region: None, thorough: false })
    }

    /// Of an image that is searched for, which is worth more time.
    pub(crate) fn query(&self, input: &Input, region: Option<Region>) -> Result<Fingerprint> {
        self.portrait(
            Lane::Decoding,
            input,
            relating::PortraitOptions { region: region.map(Into::into), thorough: true },
        )
    }

    pub(crate) fn history(&self, input: &Input) -> Result<History> {
        self.analyse(Lane::Analysis, |session| {
            let image = session.open(input)?;
            Ok(session.images().call_history(&mut *session.store, image)??.lift()?)
        })
    }
}
