//! What lies hidden on a page, and what stands in its place.

mod hidden_text;
mod scan;

use crate::document::Sheet;
use crate::marks::{Letter, Marks, Patch};
use crate::text::{self, Text};
use hayro::kurbo::{Point, Rect};
use std::collections::HashMap;

/// Patches are filed under the squares of this many points that they touch.
const CELL: f64 = 48.0;
/// The eye takes colours within this many levels for the same paper.
const ALIKE: u8 = 24;
const WHITE: [u8; 3] = [255; 3];

/// These are in the order of their weight, the heaviest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Other text stands in the place of hidden text.
    ReplacedText,
    /// Text stands in the place of a scan's hidden writing.
    ReplacedWriting,
    HiddenText,
    HiddenWriting,
    HiddenPicture,
}

pub struct Cover {
    pub kind: Kind,
    pub area: Rect,
    pub hidden: String,
    /// This is what can be read there now.
    pub shown: String,
}

impl Kind {
    pub fn is_replacement(self) -> bool {
        self <= Self::ReplacedWriting
    }
}

/// A page's marks, with what hides each letter.
pub struct Reading {
    pub marks: Marks,
    /// For each letter this is the place of the first patch over it.
    hidden_by: Vec<Option<usize>>,
    cells: HashMap<[i32; 2], Vec<usize>>,
}

fn cell(point: Point) -> [i32; 2] {
    // A page may declare any size.
    [point.x, point.y].map(|at| ((at / CELL) as i32).clamp(0, 63))
}

fn is_alike(a: [u8; 3], b: [u8; 3]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= ALIKE)
}

/// A box that was drawn by hand may leave a sliver of a letter, whose own box has some room too.
fn hides(patch: Rect, area: Rect) -> bool {
    patch.contains(area.center()) && patch.intersect(area).area() >= 0.8 * area.area()
}

impl Reading {
    pub fn of(marks: Marks) -> Self {
        let mut cells = HashMap::<_, Vec<usize>>::new();
        for (place, Patch { area, .. }) in marks.patches.iter().enumerate() {
            let ([left, top], [right, bottom]) = (cell(area.origin()), cell(Point::new(area.x1, area.y1)));
            for square in (left..=right).flat_map(|x| (top..=bottom).map(move |y| [x, y])) {
                cells.entry(square).or_default().push(place);
            }
        }
        let mut reading = Self { marks, hidden_by: Vec::new(), cells };
        reading.hidden_by =
            reading.marks.letters.iter().map(|letter| reading.first_over(letter.area, letter.order)).collect();
        reading
    }

    /// Gives the places of the patches near a point that were drawn before a mark, and of those after it.
    fn patches_near(&self, point: Point, order: usize) -> (&[usize], &[usize]) {
        let near = self.cells.get(&cell(point)).map_or(&[][..], Vec::as_slice);
        near.split_at(near.partition_point(|&place| self.marks.patches[place].order < order))
    }

    fn first_over(&self, area: Rect, order: usize) -> Option<usize> {
        self.patches_near(area.center(), order)
            .1
            .iter()
            .copied()
            .find(|&place| hides(self.marks.patches[place].area, area))
    }

    /// Gives the last patch that was drawn under a mark.
    fn ground(&self, area: Rect, order: usize) -> Option<&Patch> {
        let earlier = self.patches_near(area.center(), order).0.iter().rev().map(|&place| &self.marks.patches[place]);
        earlier.into_iter().find(|patch| patch.area.contains(area.center()))
    }

    pub fn visible_letters(&self) -> impl Iterator<Item = &Letter> {
        self.marks.letters.iter().zip(&self.hidden_by).filter(|(_, patch)| patch.is_none()).map(|(letter, _)| letter)
    }

    /// Gives the words that can be read.
    pub fn words(&self) -> Vec<Text> {
        text::words(self.visible_letters())
    }

    /// Backgrounds and shadows lie under one another by design, so only a picture under a patch of about its size counts.
    fn hidden_pictures(&self) -> impl Iterator<Item = Cover> {
        /// A smaller picture is an icon or a bullet.
        const MIN_SIDE: f64 = 48.0;
        self.marks.pictures.iter().filter_map(|picture| {
            // An opaque picture is a patch itself, with the next number.
            let patch = &self.marks.patches[self.first_over(picture.area, picture.order + 2)?];
            let is_drawn_again =
                self.marks.pictures.iter().any(|later| later.order > picture.order && later.object == picture.object);
            let is_hidden = picture.area.width().min(picture.area.height()) >= MIN_SIDE
                && patch.area.area() <= 2.0 * picture.area.area()
                && !is_drawn_again;
            is_hidden.then(|| Cover {
                kind: Kind::HiddenPicture,
                area: picture.area,
                hidden: String::new(),
                shown: String::new(),
            })
        })
    }

    /// Gives all that is covered, the heaviest first.
    pub fn covers(&self, sheet: Sheet) -> Vec<Cover> {
        let mut covers = self.hidden_text(sheet);
        covers.extend(self.hidden_writing(sheet).into_iter().chain(self.hidden_pictures()));
        covers.sort_by_key(|cover| cover.kind);
        covers
    }
}
