//! Decides what two pictures are to each other, once one is placed in the other.
//!
//! A copy shares its subject, and not only what is around it. So where what differs is itself photographed or written,
//! the two are no copies, however much else agrees.

use super::closeup::Closeup;
use super::fingerprint::Fingerprint;
use super::overlap::Patch;
use super::placing::Placement;
use super::subject::{Common, Pair};
use super::things::Things;
use super::wording::{self, Writes};
use crate::api::Size;
use crate::pixels::Raster;
use crate::pixels::geometry::distance_squared;
use crate::pixels::homography::{Homography, levelled};
use crate::pixels::smooth::softened;
use crate::pixels::tiles;
use std::ops::Range;

/// The correlation of the grain from which two pictures are taken for one exposure. Copies give 0.75 and more. Two
/// frames of a fixed camera give under 0.6, or 0.65 once a reduction has averaged their noise away.
const SAME_GRAIN: f32 = 0.7;
/// The same for two files of one size and frame. A copy was not resampled then, and a camera with little
/// noise gives 0.79.
const SAME_GRAIN_IN_PLACE: f32 = 0.82;

#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    Copy,
    /// They are two documents or screens on one template.
    SameLayout,
    /// They are two exposures of one place or thing.
    SameScene,
    Unrelated,
}

pub struct Decision {
    pub kinship: Kinship,
    /// This says whether a look at the pictures themselves could change it.
    pub is_provisional: bool,
    /// For each picture, the share of the overlap where something photographed was pasted into it.
    pub pasted: [f32; 2],
}

/// Two fingerprints, and where one lies in the other.
pub struct Placed<'a> {
    pub prints: [&'a Fingerprint; 2],
    pub placement: &'a Placement,
}

/// Whether a map keeps the rows of a picture level or upright.
fn is_square_on(map: Homography) -> bool {
    /// Degrees. Features give a turn this exactly.
    const SLACK: f64 = 0.2;
    let turn = map.near([0.0; 2]).rotation_degrees() % 90.0;
    map.is_affine() && turn.min(90.0 - turn) < SLACK
}

