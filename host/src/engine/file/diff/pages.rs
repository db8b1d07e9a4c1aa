//! What changed between two PDFs, page by page.

use crate::engine::base::text::{count, listed};
use crate::engine::base::{Error, Input, PartId, Region, Result};
use crate::engine::file::pages::MAX_PAGES;
use crate::engine::file::{DiffOptions, Difference};
use crate::engine::sandbox::api::drawing;
use crate::engine::sandbox::{Engine, Lift, ensure, lift_list, lift_record};
use serde::Serialize;

/// So many pairs are drawn by one instance, which spares opening both files for each.
const BATCH: usize = 8;
/// Once so many pages have changed, the rest would add time and nothing else.
const MAX_CHANGED: usize = 20;
const MAX_LISTED: usize = 50;
/// The quoted words of a result have at most this many bytes, which leaves room for the rest of it.
const MAX_QUOTED_BYTES: usize = 6000;

/// This is what became of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PageStatus {
    /// Both documents have it, and it differs.
    Changed,
    /// Only the second has it.
    Inserted,
    /// Only the first has it.
    Removed,
}

/// A page that is not the same in two PDFs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PageChange {
    /// This is what became of it.
    pub status: PageStatus,
    /// It names the page in the first file.
    pub part_a: Option<String>,
    /// It names the page in the second file.
    pub part_b: Option<String>,
}

/// Words that gave way to others. One of the two texts may be empty, and both are a stranger's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "app", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TextChange {
    /// It names the page in the second file.
    pub part: String,
    /// This is what the first file says.
    pub before: String,
    /// This is what the second file says.
    pub after: String,
    /// It lies here on that page.
    #[serde(flatten)]
    pub area: Region,
}

/// `wit/drawing.wit` explains the fields.
#[derive(Clone, Copy)]
pub struct PagePair {
    pub a: Option<u32>,
    pub b: Option<u32>,
    pub is_alike: bool,
}

lift_record!(drawing::PagePair => PagePair { a, b, is_alike });
lift_record!(drawing::TextChange => TextChange { before, after, area; part: String::new() });

struct DrawnPair {
    pages: [Input; 2],
    texts: Vec<TextChange>,
    undrawn_differs: bool,
}

/// This is what the pairs that were looked at so far have shown.
#[derive(Default)]
struct Findings {
    /// This is the diff of the first page that changed, or else of any.
    shown: Option<Difference>,
    changed: Vec<[u32; 2]>,
    texts: Vec<TextChange>,
    warnings: Vec<String>,
    uncompared_count: usize,
}

fn part(file: &Input, number: u32) -> String {
    file.part_id().join(&PartId::of_page(number)).to_string()
}

fn pages_in_words(numbers: &[u32], what_became: &str) -> Option<String> {
    /// More are only counted.
    const MAX_NAMED: usize = 6;
    Some(match numbers {
        [] => return None,
        [one] => format!("Page {one} was {what_became}."),
        _ if numbers.len() > MAX_NAMED => format!("{} were {what_became}.", count(numbers.len(), "page")),
        _ => format!("Pages {} were {what_became}.", listed(&Vec::from_iter(numbers.iter().map(u32::to_string)))),
    })
}

impl Findings {
    fn summary(&self, pairs: &[PagePair], shown: &Difference) -> String {
        let inserted: Vec<_> = pairs.iter().filter_map(|pair| pair.b.filter(|_| pair.a.is_none())).collect();
        let removed: Vec<_> = pairs.iter().filter_map(|pair| pair.a.filter(|_| pair.b.is_none())).collect();
        let changed: Vec<_> = self.changed.iter().map(|&[_, b]| b).collect();
        let detail = match changed.first() {
            Some(first) => format!("On page {first}: {}", shown.summary),
            None if inserted.is_empty() && removed.is_empty() => format!("No page of {} differs.", pairs.len()),
            None => "The other pages are alike.".into(),
        };
        let uncompared = (self.uncompared_count > 0)
            .then(|| format!("Not compared after those: {}.", count(self.uncompared_count, "page")));
        let pages = [(&changed, "changed"), (&inserted, "inserted"), (&removed, "removed")]
            .map(|(numbers, what)| pages_in_words(numbers, what));
        pages.into_iter().chain([uncompared, Some(detail)]).flatten().collect::<Vec<_>>().join(" ")
    }

