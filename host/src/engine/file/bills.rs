//! Tells the same invoice from another on its template, by the checksums of their words.
//!
//! A bill is a page with a sum and with a date or a number, as `wit/types.wit` says. Two documents are the same if
//! each bill of one is in the other, word for word apart from the sums. A page of terms is no bill, and counts for nothing.

use crate::engine::base::{Input, Result};
use crate::engine::sandbox::api;
use crate::engine::sandbox::{Engine, Lift, lift_list};
use serde::{Deserialize, Serialize};

/// The WIT states these two.
const MAX_BILLS: usize = 500;
const MAX_WORDS: usize = 5000;
/// A copy may have gained a stamp, or a line or two, but it has lost no word.
const MAX_ADDED_WORDS: usize = 16;

/// Both lists are sorted.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
struct Bill {
    words: Vec<u32>,
    sums: Vec<u32>,
}

/// These are the bills of one document.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Bills(Vec<Bill>);

/// The closest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    WordForWord,
    /// One has a few more words, or further bills.
    WithAdditions,
    OtherSums,
}

impl Lift<Bill> for api::Bill {
    fn lift(self) -> Result<Bill> {
        let (mut words, mut sums): (Vec<u32>, Vec<u32>) =
            (lift_list(self.words, MAX_WORDS)?, lift_list(self.sums, MAX_WORDS)?);
        words.sort_unstable();
        sums.sort_unstable();
        Ok(Bill { words, sums })
    }
}

impl Lift<Bills> for Vec<api::Bill> {
    fn lift(self) -> Result<Bills> {
        lift_list(self, MAX_BILLS).map(Bills)
    }
}

/// Counts what two sorted lists have in common, with repeats.
fn shared_count(a: &[u32], b: &[u32]) -> usize {
    let mut rest = b.iter().peekable();
    let is_shared = |item: &&u32| {
        while rest.next_if(|other| other < item).is_some() {}
        rest.next_if_eq(item).is_some()
    };
    a.iter().filter(is_shared).count()
}

fn is_one_within_the_other(a: &[u32], b: &[u32]) -> bool {
    a.len().abs_diff(b.len()) <= MAX_ADDED_WORDS && shared_count(a, b) == a.len().min(b.len())
}

impl Bill {
    fn sameness(&self, other: &Self) -> Option<Sameness> {
        is_one_within_the_other(&self.words, &other.words).then(|| match () {
            () if self == other => Sameness::WordForWord,
            () if is_one_within_the_other(&self.sums, &other.sums) => Sameness::WithAdditions,
            () => Sameness::OtherSums,
        })
    }
}

impl Bills {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the words of each bill.
    pub fn words(&self) -> impl Iterator<Item = &[u32]> {
        self.0.iter().map(|bill| &bill.words[..])
    }

    /// A document that is printed again may break its pages elsewhere.
    fn as_one(&self) -> Bill {
        let mut all = Bill::default();
        for bill in &self.0 {
            all.words.extend(&bill.words);
            all.sums.extend(&bill.sums);
        }
        all.words.sort_unstable();
        all.sums.sort_unstable();
        all
    }

    fn within(&self, other: &Self) -> Option<Sameness> {
        let closest = |bill: &Bill| other.0.iter().filter_map(|candidate| bill.sameness(candidate)).min();
        let farthest = self.0.iter().map(closest).collect::<Option<Vec<_>>>()?.into_iter().max()?;
        Some(if self.0.len() == other.0.len() { farthest } else { farthest.max(Sameness::WithAdditions) })
    }

    /// Two issuers share a few common words, and two invoices of one share its address, its labels and its terms.
    pub fn shares_template_with(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|bills| bills.as_one().words);
        2 * shared_count(&a, &b) > a.len().min(b.len())
    }

    /// Gives None for two documents, and for any that has no bill.
    pub fn sameness(&self, other: &Self) -> Option<Sameness> {
        let as_wholes = (!self.is_empty() && !other.is_empty()).then(|| self.as_one().sameness(&other.as_one()));
        [self.within(other), other.within(self), as_wholes.flatten()].into_iter().flatten().min()
    }
}

impl Engine {
    pub(crate) fn pdf_bills(&self, pdf: &Input) -> Result<Bills> {
        self.with_pages(|session| {
            let pdf = session.open(pdf)?;
            let bills = session.drawing.pdf().call_bills(&mut *session.store, pdf.handle)?;
            Ok(session.unless_refused(bills)?.lift()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(pages: &[(&[u32], &[u32])]) -> Bills {
        Bills(pages.iter().map(|&(words, sums)| Bill { words: words.into(), sums: sums.into() }).collect())
    }

    #[test]
    fn one_changed_word_makes_another_document_and_a_changed_sum_does_not() {
        let [invoice, fees]: [(&[u32], &[u32]); 2] = [(&[1, 2, 2, 3], &[7, 8]), (&[20, 21, 22], &[9])];
        for (other, expected) in [
            (document(&[fees, invoice]), Some(Sameness::WordForWord)),
            (document(&[(&[1, 2, 2, 3, 20], &[7]), (&[21, 22], &[8, 9])]), Some(Sameness::WordForWord)),
            (document(&[invoice]), Some(Sameness::WithAdditions)),
            (document(&[(&[1, 2, 2, 3, 4], &[7, 8]), fees]), Some(Sameness::WithAdditions)),
            (document(&[(&[1, 2, 2, 3], &[6, 8]), fees]), Some(Sameness::OtherSums)),
            (document(&[(&[1, 2, 3, 3], &[7, 8]), fees]), None),
            (document(&[]), None),
        ] {
            let first = document(&[invoice, fees]);
            assert_eq!([first.sameness(&other), other.sameness(&first)], [expected; 2]);
        }
    }
}
