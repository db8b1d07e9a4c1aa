//! What is kept of an image to match it by, and to rank it among its copies.

use super::session::{Session, Step};
use crate::engine::base::{Input, Region, Result, Size};
use crate::engine::sandbox::api::{Failure, matching, relating};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_record};
use serde::{Deserialize, Serialize};

/// A file larger than this is not read whole until its start has shown it to be an image.
const SNIFF_ABOVE: u64 = 8 << 20;
const SNIFF_BYTES: u64 = 4096;

/// `wit/` states these bounds.
const MAX_DATA_BYTES: usize = 1 << 16;
const MAX_FEATURE_KEYS: usize = 512;
const MAX_FURTHER_KEYS: usize = 4096;
const MAX_PICTURE_KEYS: usize = 8;

/// This is what is needed to match an image without reading it again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fingerprint {
    /// This is the size of the upright image.
    pub size: Size,
    /// It is opaque, and under 64 KiB. Store this, and give it to [`Engine::match_fingerprints`].
    pub data: Vec<u8>,
    /// These are for an index: copies share several keys that are within about 10 bits of each other, and the low 24
    /// bits of a key are its steadiest.
    pub feature_keys: Vec<u64>,
    /// These do the same for the whole picture, where one close key is enough. None for a flat image.
    pub picture_keys: Vec<u64>,
    pub(crate) traits: Traits,
    /// This says whether the file has further frames or a motion video.
    pub(crate) has_parts: bool,
}

pub use relating::Keys;

impl Fingerprint {
    pub(crate) fn keys(&self) -> Keys {
        Keys { features: self.feature_keys.clone(), picture: self.picture_keys.clone() }
    }
}

/// This is what ranks an image before its pixels are read again. `wit/relating.wit` explains the fields.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Traits {
    pub picture_pixels: u64,
    pub jpeg_quality: Option<u8>,
    pub has_camera: bool,
    pub taken: Option<String>,
    pub is_edited: bool,
}

/// This is what its pixels add to the ranking.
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
        ensure(data.len() < MAX_DATA_BYTES && picture_keys.len() <= MAX_PICTURE_KEYS)?;
        ensure(feature_keys.len() <= MAX_FEATURE_KEYS && further_keys.len() <= MAX_FURTHER_KEYS)?;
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
            let (head, files) = (self.new_file(input, SNIFF_BYTES)?, self.examining.file());
            files.call_append(&mut *self.store, head, input.read(0, SNIFF_BYTES, &mut Vec::new())?)?;
            if let Err(failure @ Failure::Unsupported(_)) = files.call_read_exif(&mut *self.store, head)? {
                return Err(failure.into());
            }
        }
        Ok(())
    }

    fn portrait(&mut self, input: &Input, region: Option<Region>, thorough: bool) -> Step<Fingerprint> {
        self.sniff(input)?;
        let (image, options) =
            (self.open(input)?, relating::PortraitOptions { region: region.map(Into::into), thorough });
        let print = self.images().call_portrait(&mut *self.store, image, options)??.lift()?;
        Ok(Fingerprint { has_parts: self.images().call_has_parts(&mut *self.store, image)?, ..print })
    }

    pub fn pack(&mut self, data: &[u8], keys: &Keys) -> Step<Vec<u8>> {
        let packed = self.relating.call_pack(&mut *self.store, data, keys)??;
        Ok(ensure(packed.len() < MAX_DATA_BYTES).map(|()| packed)?)
    }

    fn keys_of(&mut self, packed: &[u8]) -> Step<Keys> {
        let keys = self.relating.call_keys_of(&mut *self.store, packed)??;
        ensure(keys.features.len() <= MAX_FEATURE_KEYS + MAX_FURTHER_KEYS && keys.picture.len() <= MAX_PICTURE_KEYS)?;
        Ok(keys)
    }
}

impl Engine {
    /// Gives a compact record to match the image by.
    pub fn fingerprint(&self, input: &Input) -> Result<Fingerprint> {
        self.analyse(Lane::Decoding, |session| session.portrait(input, None, false))
    }

    /// Gives a fingerprint for an index, whose `data` is smaller and holds its keys as well.
    pub(crate) fn packed_fingerprint(&self, input: &Input) -> Result<Fingerprint> {
        self.analyse(Lane::Analysis, |session| {
            let print = session.portrait(input, None, false)?;
            Ok(Fingerprint { data: session.pack(&print.data, &print.keys())?, ..print })
        })
    }

    /// Damaged data has none.
    pub(crate) fn keys_of(&self, packed: &[&[u8]]) -> Result<Vec<Keys>> {
        let none = || Keys { features: Vec::new(), picture: Vec::new() };
        self.analyse(Lane::Analysis, |session| {
            packed
                .iter()
                .map(|data| Ok(session.unless_refused(|session| session.keys_of(data))?.unwrap_or_else(none)))
                .collect()
        })
    }

    /// Gives the fingerprint of an image that is searched for, which is worth more time.
    pub(crate) fn query(&self, input: &Input, region: Option<Region>) -> Result<Fingerprint> {
        self.analyse(Lane::Decoding, |session| session.portrait(input, region, true))
    }

    pub(crate) fn history(&self, input: &Input) -> Result<History> {
        self.analyse(Lane::Analysis, |session| {
            let image = session.open(input)?;
            Ok(session.images().call_history(&mut *session.store, image)??.lift()?)
        })
    }
}
