//! Text under a patch. It counts as replaced where other text stands in its place, and no honest layout explains that.

use super::{Cover, Kind, Reading, WHITE, is_alike};
use crate::document::Sheet;
use crate::marks::{Layer, Letter, Patch};
use crate::text::{self, Text};
use hayro::kurbo::Rect;
use std::collections::{BTreeMap, HashSet};

/// A page with more patches over text is a map or a chart. Each costs a pass over the page's letters.
const MAX_PATCHES: usize = 300;

/// One phrase under one patch.
struct Hidden<'a> {
    patch: &'a Patch,
    /// These are the hidden letters alone.
    letters: Text,
    /// These are the whole words that they belong to.
    words: Text,
    /// This is all the text that the patch hides.
    block: Rect,
}

fn touching<'a>(words: &'a [Text], place: &'a Text) -> impl Iterator<Item = &'a Text> {
    words.iter().filter(|word| {
        let is_level = word.degrees == place.degrees && (word.baseline - place.baseline).abs() <= 0.6 * place.size;
        is_level && word.start < place.end - 0.1 * place.size && place.start < word.end - 0.1 * place.size
    })
}

/// A template leaves `XXXX`, `0.00`, a row of dots or `[name]` where a value is to go.
fn is_placeholder(text: &str) -> bool {
    let is_bracketed = text.starts_with(['[', '{', '<', '«']) && text.ends_with([']', '}', '>', '»']);
    is_bracketed || text.chars().all(|character| !character.is_alphanumeric() || "xX0".contains(character))
}

impl Hidden<'_> {
    /// New text takes the place of old if it is of a like size, and shares half of the shorter one's length.
    fn is_replaced_by(&self, new: &Text) -> bool {
        let old = &self.letters;
        let shared = old.end.min(new.end) - old.start.max(new.start);
        (0.67..1.5).contains(&(new.size / old.size)) && shared >= 0.5 * (old.end - old.start).min(new.end - new.start)
    }

    /// Says whether whole words were hidden, and the new ones have their size, their line and one of their ends.
    fn is_matched_exactly_by(&self, new: &Text) -> bool {
        let (old, slack) = (&self.words, 0.2 * self.words.size);
        let has_an_end = (old.start - new.start).abs().min((old.end - new.end).abs()) <= slack;
        old.text == self.letters.text
            && has_an_end
            && (old.baseline - new.baseline).abs() <= slack
            && (old.size - new.size).abs() <= slack / 2.0
    }

    /// A patch that was made to hide the text is not much higher than that. A slide's or a letterhead's ground is.
    fn is_hugged(&self, sheet: Sheet) -> bool {
        let across = |area: Rect| if self.letters.degrees.abs() == 90 { area.width() } else { area.height() };
        across(self.patch.area) <= across(self.block) + 4.0 * self.letters.size
            && self.patch.area.area() <= sheet.area().area() / 3.0
    }

    /// Publishers number pages anew, and a browser prints a site's fixed bar over the text at each page's edge.
    fn is_in_running_head(&self, sheet: Sheet) -> bool {
        let (page, patch, words) = (sheet.area(), self.patch.area, &self.words.text);
        let is_at_an_edge = patch.y1 < 0.12 * page.y1 || patch.y0 > 0.88 * page.y1;
        let is_page_number = words.len() <= 3 && words.parse::<u32>().is_ok();
        is_at_an_edge && (is_page_number || patch.width() > 0.8 * page.width())
    }

    /// A field lies over its own prompt by design, but not over a figure.
    fn is_prompt(&self) -> bool {
        self.patch.layer == Layer::Field && !self.words.text.split(' ').any(image_forensics_text::bills::is_sum)
    }
}

impl Reading {
    /// Says whether a patch is meant to be seen, or is one of a table's cells or a chart's labels.
    fn is_part_of_the_design(&self, patch: &Patch, hiding: &HashSet<usize>) -> bool {
        let ground = self.ground(patch.area, patch.order).and_then(|ground| ground.colour).unwrap_or(WHITE);
        let is_sibling = |&(place, other): &(usize, &Patch)| {
            !hiding.contains(&place)
                && other.colour == patch.colour
                && (other.area.height() - patch.area.height()).abs() < 0.5
        };
        let stands_out = patch.has_border || patch.colour.is_some_and(|colour| !is_alike(colour, ground));
        stands_out || self.marks.patches.iter().enumerate().filter(is_sibling).nth(1).is_some()
    }