    fn into_difference(mut self, pairs: &[PagePair], [a, b]: [&Input; 2]) -> Result<Difference> {
        let shown = self.shown.take().ok_or_else(|| Error::invalid("A PDF without pages cannot be compared."))?;
        let change = |pair: &PagePair| {
            let status = match (pair.a, pair.b) {
                (Some(a), Some(b)) => self.changed.contains(&[a, b]).then_some(PageStatus::Changed)?,
                (None, _) => PageStatus::Inserted,
                (_, None) => PageStatus::Removed,
            };
            Some(PageChange {
                status,
                part_a: pair.a.map(|page| part(a, page)),
                part_b: pair.b.map(|page| part(b, page)),
            })
        };
        let (pages, summary): (Vec<_>, _) =
            (pairs.iter().filter_map(change).take(MAX_LISTED).collect(), self.summary(pairs, &shown));
        let mut bytes = 0;
        self.texts.retain(|text| {
            // The rest of an entry takes about this much.
            bytes += text.before.len() + text.after.len() + 90;
            bytes <= MAX_QUOTED_BYTES
        });
        self.warnings.dedup();
        self.warnings.truncate(MAX_CHANGED);
        Ok(Difference {
            summary,
            different: !pages.is_empty(),
            pages,
            text_changes: self.texts,
            warnings: self.warnings,
            ..shown
        })
    }
}

impl Engine {
    pub(in crate::engine) fn page_pairs(&self, files: [&Input; 2]) -> Result<Vec<PagePair>> {
        self.with_pages(|session| {
            let [a, b] = session.open_pair(files)?;
            let pairs: Vec<PagePair> =
                lift_list(session.drawing.call_pair_pages(&mut *session.store, a.handle, b.handle)?, 2 * MAX_PAGES)?;
            Ok(ensure(pairs.iter().all(|pair| pair.a.or(pair.b).is_some())).map(|()| pairs)?)
        })
    }

    fn draw_pairs(&self, files: [&Input; 2], numbers: &[[u32; 2]]) -> Result<Vec<DrawnPair>> {
        self.with_pages(|session| {
            let ([a, b], mut all) = (session.open_pair(files)?, Vec::new());
            for &[in_a, in_b] in numbers {
                let pages = [session.draw(a, in_a)?, session.draw(b, in_b)?];
                let changes = session.drawing.call_changes(&mut *session.store, a.handle, in_a, b.handle, in_b)?;
                let changes = session.unless_refused(changes)?;
                all.push(DrawnPair { pages, texts: changes.texts.lift()?, undrawn_differs: changes.undrawn_differs });
            }
            Ok(all)
        })
    }

    fn diff_drawn(
        &self,
        numbers: [u32; 2],
        drawn: DrawnPair,
        options: &DiffOptions,
        findings: &mut Findings,
    ) -> Result<()> {
        let (DrawnPair { pages: [a, b], mut texts, undrawn_differs }, is_first) = (drawn, findings.changed.is_empty());
        let (full_picture, preview) = (options.full_picture && is_first, options.preview && is_first);
        let mut difference = self.diff_pictures(&a, &b, &DiffOptions { full_picture, preview, ..options.clone() })?;
        texts.retain(|text| !options.ignore_regions.iter().any(|ignored| ignored.overlaps(text.area)));
        // A comma that became a point may pass for anti-aliasing.
        difference.different |= !texts.is_empty() && difference.faint_pixels > 0 && !options.has_pass_mark();
        if undrawn_differs {
            difference.different = true;
            difference.summary += " Something differs that is not drawn, such as a note or a form's data.";
        }
        findings.warnings.extend([a.omissions(), b.omissions(), &difference.warnings].concat());
        difference.part = b.part().map(String::from);
        if difference.different {
            findings.changed.push(numbers);
            findings.texts.extend(texts.into_iter().map(|text| TextChange { part: b.part_id().to_string(), ..text }));
        }
        if findings.shown.is_none() || difference.different && is_first {
            findings.shown = Some(difference);
        }
        Ok(())
    }

    pub(crate) fn diff_pdfs(&self, files: [&Input; 2], options: &DiffOptions) -> Result<Difference> {
        let (pairs, mut findings) = (self.page_pairs(files)?, Findings::default());
        let both = |pair: &PagePair| Some([pair.a?, pair.b?]);
        let mut unlike: Vec<_> = pairs.iter().filter(|pair| !pair.is_alike).filter_map(both).collect();
        // A result always describes a page.
        unlike.extend(pairs.iter().find_map(both).filter(|_| unlike.is_empty()));
        for (batch, done) in unlike.chunks(BATCH).zip((0..).step_by(BATCH)) {
            if findings.changed.len() >= MAX_CHANGED {
                findings.uncompared_count = unlike.len() - done;
                break;
            }
            self.observer.progress(done as u64, unlike.len() as u64, "Comparing pages");
            for (&numbers, drawn) in batch.iter().zip(self.draw_pairs(files, batch)?) {
                self.diff_drawn(numbers, drawn, options, &mut findings)?;
            }
        }
        findings.into_difference(&pairs, files)
    }
}
