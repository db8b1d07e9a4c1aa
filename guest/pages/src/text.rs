//! Puts a page's letters together into words and phrases, in the order of reading.

use crate::marks::{Letter, UNKNOWN_LETTERS};
use hayro::kurbo::{Rect, Vec2};
use std::collections::HashMap;

// All of these are shares of the font's size.
/// The narrowest space is about a quarter, and kerning stays under a tenth.
const WORD_GAP: f64 = 0.16;
/// Justified text and a typewriter's space stay under this, and columns are further apart.
const PHRASE_GAP: f64 = 1.0;
/// A raised digit lies within this of its line.
const LINE_SLACK: f64 = 0.45;
/// Some programs make bold type by drawing it twice, at most this far apart.
const OVERSTRIKE: f64 = 0.08;

/// A word, or several. Its places are measured along and across the direction that it is written in.
#[derive(Clone)]
pub struct Text {
    pub text: String,
    pub area: Rect,
    pub degrees: i16,
    pub start: f64,
    pub end: f64,
    pub baseline: f64,
    pub size: f64,
    /// Lines are numbered in the order of reading.
    pub line: usize,
}

impl Text {
    fn of(letter: &Letter) -> Self {
        let (along, origin) = (Vec2::from_angle(f64::from(letter.degrees).to_radians()), letter.origin.to_vec2());
        let (start, baseline, &Letter { area, degrees, size, .. }) = (along.dot(origin), along.cross(origin), letter);
        Self {
            text: letter.character.into(),
            area,
            degrees,
            start,
            end: start + letter.advance.length(),
            baseline,
            size,
            line: 0,
        }
    }

    fn is_level_with(&self, other: &Self) -> bool {
        self.degrees == other.degrees
            && (self.baseline - other.baseline).abs() <= LINE_SLACK * self.size.min(other.size)
    }

    /// Says whether `next` goes on where this ends, after a gap of at most this share of their size.
    fn leads_to(&self, next: &Self, gap: f64) -> bool {
        let distance = (next.start - self.end) / self.size.max(next.size);
        self.is_level_with(next) && (-0.35..gap).contains(&distance)
    }

    fn is_struck_over(&self, other: &Self) -> bool {
        let distance = (self.start - other.start).hypot(self.baseline - other.baseline);
        self.text == other.text && distance <= OVERSTRIKE * self.size
    }

    fn append(&mut self, next: &Self, separator: &str) {
        self.text.extend([separator, &next.text]);
        (self.area, self.end) = (self.area.union(next.area), next.end);
    }
}

/// Joins letters in the order of drawing, so that a stamp across a word does not split it.
fn runs<'a>(letters: impl Iterator<Item = &'a Letter>) -> Vec<Text> {
    let (mut runs, mut previous) = (Vec::<Text>::new(), None::<Text>);
    for letter in letters {
        let next = (!letter.character.is_whitespace()).then(|| Text::of(letter));
        match (runs.last_mut(), &previous, &next) {
            (_, Some(previous), Some(next)) if previous.is_struck_over(next) => {}
            (Some(run), Some(_), Some(next)) if run.leads_to(next, WORD_GAP) => run.append(next, ""),
            _ => runs.extend(next.clone()),
        }
        previous = next;
    }
    runs
}

/// The commonest direction is read first, so a turned page reads as before.
fn number_lines(runs: &mut [Text]) {
    let mut counts = HashMap::<_, isize>::new();
    runs.iter().for_each(|run| *counts.entry(run.degrees).or_default() -= 1);
    runs.sort_by(|a, b| {
        (counts[&a.degrees], a.degrees).cmp(&(counts[&b.degrees], b.degrees)).then(a.baseline.total_cmp(&b.baseline))
    });
    let mut first = 0;
    for at in 0..runs.len() {
        if !runs[first].is_level_with(&runs[at]) {
            first = at;
        }
        runs[at].line = first;
    }
    runs.sort_by(|a, b| a.line.cmp(&b.line).then(a.start.total_cmp(&b.start)));
}

/// Gives the words that some letters make, in the order of reading.
pub fn words<'a>(letters: impl Iterator<Item = &'a Letter>) -> Vec<Text> {
    let mut words = runs(letters);
    number_lines(&mut words);
    words.dedup_by(|next, word| {
        let goes_on = word.leads_to(next, WORD_GAP) && (0.67..1.5).contains(&(next.size / word.size));
        if goes_on && !word.is_struck_over(next) {
            word.append(next, "");
        }
        goes_on || word.is_struck_over(next)
    });
    words
}

/// Splits words into the stretches that stand together on a line.
pub fn phrases(words: &[Text]) -> impl Iterator<Item = &[Text]> {
    words.chunk_by(|word, next| word.line == next.line && word.leads_to(next, PHRASE_GAP))
}

pub fn joined<'a>(words: impl IntoIterator<Item = &'a Text>) -> Option<Text> {
    let mut words = words.into_iter();
    let mut all = words.next()?.clone();
    words.for_each(|word| all.append(word, " "));
    Some(all)
}

/// Gives a text as it may leave the sandbox.
pub fn quoted(text: &str) -> String {
    /// This is about three lines.
    const MAX_BYTES: usize = 300;
    let known =
        text.chars().map(|character| if UNKNOWN_LETTERS.contains(&character.into()) { '\u{fffd}' } else { character });
    image_forensics_text::clean(&known.take(MAX_BYTES + 1).collect::<String>(), MAX_BYTES)
}