impl Placed<'_> {
    fn map_between(&self, [a, b]: [Size; 2]) -> Homography {
        self.placement.map.between([self.prints[0].working, a], [self.prints[1].working, b])
    }

    fn pair(&self) -> Pair<'_> {
        Pair { prints: self.prints, inliers: self.placement.inliers, overlap: &self.placement.overlap }
    }

    fn is_rendered(&self) -> bool {
        let Placement { overlap, map, .. } = self.placement;
        self.prints.iter().all(|print| print.is_rendered()) && map.is_affine() && !overlap.has_backdrop()
    }

    /// The thumbnail pixels by which the corners of one picture miss those of the other, on average.
    fn corner_miss(&self) -> f32 {
        let thumbnails = self.prints.map(|print| softened(&print.thumbnail));
        let sizes = thumbnails.each_ref().map(Raster::size);
        let map = tiles::refine(thumbnails.each_ref(), self.map_between(sizes));
        let [from, to] = sizes.map(|size| size.whole().corners());
        let miss = |at| to.iter().map(|&corner| distance_squared(corner, at)).fold(f32::MAX, f32::min).sqrt();
        from.into_iter().map(|corner| miss(map.apply(corner))).sum::<f32>() / 4.0
    }

    /// Whether both have the size and the frame that one camera would give them, if it stayed where it was.
    fn may_be_one_camera(&self) -> bool {
        self.prints[0].size == self.prints[1].size && self.placement.overlap.has_one_frame()
    }

    /// Whether the second picture is the next of a burst, for which the hand hardly moved. No editor moves a picture
    /// by a hair's breadth within its frame, so in the same light the least sign of a second exposure is enough.
    fn is_burst(&self, closeup: &Closeup) -> bool {
        /// Thumbnail pixels: from more than tiles can err by, to about a fortieth of the picture.
        const HAIRS_BREADTH: Range<f32> = 0.3..3.0;
        /// Gray levels. A filter changes the mean by more, and it roughens the fit and the grain too.
        const SAME_LIGHT: f32 = 8.0;
        let [light_a, light_b] = self.prints.map(|print| {
            print.thumbnail.data.iter().map(|&level| f32::from(level)).sum::<f32>() / print.thumbnail.data.len() as f32
        });
        self.may_be_one_camera()
            && (light_a - light_b).abs() < SAME_LIGHT
            && HAIRS_BREADTH.contains(&self.corner_miss())
            && (!closeup.fits_exactly() || closeup.grain_correlation().is_some_and(|grain| grain < SAME_GRAIN))
    }

    /// Whether a fixed camera saw something small come or go. A retouch is as small, so the grain must be clearly other.
    fn has_passer_by(&self, closeup: &Closeup) -> bool {
        /// A retouched copy that is saved at quality 35 still gives 0.63.
        const OTHER_GRAIN: f32 = 0.55;
        /// Of the overlap. A heavy filter changes the grain too, and leaves specks of half this size.
        const MIN_THING: f32 = 0.01;
        self.may_be_one_camera()
            && closeup.things.share >= MIN_THING
            && closeup.grain_correlation().is_some_and(|grain| grain < OTHER_GRAIN)
    }

    /// Whether the fingerprints show a copy beyond doubt: a photograph in which nothing differs, and that was only
    /// resized, cropped or turned by right angles, as no hand could hold a camera twice.
    fn is_plain_copy(&self) -> bool {
        /// Patches. Rounding spoils one here and there.
        const STRAYS: usize = 2;
        /// Compression spoils the faintest patches, but two shots at night differ in many more.
        const MIN_AGREEMENT: f32 = 0.85;
        /// Thumbnail pixels. Tiles place nine copies in ten this exactly.
        const SAME_CORNERS: f32 = 0.13;
        let Placement { overlap, map, common, .. } = self.placement;
        let is_exact = || if overlap.has_one_frame() { self.corner_miss() < SAME_CORNERS } else { is_square_on(*map) };
        let differing = overlap.pieces(Patch::differs_clearly).first().map_or(0, Vec::len);
        let has_writing = overlap.is_mostly_writing() && self.prints.iter().any(|print| print.page.is_some());
        let agrees = *common == Common::Most && overlap.agreement() >= Some(MIN_AGREEMENT) && differing <= STRAYS;
        agrees && overlap.is_nested() && !has_writing && is_exact()
    }

    /// What the writing in the fingerprints says, if writing is the subject.
    fn stored_writing(&self) -> Option<Writes> {
        let [a, b] = [self.prints[0].page.as_ref()?, self.prints[1].page.as_ref()?];
        if !self.placement.overlap.is_mostly_writing() {
            return None;
        }
        self.if_legible(wording::of_pages([a, b], self.map_between([a.size, b.size]), self.is_rendered())?)
    }

    /// What the pictures' own writing says, small print included.
    fn fine_writing(&self, closeup: &Closeup) -> Option<Writes> {
        let overlap = &self.placement.overlap;
        // A sheet that is too small a part of its photograph has no page in the fingerprint.
        let has_sheet = self.prints.iter().all(|print| print.page.is_some()) || overlap.has_other_writing();
        if !has_sheet || !overlap.is_mostly_writing() {
            return None;
        }
        let has_two_sheets = overlap.has_other_writing();
        self.if_legible(wording::of_pictures(&closeup.pictures, closeup.map, self.is_rendered(), has_two_sheets))
    }

    /// The outline of a thing on a plain ground passes for ink, but is no writing. And a caption is not the subject,
    /// unless the two captions have words in common as forms do, or the photograph is only their backdrop.
    fn if_legible(&self, wording: wording::Wording) -> Option<Writes> {
        let overlap = &self.placement.overlap;
        let is_subject = if overlap.has_backdrop() { wording.has_letters() } else { wording.shares_letters() };
        (is_subject || !overlap.has_photograph()).then(|| wording.verdict())
    }

    fn things_in_thumbnails(&self) -> Things {
        let thumbnails = self.prints.map(|print| &print.thumbnail);
        let (thumbnails, map) = levelled(thumbnails, self.map_between(thumbnails.map(Raster::size)));
        Things::between(thumbnails.each_ref(), map)
    }

    /// Whether the things were pasted over one exposure, and were not in front of the camera.
    ///
    /// A montage keeps its source's grain. Little is left of that once it is reduced, cropped and filtered. But then
    /// both size and frame have changed, which no fixed camera does, and it is enough that the things are all in one
    /// of the two or leave the middle alone.
    fn is_montage(&self, things: &Things, closeup: Option<&Closeup>) -> bool {
        let Placement { overlap, map, .. } = self.placement;
        let frames = self.prints.map(|print| Size { width: print.frame.width, height: print.frame.height });
        let is_resized = (self.map_between(frames).near([0.0; 2]).scale() - 1.0).abs() > 0.03;
        let is_level = is_square_on(closeup.map_or(*map, |closeup| closeup.map));
        let is_reworked = is_resized && !overlap.has_one_frame() && is_level;
        let least = if self.may_be_one_camera() { SAME_GRAIN_IN_PLACE } else { SAME_GRAIN };
        self.pair().is_inset()
            || is_reworked && (things.only_in().is_some() || overlap.shares_middle())
            || closeup.and_then(Closeup::grain_correlation).is_some_and(|grain| grain >= least)
    }

    /// What two pictures are that are no copies.
    fn lookalike(&self, writing: Option<Writes>, has_other_exposure: bool) -> Kinship {
        let shares_scene = self.pair().shares_scene() && !self.is_rendered();
        match writing {
            _ if shares_scene && has_other_exposure => Kinship::SameScene,
            Some(Writes::OtherForm) => Kinship::SameLayout,
            Some(Writes::OtherText) => Kinship::Unrelated,
            // The same sheet on another table is one thing that was photographed twice.
            Some(Writes::Verbatim) => Kinship::SameScene,
            _ if shares_scene => Kinship::SameScene,
            _ => Kinship::Unrelated,
        }
    }

    /// Whether enough is shared for a copy, if nothing differs that speaks against one.
    fn shares_enough(&self, writing: Option<Writes>) -> bool {
        let overlap = &self.placement.overlap;
        match writing {
            Some(Writes::OtherForm | Writes::OtherText) => false,
            // Pale print blurs into patches that do not quite agree.
            Some(Writes::Verbatim) if !overlap.has_other_photograph() => true,
            Some(Writes::Verbatim | Writes::TheSame) if overlap.agreement() > Some(0.85) => true,
            _ => self.placement.may_be_copy(),
        }
    }

    /// `pictures` are the visible luma of the two whole images, if those are at hand.
    pub fn decide(&self, pictures: Option<[&Raster; 2]>) -> Decision {
        let settled = |kinship| Decision { kinship, is_provisional: false, pasted: [0.0; 2] };
        if self.is_plain_copy() {
            return settled(Kinship::Copy);
        }
        let writing = self.stored_writing();
        if !self.shares_enough(writing) {
            let has_things = self.placement.common > Common::Nothing && self.things_in_thumbnails().are_subject();
            return settled(self.lookalike(writing, has_things));
        }
        match pictures {
            Some(pictures) => {
                let closeup = Closeup::of(pictures, self.map_between(pictures.map(Raster::size)));
                self.weigh(writing, &closeup.things, Some(&closeup))
            }
            None => self.weigh(writing, &self.things_in_thumbnails(), None),
        }
    }

    /// For two pictures that share enough: whether something photographed or written speaks against a copy.
    fn weigh(&self, writing: Option<Writes>, things: &Things, closeup: Option<&Closeup>) -> Decision {
        let decision = |kinship| Decision { kinship, is_provisional: closeup.is_none(), pasted: [0.0; 2] };
        // One sheet is the same document however it was held, so the viewpoint counts only for a photograph.
        let is_photograph = self.placement.overlap.has_photograph() && !matches!(writing, Some(Writes::Verbatim));
        let is_second_shot = |closeup: &Closeup| {
            // Where much differs, the rest must be seen to fit exactly.
            let is_loose = self.placement.common == Common::Much && !closeup.fits_widely();
            is_loose || closeup.has_camera_moved() || self.is_burst(closeup) || self.has_passer_by(closeup)
        };
        let are_two_shots = is_photograph && closeup.is_some_and(is_second_shot);
        if are_two_shots || things.are_subject() && !self.is_montage(things, closeup) {
            return decision(self.lookalike(writing, true));
        }
        let fine = closeup.and_then(|closeup| self.fine_writing(closeup));
        if matches!(fine, Some(Writes::OtherForm | Writes::OtherText)) {
            return decision(self.lookalike(fine, false));
        }
        let pasted = [0, 1].map(|side| if things.only_in() == Some(side) { things.share } else { 0.0 });
        Decision { pasted, ..decision(Kinship::Copy) }
    }
}
