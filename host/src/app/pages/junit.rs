//! A diff of two folders as JUnit XML, which CI servers show as tests.

use super::text;
use crate::app::terminal::in_words;
use crate::app::words::pair_in_words;
use crate::engine::base::text::shown_path;
use crate::{FolderDiff, PairDiff, PairStatus};
use maud::{Markup, PreEscaped, html};

const SUITE: &str = "screenshots";

fn case(pair: &PairDiff) -> Markup {
    let message = text(pair_in_words(pair));
    html! {
        testcase classname=(SUITE) name=(shown_path(&pair.path)) {
            @if pair.error.is_some() {
                error message=(message) { (message) }
            } @else if pair.status != PairStatus::Same {
                failure type=(in_words(pair.status)) message=(message) { (message) }
            }
        }
        "\n"
    }
}

pub fn document(run: &FolderDiff) -> String {
    // A run without a single pair is one failed test, as a server shows an empty suite as green.
    let empty = usize::from(run.pairs.is_empty());
    let (tests, errors) =
        (run.pairs.len() + empty, run.pairs.iter().filter(|pair| pair.error.is_some()).count() + empty);
    let failures = tests - errors - run.counts[&PairStatus::Same];
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites tests=(tests) failures=(failures) errors=(errors) {
            testsuite name=(SUITE) tests=(tests) failures=(failures) errors=(errors) skipped="0" {
                "\n" @for pair in &run.pairs { (case(pair)) }
                @if run.pairs.is_empty() {
                    testcase classname=(SUITE) name="any picture" { error message=(run.summary) { (run.summary) } } "\n"
                }
            }
        }
    };
    document.into_string() + "\n"
}
