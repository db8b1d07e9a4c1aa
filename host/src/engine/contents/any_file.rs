//! The operations that take a picture or a container alike, and turn to the component that can read it.

use super::parts::placement;
use crate::engine::base::{Code, Error, Input, PartId, Result, Whereabouts};
use crate::engine::file::{
    Algorithm, Bills, Comparison, DiffOptions, Difference, DocumentFacts, DocumentKind, Exif, Hashes, MAX_TAGS,
    POSITIONS_WITHHELD, Tags, View, ViewKind, ViewOptions, older_digests,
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

    fn unless_withheld(&self, mut exif: Exif) -> Exif {
        if self.withholds_positions {
            exif.gps = None;
            exif.warnings.push(POSITIONS_WITHHELD.into());
        }
        exif
    }

    pub(super) fn describe_document(&self, input: &Input) -> Result<(Exif, DocumentFacts)> {
        let description = self.describe(input)?;
        let document: DocumentFacts = description.properties.lift()?;
        Ok((self.unless_withheld(Exif { document: Some(document.clone()), ..description.exif.lift()? }), document))
    }

    /// Gives camera, time, exposure and position, also of a video. Of a JPEG only the start is read.
    pub fn exif(&self, input: &Input) -> Result<Exif> {
        match self.image_exif(input) {
            Err(error) if error.details.is_container => Ok(self.describe_document(input)?.0),
            outcome => Ok(self.unless_withheld(outcome?)),
        }
    }

    /// Gives the words that tell one invoice from another. Only a PDF or an Office file has any.
    pub(crate) fn bills(&self, input: &Input, kind: DocumentKind) -> Result<Bills> {
        match kind {
            DocumentKind::Pdf => self.pdf_bills(input),
            DocumentKind::Office => {
                let bill = self.unpack(input, |unpacker| {
                    unpacker.call(|methods, store, document| methods.call_bill(store, document))
                });
                Vec::from_iter(bill?).lift()
            }
            _ => Ok(Bills::default()),
        }
    }

    /// Counts the pages of a PDF, and gives None for any other file.
    fn pdf_pages(&self, input: &Input, place: usize) -> Result<Option<u32>> {
        let document = self.exif(input).map_err(|error| error.with(|details| details.input = Some(place)))?.document;
        Ok(document.filter(|document| document.kind() == DocumentKind::Pdf).map(|pdf| pdf.pages.unwrap_or(0)))
    }

    /// Runs an operation on two pictures or on two PDFs. Beside a picture, a PDF of one page stands for that page.
    fn on_pair<T>(
        &self,
        [a, b]: [&Input; 2],
        on_pictures: impl Fn(&Input, &Input) -> Result<T>,
        on_pdfs: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let refusal = match on_pictures(a, b) {
            Err(error) if error.details.is_container => error,
            outcome => return outcome,
        };
        match (self.pdf_pages(a, 0)?, self.pdf_pages(b, 1)?) {
            (Some(_), Some(_)) => on_pdfs(),
            (Some(1), None) => on_pictures(&self.draw_page(a, 1)?, b),
            (None, Some(1)) => on_pictures(a, &self.draw_page(b, 1)?),
            _ => Err(refusal),
        }
    }

    /// Says whether and how `b` is a copy of `a`. Two PDFs are taken as documents.
    pub fn compare(&self, a: &Input, b: &Input) -> Result<Comparison> {
        self.on_pair([a, b], |a, b| self.compare_pictures(a, b), || self.compare_pdfs([a, b]))
    }

    /// Says what changed from `a` to `b`, and where. Two PDFs are taken page by page.
    pub fn diff(&self, a: &Input, b: &Input, options: &DiffOptions) -> Result<Difference> {
        self.on_pair([a, b], |a, b| self.diff_pictures(a, b, options), || self.diff_pdfs([a, b], options))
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

    /// Says when the outermost e-mail around a part was sent, in seconds since 1970.
    pub(crate) fn sent(&self, file: &Input, part: &PartId) -> Result<Option<i64>> {
        let whereabouts: Whereabouts = self.unpack(file, |unpacker| placement(unpacker, part))?.lift()?;
        let sent = whereabouts.mail.and_then(|mail| chrono::DateTime::parse_from_rfc3339(&mail.sent?).ok());
        Ok(sent.map(|time| time.timestamp()))
    }
}
