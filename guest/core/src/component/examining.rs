//! The `examining` interface: a file arrives in pieces, is opened once, and then answers any question.

use super::{Component, Extras};
use crate::api::examining::{self as api, ImageBorrow, Labels, Role};
use crate::api::inspection::{self, Finding};
use crate::api::metadata::{Capture, Details, Exif, Facts};
use crate::api::tiling::Share;
use crate::api::{Input, PairFailure, Tile, diffing, hashing, matching, relating, viewing};
use crate::checks::{self, CHECKS, Check};
use crate::containers::document::Document;
use crate::error::{Result, of_input};
use crate::file::{self, Image};
use crate::hashing::halves;
use crate::lineage;
use crate::matching::fingerprint::Fingerprint;
use crate::metadata::{capture::Clues, xmp::Xmp};
use crate::pixels::Orientation;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

/// A file whose bytes are still being passed in.
pub struct Arriving<E> {
    input: RefCell<Input>,
    role: Cell<Role>,
    placed: Cell<Option<Orientation>>,
    codecs: PhantomData<E>,
}

pub struct Opened<E> {
    image: Image,
    codecs: PhantomData<E>,
}

impl<E: Extras> api::GuestFile for Arriving<E> {
    fn new(length: u32, Labels { extension, content_type, max_pixels }: Labels) -> Self {
        let bytes = Vec::with_capacity(length as usize);
        let input = Input { bytes, extension, content_type, max_pixels, tiles: None };
        Self { input: input.into(), role: Role::Whole.into(), placed: None.into(), codecs: PhantomData }
    }

    fn append(&self, bytes: Vec<u8>) {
        self.input.borrow_mut().bytes.extend_from_slice(&bytes);
    }

    fn set_role(&self, role: Role) {
        self.role.set(role);
    }

    fn set_orientation(&self, orientation: u8) {
        self.placed.set(Some(Orientation::from_tag(orientation.into())));
    }

    fn has_all_metadata(&self) -> bool {
        file::has_all_metadata(&self.input.borrow().bytes)
    }

    fn read_exif(&self) -> Result<Exif> {
        file::read_exif(&self.input.borrow(), E::codec)
    }

    fn read_tags(&self) -> Result<api::Tags> {
        file::read_tags(&self.input.borrow(), E::codec)
    }
}

impl<E: Extras> api::GuestImage for Opened<E> {
    fn open(file: api::File, frame: u32) -> Result<api::Image> {
        let Arriving::<E> { input, role, placed, .. } = file.into_inner();
        let mut image = Image::open_frame(input.into_inner(), frame, E::codec)?;
        image.placed = placed.get();
        if role.get() != Role::Whole {
            image.role = role.get();
        }
        Ok(api::Image::new(Self { image, codecs: PhantomData }))
    }

    fn take_as_stored(&self) {
        self.image.is_as_stored.set(true);
    }

    fn facts(&self) -> Facts {
        self.image.facts()
    }

    fn capture(&self) -> Capture {
        self.image.capture()
    }

    fn details(&self) -> Details {
        self.image.clues().details()
    }

    fn has_parts(&self) -> bool {
        self.image.has_parts()
    }

    fn may_have_credentials(&self) -> bool {
        self.image.may_have_credentials()
    }

    fn prepare(&self, names: Vec<String>) -> Result<()> {
        checks::prepare(&self.image, names.iter().map(|name| Check::named(name)).collect::<Result<Vec<_>>>()?)
    }

    fn run_check(&self, name: String) -> Result<Finding> {
        Check::named(&name)?.run(&self.image)
    }

    fn hashes(&self, algorithms: Vec<String>) -> Result<hashing::Hashes> {
        crate::hashing::compute(&self.image, &algorithms)
    }

    fn portrait(&self, options: relating::PortraitOptions) -> Result<relating::Portrait> {
        let (fingerprint, further_keys) = crate::matching::take_fingerprint(&self.image, options)?;
        Ok(relating::Portrait { fingerprint, further_keys, origin: lineage::origin(&self.image)? })
    }

    fn history(&self) -> Result<relating::History> {
        lineage::history(&self.image)
    }

