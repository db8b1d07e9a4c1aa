//! Which words differ between two pages.

use crate::annotations;
use crate::api::drawing::{PageChanges, TextChange};
use crate::covers::Reading;
use crate::document::Sheet;
use crate::marks::Reader;
use crate::text::{self, Text, quoted};
use hayro::kurbo::Rect;
use image_forensics_pdf::digest::Digests;
use image_forensics_pdf::objects::is_dynamic_form;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `wit/drawing.wit` states this.
const MAX_CHANGES: usize = 50;

/// Words that gave way to others. One of the two may be empty.
#[derive(Clone)]
pub struct Change {
    pub before: String,
    pub after: String,
    /// This is where the new words stand, or else where the old ones stood.
    pub area: Rect,
}

impl Change {
    pub fn of(before: &[Text], after: &[Text]) -> Option<Self> {
        let (before, after) = (text::joined(before), text::joined(after));
        let area = after.as_ref().or(before.as_ref())?.area;
        let [before, after] = [before, after].map(|words| words.map(|all| all.text).unwrap_or_default());
        // Another program may set the same letters a little further apart.
        (before.replace(' ', "") != after.replace(' ', "")).then_some(Self { before, after, area })
    }
}

pub fn of_words(old: &[Text], new: &[Text]) -> Vec<Change> {
    let [a, b] = [old, new].map(|words| words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>());
    let steps = capture_diff_slices(Algorithm::Patience, &a, &b).into_iter().map(|step| step.as_tag_tuple());
    steps
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .filter_map(|(_, before, after)| Change::of(&old[before], &new[after]))
        .collect()
}

pub fn between(sheets: [Sheet; 2]) -> PageChanges {
    let [old, new] = sheets.map(|sheet| Reading::of(Reader::default().marks(sheet)).words());
    let quote = |change: Change| TextChange {
        before: quoted(&change.before),
        after: quoted(&change.after),
        area: sheets[1].region(change.area),
    };
    let [undrawn_a, undrawn_b] = sheets.map(|sheet| {
        let mut digests = Digests::new(sheet.file);
        (digests.annotations(&annotations::undrawn(sheet)), is_dynamic_form(sheet.file).then(|| digests.xfa()))
    });
    let texts = of_words(&old, &new).into_iter().take(MAX_CHANGES).map(quote).collect();
    PageChanges { texts, undrawn_differs: undrawn_a != undrawn_b }
}
