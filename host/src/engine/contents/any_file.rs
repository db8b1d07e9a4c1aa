//! The operations that take a picture or a container alike, and turn to the component that can read it.

use crate::engine::base::{Code, Error, Input, PartId, Result};
use crate::engine::file::{
    Algorithm, Exif, Hashes, MAX_TAGS, POSITIONS_WITHHELD, Tags, View, ViewKind, ViewOptions, older_digests,
};
use crate::engine::sandbox::api::unpacking;
use crate::engine::sandbox::{Engine, Lift, lift_list};

impl Engine {
    /// Shows any supported format as a PNG or JPEG. The plain view of a document or a video is a contact sheet.
    pub fn view(&self, input: &Input, options: &ViewOptions) -> Result<View> {
        match self.view_image(input, options) {
            Err(error) if error.details.is_container && options.kind == ViewKind::Plain && options.region.is_none() => {
                self.contact_sheet(input, options.png)
            }
            shown => shown,
        }
    }

    /// Gives SHA-256 and pHash, and any `further` ones, from one decoding. A document or a video has only its digests.
    pub fn hashes(&self, input: &Input, further: &[Algorithm]) -> Result<Hashes> {
        let mut hashes = match self.image_hashes(input, further) {
            // A perceptual hash that was asked for by name needs a picture.
            Err(error) if error.details.is_container && further.iter().all(|algorithm| algorithm.is_digest()) => {
                if self.exif(input).is_err_and(|unreadable| unreadable.code == Code::ParseError) {
                    return Err(error);
                }
                let (sha256, warnings) =
                    (input.digest()?.into(), vec![format!("There is no perceptual hash. {error}")]);
                Hashes { sha256, phash: None, others: Default::default(), pdq_quality: None, warnings }
            }
            outcome => outcome?,
        };
        hashes.others.extend(older_digests(input, further)?);
        Ok(hashes)
    }

    fn describe(&self, input: &Input) -> Result<unpacking::Description> {
        self.unpack(input, |unpacker| unpacker.call(|methods, store, document| methods.call_describe(store, document)))
    }

    /// Gives camera, time, exposure and position, also of a video. Of a JPEG only the start is read.
    pub fn exif(&self, input: &Input) -> Result<Exif> {
        let mut exif = match self.image_exif(input) {
            Err(error) if error.details.is_container => {
                let description = self.describe(input)?;
                Exif { document: Some(description.properties.lift()?), ..description.exif.lift()? }
            }
            outcome => outcome?,
        };
        if self.withholds_positions {
            exif.gps = None;
            exif.warnings.push(POSITIONS_WITHHELD.into());
        }
        Ok(exif)
    }

    /// Gives EXIF, maker notes, XMP, IPTC, the ICC header and texts, or what a document or a video has instead.
    pub fn tags(&self, input: &Input) -> Result<Tags> {
        if self.withholds_positions {
            return Err(Error::withheld("positions", "the tags are not listed: any of them may hold one"));
        }
        match self.image_tags(input) {
            Err(error) if error.details.is_container => {
                Ok(Tags { tags: lift_list(self.describe(input)?.tags, MAX_TAGS)?, warnings: Vec::new() })
            }
            outcome => outcome,
        }
    }

    /// Says when the outermost e-mail around a part was sent, in seconds since 1970. That is the one that was received; a
    /// message that it forwards could say anything.
    pub(crate) fn sent(&self, file: &Input, part: &PartId) -> Result<Option<i64>> {
        for container in part.containers() {
            let Some(document) = self.exif(&self.open_part(file, &container)?)?.document else { continue };
            if ["EML", "MSG"].contains(&document.format.as_str()) {
                let sent = document.created.and_then(|text| chrono::DateTime::parse_from_rfc3339(&text).ok());
                return Ok(sent.map(|time| time.timestamp()));
            }
        }
        Ok(None)
    }
}
