//! The interfaces that take a whole file with each call, as adapters over an opened image.

use super::{Component, Extras};
use crate::api::examining::{self, Depth};
use crate::api::{
    Input, PairFailure, Tile, diffing, hashing, inspection, matching, metadata, relating, tiling, viewing,
};
use crate::checks::{self, CHECKS, Check};
use crate::containers::Format;
use crate::error::{Result, of_input};
use crate::file::{self, Image};
use std::marker::PhantomData;

impl<E: Extras> Component<E> {
    fn pair(a: Input, b: Input) -> Result<(Image, Image), PairFailure> {
        let open = |input| Image::open(input, E::codec).and_then(|image| image.check_size().map(|()| image));
        Ok((open(a).map_err(of_input(0))?, open(b).map_err(of_input(1))?))
    }
}

impl<E: Extras> metadata::Guest for Component<E> {
    fn read_facts(image: Input) -> Result<metadata::Facts> {
        Ok(Image::open(image, E::codec)?.facts())
    }

    fn read_exif(image: Input) -> Result<metadata::Exif> {
        file::read_exif(&image, E::codec)
    }

    fn read_exif_from_head(head: Input) -> Option<metadata::Exif> {
        file::has_all_metadata(&head.bytes).then(|| Self::read_exif(head).ok())?
    }

    fn read_tags(image: Input) -> Result<Vec<metadata::Tag>> {
        Ok(file::read_tags(&image, E::codec)?.tags)
    }
}

impl<E: Extras> hashing::Guest for Component<E> {
    fn compute(image: Input, algorithms: Vec<String>) -> Result<hashing::Hashes> {
        crate::hashing::compute(&Image::open(image, E::codec)?, &algorithms)
    }
}

impl<E: Extras> matching::Guest for Component<E> {
    fn compare(a: Input, b: Input) -> Result<matching::Comparison, PairFailure> {
        let (a, b) = Self::pair(a, b)?;
        Ok(crate::matching::compare(&a, &b)?.0)
    }

    fn take_fingerprint(image: Input) -> Result<matching::Fingerprint> {
        let options = relating::PortraitOptions { region: None, thorough: false };
        Ok(crate::matching::take_fingerprint(&Image::open(image, E::codec)?, options)?.0)
    }

    fn match_fingerprints(a: Vec<u8>, b: Vec<u8>) -> Result<matching::Likeness> {
        Ok(<Self as relating::Guest>::relate(a, b)?.likeness)
    }
}

impl<E: Extras> diffing::Guest for Component<E> {
    fn diff(a: Input, b: Input, options: diffing::DiffOptions) -> Result<diffing::Difference, PairFailure> {
        let (a, b) = Self::pair(a, b)?;
        Ok(crate::diff::diff(&a, &b, &options)?.difference)
    }
}

impl<E: Extras> viewing::Guest for Component<E> {
    fn render(image: Input, options: viewing::ViewOptions) -> Result<viewing::View> {
        crate::views::render(&Image::open(image, E::codec)?, options, examining::Tuning { gain: None, quality: None })
    }
}

impl<E: Extras> tiling::Guest for Component<E> {
    fn may_have_tiles(head: Vec<u8>) -> bool {
        Format::sniff(&head) == Ok(Format::Heif)
    }

    fn decode_tiles(image: Input, share: tiling::Share) -> Result<Vec<Tile>> {
        Image::open(image, E::codec)?.decode_tiles(share)
    }
}

impl<E: Extras> inspection::Guest for Component<E> {
    type Examination = Examination<E>;
}

pub struct Examination<E>(Image, PhantomData<E>);

impl From<examining::Finding> for inspection::Finding {
    fn from(finding: examining::Finding) -> Self {
        let examining::Finding { check, outcome, summary, evidence, regions, other_explanations, .. } = finding;
        Self { check, outcome, summary, evidence, regions, other_explanations }
    }
}

impl<E> Examination<E> {
    fn run(&self, name: &str) -> Result<inspection::Finding> {
        Check::named(name)?.run(&self.0).map(Into::into)
    }
}

impl<E: Extras> inspection::GuestExamination for Examination<E> {
    fn open(image: Input) -> Result<inspection::Examination> {
        Ok(inspection::Examination::new(Self(Image::open(image, E::codec)?, PhantomData)))
    }

    fn quick_checks(&self) -> Result<inspection::Report> {
        let quick = || CHECKS.iter().filter(|check| check.depth() == Depth::Quick);
        // Each of these says for itself what unreadable pixels mean to it.
        let _ = checks::prepare(&self.0, quick());
        let findings = quick().map(|check| self.run(check.name)).collect::<Result<_>>()?;
        Ok(inspection::Report { facts: self.0.facts(), findings, may_have_credentials: self.0.may_have_credentials() })
    }

    fn grid_checks(&self) -> Result<Vec<inspection::Finding>> {
        Ok(vec![self.run("jpeg_grid")?, self.run("foreign_grid")?])
    }

    fn copy_move_check(&self) -> Result<inspection::Finding> {
        self.run("copy_move")
    }
}
