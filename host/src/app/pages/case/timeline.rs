//! The days on which a case's pictures say that they were taken, with the incident's limits among them.

use crate::app::pages::text;
use crate::app::words::date_in_words;
use crate::engine::base::text::count;
use crate::{Incident, ReviewedFile};
use maud::{Markup, html};
use std::collections::BTreeMap;

/// So many pictures of one day are named.
const MAX_NAMED: usize = 8;

#[derive(Default)]
struct Day<'a> {
    rows: Vec<&'a ReviewedFile>,
    /// The limits that fall on it.
    opens: Option<String>,
    closes: Option<String>,
}

/// The weak flag concerns the date in its name, which is not the one that is listed.
fn is_outside(row: &ReviewedFile) -> bool {
    row.strong_flags().any(|flag| flag.check == "outside_dates")
}

fn pictures(date: &str, rows: &[&ReviewedFile], name: impl Fn(&ReviewedFile) -> String) -> Markup {
    html! {
        li.strong[rows.iter().all(|row| is_outside(row))] {
            b { (text(date_in_words(date)))  }
            br;
            @for (at, row) in rows.iter().take(MAX_NAMED).enumerate() { @if at > 0 { "; " } (name(row)) @if is_outside(row) { " " b.alarm { "(outside its dates)" } } }
            @if rows.len() > MAX_NAMED { " and " (rows.len() - MAX_NAMED) " more" }
        }
    }
}

pub fn timeline(rows: &[ReviewedFile], incident: &Incident, name: impl Fn(&ReviewedFile) -> String) -> Markup {
    let (mut days, date) = (BTreeMap::<_, Day>::new(), |time: &str| time.get(..10).unwrap_or(time).to_owned());
    let dated: Vec<_> =
        rows.iter().filter(|row| row.is_shot()).filter_map(|row| Some((row.capture.taken.as_deref()?, row))).collect();
    for &(taken, row) in dated.iter() {
        days.entry(date(taken)).or_default().rows.push(row);
    }
    let [opens, closes] =
        [&incident.not_before, &incident.not_after].map(|bound| bound.as_ref().map(ToString::to_string));
    if let Some(limit) = opens {
        days.entry(date(&limit)).or_default().opens = Some(date_in_words(&limit));
    }
    if let Some(limit) = closes {
        days.entry(date(&limit)).or_default().closes = Some(date_in_words(&limit));
    }
    for day in days.values_mut() {
        day.rows.sort_by_key(|row| (!is_outside(row), &row.capture.taken));
    }
    html! {
        h2 { "Timeline" }
        p.quiet { "By the dates in the files, which anyone can change. Without a date: " (count(rows.iter().filter(|row| row.is_shot()).count() - dated.len(), "picture")) "." }
        ol.timeline {
            @for (date, day) in &days {
                @if let Some(limit) = &day.opens { li.limit { "Not before " (text(limit)) } }
                @if !day.rows.is_empty() { (pictures(date, &day.rows, &name)) }
                @if let Some(limit) = &day.closes { li.limit { "Not after " (text(limit)) } }
            }
        }
    }
}