    fn under<'a>(&'a self, place: usize, letters: &[&Letter]) -> Vec<Hidden<'a>> {
        let patch = &self.marks.patches[place];
        let (block, reach) =
            (letters.iter().fold(letters[0].area, |all, letter| all.union(letter.area)), 20.0 * letters[0].size);
        let was_visible = |&(letter, hidden_by): &(&Letter, &Option<usize>)| {
            letter.order < patch.order
                && hidden_by.is_none_or(|other| other >= place)
                && block.inflate(reach, reach).overlaps(letter.area)
        };
        let before =
            text::words(self.marks.letters.iter().zip(&self.hidden_by).filter(was_visible).map(|(letter, _)| letter));
        let hidden = |phrase: &[Text]| {
            let letters = text::joined(phrase)?;
            Some(Hidden { patch, words: text::joined(touching(&before, &letters))?, letters, block })
        };
        text::phrases(&text::words(letters.iter().copied())).filter_map(hidden).collect()
    }

    /// Black text on a black box is hidden too, though the box was drawn first.
    fn drowned_text(&self) -> Vec<Cover> {
        let is_drowned = |letter: &&Letter| {
            let ground = self.ground(letter.area, letter.order).filter(|ground| super::hides(ground.area, letter.area));
            let colours = letter.colour.zip(ground.and_then(|ground| ground.colour));
            let is_on_a_picture = || self.marks.pictures.iter().any(|picture| picture.area.overlaps(letter.area));
            colours.is_some_and(|(ink, ground)| is_alike(ink, ground) && ground.iter().all(|&level| level < 64))
                && !is_on_a_picture()
        };
        let words = text::words(self.visible_letters().filter(is_drowned));
        let cover = |phrase: Text| Cover {
            kind: Kind::HiddenText,
            area: phrase.area,
            hidden: phrase.text,
            shown: String::new(),
        };
        text::phrases(&words)
            .filter_map(text::joined)
            .filter(|phrase| !is_placeholder(&phrase.text))
            .map(cover)
            .collect()
    }

    pub(super) fn hidden_text(&self, sheet: Sheet) -> Vec<Cover> {
        let mut by_patch = BTreeMap::<usize, Vec<&Letter>>::new();
        for (letter, place) in
            self.marks.letters.iter().zip(&self.hidden_by).filter_map(|(letter, place)| Some((letter, (*place)?)))
        {
            by_patch.entry(place).or_default().push(letter);
        }
        // Some programs put the text that they have recognised under the scan.
        by_patch.retain(|&place, _| self.marks.patches[place].colour.is_some() || !self.is_scan(sheet));
        let (mut covers, hiding) = (self.drowned_text(), HashSet::from_iter(by_patch.keys().copied()));
        let visible = if by_patch.is_empty() { Vec::new() } else { self.words() };
        // Whoever changes a page does so after it was made, so the last patches matter most.
        for (&place, letters) in by_patch.iter().rev().take(MAX_PATCHES) {
            let patch = &self.marks.patches[place];
            let is_near = |letter: &&Letter| {
                letter.order > patch.order
                    && patch.area.inflate(20.0 * letter.size, 20.0 * letter.size).overlaps(letter.area)
            };
            let (later, is_design) =
                (text::words(self.visible_letters().filter(is_near)), self.is_part_of_the_design(patch, &hiding));
            for hidden in self.under(place, letters) {
                let shown = text::joined(touching(&visible, &hidden.letters));
                let is_drawn_again = shown.as_ref().is_some_and(|shown| shown.text == hidden.words.text);
                if is_drawn_again || is_placeholder(&hidden.words.text) || hidden.is_prompt() {
                    continue;
                }
                let new = text::joined(touching(&later, &hidden.letters)).filter(|new| hidden.is_replaced_by(new));
                let is_replaced = new.is_some_and(|new| !is_design || hidden.is_matched_exactly_by(&new))
                    && hidden.is_hugged(sheet)
                    && !hidden.is_in_running_head(sheet);
                covers.push(Cover {
                    kind: if is_replaced { Kind::ReplacedText } else { Kind::HiddenText },
                    area: shown.iter().fold(hidden.words.area, |all, shown| all.union(shown.area)),
                    hidden: hidden.words.text,
                    shown: shown.map(|shown| shown.text).unwrap_or_default(),
                });
            }
        }
        covers
    }
}
