//! Finds each page's counterpart in another document, or in another revision.

use crate::api::drawing::PagePair;
use crate::document::Sheet;
use crate::marks::Reader;
use hayro::hayro_syntax::Pdf;
use image_forensics_pdf::digest::{Digest, Digests};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::ops::Range;

/// A page is summed up by so many of its least checksums.
const SKETCH_LENGTH: usize = 48;
/// Beyond what the two lengths force, a counterpart is sought this many pages away.
const REACH: usize = 16;

type Sketch = Vec<u32>;

/// Gives the least checksums of a page's words and pictures, which are a fair sample of them.
fn sketches(file: &Pdf, pages: Range<usize>) -> Vec<Sketch> {
    let (mut reader, mut digests) = (Reader::default(), Digests::new(file));
    let sketch = |sheet| {
        let marks = reader.marks(sheet);
        let words =
            crate::text::words(marks.letters.iter()).into_iter().map(|word| crc32fast::hash(word.text.as_bytes()));
        let pictures =
            marks.pictures.iter().filter_map(|picture| Some(crc32fast::hash(&digests.object(picture.object?))));
        let mut checksums: Vec<_> = words.chain(pictures).collect();
        checksums.sort_unstable();
        checksums.dedup();
        checksums[..checksums.len().min(SKETCH_LENGTH)].to_vec()
    };
    Sheet::all(file).skip(pages.start).take(pages.len()).map(sketch).collect()
}

/// Any two pages are worth a little, so that a page which was written anew counts as changed. Pages on one template
/// share much, so only a near likeness is worth much more.
fn worth(a: &Sketch, b: &Sketch) -> f32 {
    let shared = a.iter().filter(|checksum| b.binary_search(checksum).is_ok()).count();
    0.01 + (shared as f32 / a.len().max(b.len()).max(1) as f32).powi(4)
}

/// Pairs each page of the shorter list with one of the longer, or with none, so that the pairs are worth the most.
fn align(short: &[Sketch], long: &[Sketch]) -> Vec<Option<usize>> {
    // The cell `[i][k]` is for the first `i` pages of `short` and the first `i + k - REACH` of `long`.
    let width = long.len() - short.len() + 2 * REACH + 1;
    let mut best = vec![vec![0f32; width]; short.len() + 1];
    let partner = |i: usize, k: usize| (i + k).checked_sub(REACH + 1).filter(|&j| j < long.len());
    let paired = |best: &[Vec<f32>], i: usize, k: usize| {
        partner(i, k).map_or(0.0, |j| best[i - 1][k] + worth(&short[i - 1], &long[j]))
    };
    let without_short = |best: &[Vec<f32>], i: usize, k: usize| best[i - 1].get(k + 1).copied().unwrap_or(0.0);
    let without_long = |best: &[Vec<f32>], i: usize, k: usize| k.checked_sub(1).map_or(0.0, |before| best[i][before]);
    for (i, k) in (1..=short.len()).flat_map(|i| (0..width).map(move |k| (i, k))) {
        best[i][k] = paired(&best, i, k).max(without_short(&best, i, k)).max(without_long(&best, i, k));
    }
    let (mut partners, mut i, mut k) = (vec![None; short.len()], short.len(), width - 1 - REACH);
    while i > 0 && best[i][k] > 0.0 {
        if best[i][k] == without_long(&best, i, k) {
            k -= 1;
        } else if best[i][k] == paired(&best, i, k) {
            (partners[i - 1], i) = (partner(i, k), i - 1);
        } else {
            (i, k) = (i - 1, k + 1);
        }
    }
    partners
}

/// Pairs two stretches of pages that are not made of the same things. Pages count from 0 here.
fn pair_stretches([a, b]: [&Pdf; 2], old: Range<usize>, new: Range<usize>) -> Vec<[Option<usize>; 2]> {
    if old.len() > new.len() {
        return pair_stretches([b, a], new, old).into_iter().map(|[b, a]| [a, b]).collect();
    }
    let partners = match (old.len(), new.len()) {
        (0, _) => Vec::new(),
        (1, 1) => vec![Some(0)],
        _ => align(&sketches(a, old.clone()), &sketches(b, new.clone())),
    };
    let (mut pairs, mut next) = (Vec::new(), new.start);
    for (page, partner) in old.zip(partners) {
        let partner = partner.map(|place| new.start + place);
        pairs.extend((next..partner.unwrap_or(next)).map(|inserted| [None, Some(inserted)]));
        pairs.push([Some(page), partner]);
        next = partner.map_or(next, |partner| partner + 1);
    }
    pairs.into_iter().chain((next..new.end).map(|inserted| [None, Some(inserted)])).collect()
}

pub fn page_digests(file: &Pdf) -> Vec<Digest> {
    let mut digests = Digests::new(file);
    let form = digests.xfa();
    // A form's content may lie in its XFA alone, so it counts with the first page.
    let with_form = |(place, page)| {
        let digest = digests.page(page);
        form.iter()
            .filter(|_| place == 0)
            .fold(digest, |all: Digest, part| std::array::from_fn(|at| all[at] ^ part[at]))
    };
    file.pages().iter().enumerate().map(with_form).collect()
}

pub fn pair(a: &Pdf, b: &Pdf) -> Vec<PagePair> {
    let (mut pairs, number) = (Vec::new(), |place: Option<usize>| place.map(|place| place as u32 + 1));
    for step in capture_diff_slices(Algorithm::Myers, &page_digests(a), &page_digests(b)) {
        let (tag, old, new) = step.as_tag_tuple();
        let is_alike = tag == DiffTag::Equal;
        let places = if is_alike {
            old.zip(new).map(|(a, b)| [Some(a), Some(b)]).collect()
        } else {
            pair_stretches([a, b], old, new)
        };
        pairs.extend(places.into_iter().map(|[a, b]| PagePair { a: number(a), b: number(b), is_alike }));
    }
    pairs
}
