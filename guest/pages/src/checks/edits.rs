//! What was done to the pages between two revisions. A change counts only where the drawn pages differ too.

use super::Spot;
use crate::changes::{self, Change};
use crate::covers::Reading;
use crate::document::Sheet;
use crate::marks::{Layer, Letter, Reader};
use crate::{drawing, pairing, text};
use hayro::hayro_interpret::RenderContent;
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::Rect;
use image_forensics_core::pixels::Raster;
use image_forensics_pdf::digest::{Digest, Digests};
use std::cell::LazyCell;
use std::collections::HashSet;

/// These are in the order of their weight, the heaviest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    ReplacedText,
    RemovedText,
    RemovedPicture,
    RemovedPage,
    /// A field or a note had a figure, and has another now.
    ChangedEntry,
    /// Text recognition stores a scan anew.
    RecognisedScan,
    /// Something was put into the page itself.
    AddedContent,
    AddedPage,
    /// A field was filled, or a note, a stamp or a signature was laid over the page.
    Annotated,
}

pub struct Edit {
    pub kind: Kind,
    /// This is the page in the later revision, if that has it.
    pub page: Option<u32>,
    pub change: Change,
}

impl Edit {
    pub fn spot(&self) -> Spot<'_> {
        Spot { page: self.page, area: self.change.area, texts: [&self.change.before, &self.change.after] }
    }
}

impl Kind {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::ReplacedText => "text was replaced",
            Self::RemovedText => "text was removed",
            Self::RemovedPicture => "a picture was replaced or removed",
            Self::RemovedPage => "a page was removed",
            Self::ChangedEntry => "a figure in a field or a note was changed",
            Self::RecognisedScan => "a scan was stored anew, with its recognised text",
            Self::AddedContent => "something was added to a page",
            Self::AddedPage => "a page was added",
            Self::Annotated => "a field, a note, a stamp or a signature was added or changed",
        }
    }
}

/// Names what was done, in one clause for each kind.
pub fn in_words(edits: &[Edit]) -> String {
    let kinds = std::collections::BTreeSet::from_iter(edits.iter().map(|edit| edit.kind));
    kinds.into_iter().map(Kind::in_words).collect::<Vec<_>>().join("; ")
}

fn wordless(area: Rect) -> Change {
    Change { before: String::new(), after: String::new(), area }
}

/// Two pages without their annotations, drawn.
struct Drawn<'a> {
    sheet: Sheet<'a>,
    pixels: [Raster; 2],
}

impl Drawn<'_> {
    /// Gives the box around the pixels of an area that differ.
    fn difference(&self, area: Rect) -> Option<Rect> {
        /// Storing a picture or a font anew moves levels by less than this, but for a few pixels at edges.
        const MIN_STEP: u8 = 64;
        const MIN_PIXELS: usize = 6;
        let [old, new] = &self.pixels;
        if old.size() != new.size() {
            return Some(area);
        }
        let differs = |&(x, y): &(usize, usize)| {
            old.rgba(x, y).iter().zip(new.rgba(x, y)).any(|(a, b)| a.abs_diff(b) >= MIN_STEP)
        };
        let places = self
            .sheet
            .region(area)
            .places()
            .filter(differs)
            .map(|(x, y)| Rect::from_origin_size((x as f64, y as f64), (1.0, 1.0)));
        let (count, bounds) = places.fold((0, None), |(count, all): (usize, Option<Rect>), pixel| {
            (count + 1, Some(all.map_or(pixel, |all| all.union(pixel))))
        });
        bounds.filter(|_| count >= MIN_PIXELS).map(|bounds| bounds.scale_from_origin(self.sheet.scale().recip()))
    }
}

fn word_changes(readings: [&Reading; 2], is_wanted: fn(&&Letter) -> bool) -> Vec<Change> {
    let [old, new] = readings.map(|reading| text::words(reading.marks.letters.iter().filter(is_wanted)));
    changes::of_words(&old, &new)
}

