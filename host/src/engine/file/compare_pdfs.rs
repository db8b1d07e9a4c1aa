//! Whether two PDFs are one document. Invoices are judged by their words, and anything else by its drawn pages.

use super::diff::PagePair;
use crate::engine::base::{Error, Input, Result};
use crate::engine::file::{Comparison, Match, Sameness, Verdict};
use crate::engine::sandbox::Engine;

/// So many pages that are not made of the same things are compared as pictures, at about half a second each.
const MAX_COMPARED: usize = 40;

const ON_ONE_TEMPLATE: &str = "They are two documents on one template.";
const UNRELATED: &str = "They are two documents.";

fn judged_by_words(sameness: Sameness, has_same_pages: bool) -> (Verdict, &'static str) {
    match sameness {
        Sameness::WordForWord if has_same_pages => {
            (Verdict::SamePicture, "They are one document: the pages with sums have the same words.")
        }
        Sameness::OtherSums => (Verdict::Partial, "They are one document with other sums. A diff quotes them."),
        _ => (Verdict::Partial, "They are one document, and one of them has further words or pages."),
    }
}

impl Engine {
    fn compare_pages(&self, [a, b]: [&Input; 2], [in_a, in_b]: [u32; 2]) -> Result<Comparison> {
        let [a, b] = self.with_pages(|session| {
            let [a, b] = session.open_pair([a, b])?;
            Ok([session.draw(a, in_a)?, session.draw(b, in_b)?])
        })?;
        let mut comparison = self.compare_pictures(&a, &b)?;
        comparison.warnings.extend([a.omissions(), b.omissions()].concat());
        Ok(comparison)
    }

    /// Gives the comparison of the pair that is least alike, starting from that of `unlike`'s first.
    fn least_alike(&self, files: [&Input; 2], unlike: &[[u32; 2]], mut least: Comparison) -> Result<Comparison> {
        // A blank page tells nothing.
        let distance = |comparison: &Comparison| {
            Some(comparison.likeness.verdict).filter(|&verdict| verdict != Verdict::Inconclusive)
        };
        for &numbers in unlike.iter().take(MAX_COMPARED).skip(1) {
            if least.likeness.verdict == Verdict::Different {
                break;
            }
            least = std::cmp::max_by_key(self.compare_pages(files, numbers)?, least, distance);
        }
        if unlike.len() > MAX_COMPARED && least.likeness.verdict.is_copy() {
            least.likeness.verdict = Verdict::Inconclusive;
            least.warnings.push(format!(
                "The first {MAX_COMPARED} pages are copies, and the rest were not compared. A diff takes all."
            ));
        }
        Ok(least)
    }

    pub(crate) fn compare_pdfs(&self, files @ [a, b]: [&Input; 2]) -> Result<Comparison> {
        let (pairs, both) = (self.page_pairs(files)?, |pair: &PagePair| Some([pair.a?, pair.b?]));
        let unlike: Vec<_> = pairs.iter().filter(|pair| !pair.is_alike).filter_map(both).collect();
        let first = unlike.first().copied().or(pairs.iter().find_map(both));
        let mut pages =
            self.compare_pages(files, first.ok_or_else(|| Error::invalid("A PDF without pages cannot be compared."))?)?;
        let (bills, has_same_pages) =
            ([self.pdf_bills(a)?, self.pdf_bills(b)?], pairs.iter().all(|pair| both(pair).is_some()));
        let (verdict, summary) = match bills[0].sameness(&bills[1]) {
            _ if a.digest()? == b.digest()? => (Verdict::Identical, "They have the same bytes."),
            _ if pairs.iter().all(|pair| pair.is_alike) => (Verdict::SamePixels, "They have the same pages."),
            Some(sameness) => judged_by_words(sameness, has_same_pages),
            None if !bills[0].is_empty() && !bills[1].is_empty() => (Verdict::Different, UNRELATED),
            None => {
                pages = self.least_alike(files, &unlike, pages)?;
                match pages.likeness.verdict {
                    Verdict::Different => (Verdict::Different, UNRELATED),
                    Verdict::Inconclusive => (Verdict::Inconclusive, "Their pages do not tell."),
                    _ if !has_same_pages => (Verdict::Partial, "One has the other's pages, and further ones."),
                    verdict => (verdict.max(Verdict::SamePixels), "Their pages are copies."),
                }
            }
        };
        let same_layout = verdict == Verdict::Different
            && (pages.likeness.same_layout
                || pages.likeness.verdict.is_copy()
                || bills[0].shares_template_with(&bills[1]));
        let likeness = if verdict.is_copy() == pages.likeness.verdict.is_copy() {
            pages.likeness
        } else {
            Match::unmeasured(verdict)
        };
        Ok(Comparison {
            exact_match: verdict == Verdict::Identical,
            sha256_a: a.digest()?.into(),
            sha256_b: b.digest()?.into(),
            likeness: Match { verdict, same_layout, ..likeness },
            summary: Some(if same_layout { ON_ONE_TEMPLATE } else { summary }.into()),
            ..pages
        })
    }
}