    fn render(&self, options: viewing::ViewOptions, tuning: api::Tuning) -> Result<viewing::View> {
        crate::views::render(&self.image, options, tuning)
    }

    fn pixels(&self, max_side: u32) -> Result<api::Raster> {
        checks::pixels_for_others(&self.image, max_side)
    }

    fn has_tiles(&self) -> bool {
        self.image.has_tiles()
    }

    fn decode_tiles(&self, share: Share) -> Result<Vec<Tile>> {
        self.image.decode_tiles(share)
    }

    fn keep_tiles(&self, share: Share) -> Result<()> {
        self.image.decode_tiles(share).map(|tiles| self.add_tiles(tiles))
    }

    fn add_tiles(&self, tiles: Vec<Tile>) {
        self.image.cache.tiles.borrow_mut().extend(tiles);
    }

    fn has_halves(&self) -> bool {
        halves::has_halves(&self.image)
    }

    fn narrow_half(&self, half: api::Half) -> Option<Vec<u8>> {
        halves::narrow_half(&self.image, half)
    }

    fn phash_of_halves(&self, rows: Vec<u8>) -> Result<hashing::Hashes> {
        halves::phash_of_halves(&self.image, rows)
    }
}

fn pair<'a, E: Extras>(a: &'a ImageBorrow, b: &'a ImageBorrow) -> Result<(&'a Image, &'a Image), PairFailure> {
    let (a, b) = (&a.get::<Opened<E>>().image, &b.get::<Opened<E>>().image);
    a.check_size().map_err(of_input(0))?;
    b.check_size().map_err(of_input(1))?;
    Ok((a, b))
}

impl<E: Extras> api::Guest for Component<E> {
    type File = Arriving<E>;
    type Image = Opened<E>;

    fn name_document(head: Vec<u8>) -> Option<String> {
        Document::sniff(&head).map(|kind| kind.name().into())
    }

    fn list_checks() -> Vec<inspection::Check> {
        CHECKS.iter().map(Check::listing).collect()
    }

    fn signed_capture(properties: Vec<(String, String)>) -> Capture {
        Clues { exif: &Default::default(), entries: &Xmp::of_named(&properties).entries() }.capture()
    }

    fn sidecar_capture(file: Vec<u8>) -> Capture {
        crate::metadata::sidecar::capture(file)
    }

    fn compare(a: ImageBorrow, b: ImageBorrow) -> Result<(matching::Comparison, relating::Relation), PairFailure> {
        let (a, b) = pair::<E>(&a, &b)?;
        crate::matching::compare(a, b)
    }

    fn diff(a: ImageBorrow, b: ImageBorrow, options: diffing::DiffOptions) -> Result<api::Changes, PairFailure> {
        let mut changes = Self::diff_at_length(a, b, options)?;
        changes.difference.regions.truncate(crate::diff::MAX_LISTED);
        Ok(changes)
    }

    fn diff_at_length(
        a: ImageBorrow,
        b: ImageBorrow,
        options: diffing::DiffOptions,
    ) -> Result<api::Changes, PairFailure> {
        let (a, b) = pair::<E>(&a, &b)?;
        crate::diff::diff(a, b, &options)
    }

    fn overlay(a: ImageBorrow, b: ImageBorrow) -> Result<Option<api::Overlaid>, PairFailure> {
        let (a, b) = pair::<E>(&a, &b)?;
        crate::diff::lay_over(a, b)
    }
}

impl<E: Extras> relating::Guest for Component<E> {
    fn relate(a: Vec<u8>, b: Vec<u8>) -> Result<relating::Relation> {
        Ok(crate::matching::judge(&Fingerprint::from_bytes(&a)?, &Fingerprint::from_bytes(&b)?).relation())
    }

    fn pack(data: Vec<u8>, keys: relating::Keys) -> Result<Vec<u8>> {
        Ok(crate::matching::pack(&Fingerprint::from_bytes(&data)?, &keys))
    }

    fn keys_of(packed: Vec<u8>) -> Result<relating::Keys> {
        crate::matching::keys_of(&packed)
    }
}
