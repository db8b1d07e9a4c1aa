//! The exports of the `analysis` world, for any set of extra codecs.

use crate::api::{
    Failure, Input, PairFailure, Tile, diffing, hashing, inspection, matching, metadata, tiling, viewing,
};
use crate::codecs::{Blocks, Codec, Want, heic, jpeg::segments};
use crate::error::{Result, of_input};
use crate::format::Format;
use crate::image::{Image, identify, label_warnings};
use crate::matching::fingerprint::Fingerprint;
use crate::metadata::{exif::ExifData, named, xmp::Xmp};
use crate::raster::Raster;
use std::cell::OnceCell;
use std::marker::PhantomData;

/// The codecs that a component adds to the built-in ones.
pub trait Extras: 'static {
    fn codec(format: Format) -> Option<&'static dyn Codec>;
}

pub struct NoExtras;

impl Extras for NoExtras {
    fn codec(_: Format) -> Option<&'static dyn Codec> {
        None
    }
}

pub struct Component<E>(PhantomData<E>);

impl<E: Extras> Component<E> {
    fn pair(a: Input, b: Input) -> Result<(Image, Image), PairFailure> {
        let open = |input| Image::open(input, E::codec).and_then(|image| image.check_size().map(|()| image));
        Ok((open(a).map_err(of_input(0))?, open(b).map_err(of_input(1))?))
    }

    /// Metadata needs no readable header, so RAW files and damaged images give theirs.
    fn blocks(input: &Input) -> Result<(Format, Blocks, ExifData)> {
        let (format, codec) = identify(&input.bytes, E::codec)?;
        let blocks = codec.blocks(&input.bytes);
        let exif = ExifData::of(format, &input.bytes, &blocks);
        if exif.fields.is_empty()
            && let Err(Failure::Malformed(_)) = codec.header(&input.bytes)
        {
            Image::open(input.clone(), E::codec)?;
        }
        Ok((format, blocks, exif))
    }
}

impl<E: Extras> metadata::Guest for Component<E> {
    fn read_facts(image: Input) -> Result<metadata::Facts> {
        Ok(Image::open(image, E::codec)?.facts())
    }

    fn read_exif(image: Input) -> Result<metadata::Exif> {
        let (format, _, exif) = Self::blocks(&image)?;
        Ok(named::fields(&exif, label_warnings(&image, format)))
    }

    fn read_exif_from_head(head: Input) -> Option<metadata::Exif> {
        let is_jpeg = Format::sniff(&head.bytes).ok()? == Format::Jpeg;
        let has_all_segments = is_jpeg && segments::all(&head.bytes).any(|s| s.marker == segments::SOS);
        has_all_segments.then(|| Self::read_exif(head).ok())?
    }

    fn read_tags(image: Input) -> Result<Vec<metadata::Tag>> {
        let (format, blocks, exif) = Self::blocks(&image)?;
        Ok(crate::metadata::entries(format, &exif, &Xmp::parse(&blocks.xmp), &blocks)
            .into_iter()
            .map(Into::into)
            .collect())
    }
}

impl<E: Extras> hashing::Guest for Component<E> {
    fn compute(image: Input, algorithms: Vec<String>) -> Result<hashing::Hashes> {
        crate::hash::compute(&Image::open(image, E::codec)?, &algorithms)
    }
}

impl<E: Extras> matching::Guest for Component<E> {
    fn compare(a: Input, b: Input) -> Result<matching::Comparison, PairFailure> {
        let (a, b) = Self::pair(a, b)?;
        crate::matching::compare(&a, &b)
    }

    fn take_fingerprint(image: Input) -> Result<matching::Fingerprint> {
        crate::matching::take_fingerprint(&Image::open(image, E::codec)?)
    }

    fn match_fingerprints(a: Vec<u8>, b: Vec<u8>) -> Result<matching::Likeness> {
        Ok(crate::matching::likeness(&Fingerprint::from_bytes(&a)?, &Fingerprint::from_bytes(&b)?))
    }
}

impl<E: Extras> diffing::Guest for Component<E> {
    fn diff(a: Input, b: Input, options: diffing::DiffOptions) -> Result<diffing::Difference, PairFailure> {
        let (a, b) = Self::pair(a, b)?;
        crate::diff::diff(&a, &b, &options)
    }
}

impl<E: Extras> viewing::Guest for Component<E> {
    fn render(image: Input, options: viewing::ViewOptions) -> Result<viewing::View> {
        crate::view::render(&Image::open(image, E::codec)?, options)
    }
}

impl<E: Extras> tiling::Guest for Component<E> {
    fn may_have_tiles(head: Vec<u8>) -> bool {
        Format::sniff(&head) == Ok(Format::Heif)
    }

    fn decode_tiles(image: Input, share: tiling::Share) -> Result<Vec<Tile>> {
        let image = Image::open(image, E::codec)?;
        image.check_size()?;
        if share.index >= share.count {
            return Err(Failure::InvalidArgument("A share's index must be less than its count.".into()));
        }
        if image.format == Format::Heif { heic::decode_tiles(image.bytes(), share) } else { Ok(Vec::new()) }
    }
}

impl<E: Extras> inspection::Guest for Component<E> {
    type Examination = Examination<E>;
}

pub struct Examination<E> {
    image: Image,
    luma: OnceCell<Result<Raster>>,
    extras: PhantomData<E>,
}

impl<E: Extras> Examination<E> {
    pub fn of(image: Input) -> Result<Self> {
        Ok(Self { image: Image::open(image, E::codec)?, luma: OnceCell::new(), extras: PhantomData })
    }

    fn luma(&self) -> Result<&Raster> {
        self.luma.get_or_init(|| self.image.decode(Want::Luma).map(Raster::into_luma)).as_ref().map_err(Failure::clone)
    }
}

impl<E: Extras> inspection::GuestExamination for Examination<E> {
    fn open(image: Input) -> Result<inspection::Examination> {
        Self::of(image).map(inspection::Examination::new)
    }

    fn quick_checks(&self) -> Result<inspection::Report> {
        let findings = crate::inspect::quick_checks(&self.image);
        Ok(inspection::Report {
            facts: self.image.facts(),
            findings,
            may_have_credentials: crate::inspect::may_have_credentials(&self.image),
        })
    }

    fn grid_checks(&self) -> Result<Vec<inspection::Finding>> {
        Ok(crate::pixel::grid_checks(&self.image, self.luma()?))
    }

    fn copy_move_check(&self) -> Result<inspection::Finding> {
        Ok(crate::pixel::copy_move_check(&self.image, self.luma()?))
    }
}