/// Reads two revisions of one file side by side.
struct Comparer<'a> {
    readers: [Reader<'a>; 2],
    digests: [Digests<'a>; 2],
}

impl<'a> Comparer<'a> {
    /// Gives the areas of the first page's pictures that the second lacks.
    fn lost_pictures(&mut self, readings: [&Reading; 2]) -> Vec<Rect> {
        let [old, new] = [0, 1].map(|side| {
            let on_page = readings[side].marks.pictures.iter().filter(|picture| picture.layer == Layer::Page);
            on_page
                .map(|picture| (picture.object.map(|id| self.digests[side].object(id)), picture.area))
                .collect::<Vec<_>>()
        });
        let kept: HashSet<Option<Digest>> = new.into_iter().map(|(digest, _)| digest).collect();
        old.into_iter().filter(|(digest, _)| !kept.contains(digest)).map(|(_, area)| area).collect()
    }

    fn content_edits(&mut self, sheets: [Sheet<'a>; 2], readings: [&Reading; 2]) -> Vec<(Kind, Change)> {
        let drawn = LazyCell::new(|| Drawn {
            sheet: sheets[1],
            pixels: sheets.map(|sheet| drawing::pixels(sheet, RenderContent::PAGE)),
        });
        let mut edits = Vec::new();
        for change in word_changes(readings, |letter| letter.layer == Layer::Page) {
            let kind = match (change.before.is_empty(), change.after.is_empty()) {
                (true, _) => Kind::AddedContent,
                // Typing on a form's dotted line takes the dots away.
                _ if !change.before.contains(|letter: char| !"._-… ".contains(letter)) => Kind::AddedContent,
                (_, true) => Kind::RemovedText,
                _ => Kind::ReplacedText,
            };
            edits.extend(drawn.difference(change.area).map(|_| (kind, change)));
        }
        let is_recognised = readings[1].marks.invisible_letters.len() > readings[0].marks.invisible_letters.len();
        for area in self.lost_pictures(readings) {
            let kind = if is_recognised { Kind::RecognisedScan } else { Kind::RemovedPicture };
            edits.extend(drawn.difference(area).map(|_| (kind, wordless(area))));
        }
        // Turning a page changes nothing on it.
        if edits.is_empty() && sheets[0].transform() == sheets[1].transform() {
            edits.extend(drawn.difference(sheets[1].area()).map(|area| (Kind::AddedContent, wordless(area))));
        }
        edits
    }

    fn page_edits(&mut self, sheets: [Sheet<'a>; 2]) -> Vec<(Kind, Change)> {
        let [old, new] = [0, 1].map(|side| Reading::of(self.readers[side].marks(sheets[side])));
        let has_same_content = self.digests[0].content(sheets[0].page) == self.digests[1].content(sheets[1].page);
        let mut edits = if has_same_content { Vec::new() } else { self.content_edits(sheets, [&old, &new]) };
        let earlier_covers = old.covers(sheets[0]);
        for cover in new.covers(sheets[1]).into_iter().filter(|cover| cover.kind.is_replacement()) {
            if !earlier_covers.iter().any(|earlier| earlier.area == cover.area) {
                edits.retain(|(_, change)| !change.area.overlaps(cover.area));
                edits.push((Kind::ReplacedText, Change { before: cover.hidden, after: cover.shown, area: cover.area }));
            }
        }
        for change in word_changes([&old, &new], |letter| letter.layer != Layer::Page) {
            let had_a_figure = change.before.contains(|digit| ('1'..='9').contains(&digit)) && !change.after.is_empty();
            edits.push((if had_a_figure { Kind::ChangedEntry } else { Kind::Annotated }, change));
        }
        if edits.is_empty() && has_same_content {
            edits.push((Kind::Annotated, wordless(sheets[1].area())));
        }
        edits
    }

    /// A page that was blank, or that only moved, is not lost.
    fn removal(&mut self, sheet: Sheet<'a>, kept: &HashSet<Digest>) -> Option<(Kind, Change)> {
        let reading = Reading::of(self.readers[0].marks(sheet));
        let change =
            Change::of(&reading.words(), &[]).or(reading.marks.pictures.first().map(|_| wordless(sheet.area())))?;
        (!kept.contains(&self.digests[0].content(sheet.page))).then_some((Kind::RemovedPage, change))
    }
}

/// Gives the edits from one revision to a later one, the heaviest first. Pages are numbered as in the later one.
pub fn between(earlier: &Pdf, later: &Pdf) -> Vec<Edit> {
    let mut comparer = Comparer { readers: Default::default(), digests: [earlier, later].map(Digests::new) };
    let kept = later.pages().iter().map(|page| comparer.digests[1].content(page)).collect();
    let mut edits = Vec::new();
    for pair in pairing::pair(earlier, later).into_iter().filter(|pair| !pair.is_alike) {
        let on_page = match (
            pair.a.and_then(|number| Sheet::of(earlier, number)),
            pair.b.and_then(|number| Sheet::of(later, number)),
        ) {
            (Some(old), Some(new)) => comparer.page_edits([old, new]),
            (Some(old), None) => Vec::from_iter(comparer.removal(old, &kept)),
            (None, new) => Vec::from_iter(new.map(|new| (Kind::AddedPage, wordless(new.area())))),
        };
        edits.extend(on_page.into_iter().map(|(kind, change)| Edit { kind, page: pair.b, change }));
    }
    edits.sort_by_key(|edit| edit.kind);
    edits
}
