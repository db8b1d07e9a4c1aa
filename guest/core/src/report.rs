//! The order and the summary of an inspection, for every host.

use crate::api::inspection::{Depth, Finding, Outcome, Value, Weight};
use crate::api::reporting::{Circumstances, Contents, Report};
use crate::text::wording::{count, count_of_gaps, in_sentence, listed};
use chrono::{DateTime, NaiveDate, TimeDelta};

/// Gives the place of the answer that stands for each check.
fn standing(findings: &[Finding]) -> Vec<usize> {
    let mut places: Vec<usize> = Vec::new();
    for (at, finding) in findings.iter().enumerate() {
        match places.iter_mut().find(|earlier| findings[**earlier].check == finding.check) {
            Some(earlier) if findings[*earlier].outcome == Outcome::Found => {}
            Some(earlier) => *earlier = at,
            None => places.push(at),
        }
    }
    places
}

/// Gives `timestamps` anew if a date lies in the future. No check has a clock to tell that by.
fn with_future(timestamps: &Finding, Circumstances { dates, now, .. }: &Circumstances) -> Option<Finding> {
    // Some zone's clocks are always on the next day.
    let tomorrow = DateTime::from_timestamp(*now, 0)?.checked_add_signed(TimeDelta::days(1))?.date_naive();
    let day = dates
        .iter()
        .filter_map(|date| date.get(..10)?.parse::<NaiveDate>().ok())
        .max()
        .filter(|&day| day > tomorrow)?;
    let (sentence, evidence) = (format!("It is dated {day}, which is in the future."), timestamps.evidence.clone());
    Some(if timestamps.outcome == Outcome::Found {
        Finding { summary: format!("{sentence} {}", timestamps.summary), ..timestamps.clone() }
    } else {
        Finding {
            evidence,
            ..Finding::weak(sentence, &["The clock of the device was wrong."])
                .named(&timestamps.check, &timestamps.title)
        }
    })
}

/// Names the findings of one weight. One within the file is named once, with the first part that has it.
fn titles(findings: &[&Finding], contents: Option<&Contents>, weight: Weight) -> Vec<String> {
    let of_weight = findings.iter().filter(|finding| finding.weight == Some(weight));
    let (mut titles, mut seen) = (Vec::from_iter(of_weight.map(|finding| in_sentence(&finding.title))), Vec::new());
    for finding in contents.iter().flat_map(|contents| &contents.findings) {
        if finding.weight == weight && !seen.contains(&&finding.check) {
            seen.push(&finding.check);
            titles.push(format!("{} in part {}", in_sentence(&finding.title), finding.part));
        }
    }
    titles
}

/// Intact credentials are a plain fact, but one that a reader wants first.
fn signature(findings: &[&Finding]) -> Option<&'static str> {
    let evidence = &findings.iter().find(|finding| finding.check == "content_credentials")?.evidence;
    match &evidence.iter().find(|evidence| evidence.name == "state")?.value {
        Value::Text(state) if state == "trusted" => {
            Some("Its Content Credentials are intact, and their signer is trusted.")
        }
        Value::Text(state) if state == "valid" => Some("Its Content Credentials are intact, but not trusted."),
        _ => None,
    }
}

fn contents_in_words(contents: &Contents) -> [Option<String>; 4] {
    let held = match (contents.picture_count, contents.document_count) {
        (0, 0) => (contents.unexamined_count == 0).then(|| "It holds no picture.".into()),
        (pictures, 0) => Some(format!("Inspected within it: {}.", count(pictures, "picture"))),
        (pictures, others) => {
            Some(format!("Inspected within it: {} and {}.", count(pictures, "picture"), count(others, "other file")))
        }
    };
    [
        held,
        (contents.unexamined_count > 0)
            .then(|| format!("Not examined: {}.", count_of_gaps(contents.unexamined_count as usize))),
        contents.is_unfinished.then(|| "Time ran out: make the same call again, and it goes on.".into()),
        contents.is_sampled.then(|| "Only some frames were examined.".into()),
    ]
}

/// Gives the headline and the summary.
fn in_words(findings: &[&Finding], circumstances: &Circumstances) -> (String, String) {
    let contents = circumstances.contents.as_ref();
    let headline = match &titles(findings, contents, Weight::Strong)[..] {
        [] => "No strong finding.".into(),
        [one] => format!("Strong finding: {one}."),
        several => format!("Strong findings: {}.", listed(several)),
    };
    let (mut sentences, weak) = (vec![headline.clone()], titles(findings, contents, Weight::Weak));
    sentences.extend((!weak.is_empty()).then(|| format!("Weak, as honest files often show it: {}.", listed(&weak))));
    sentences.extend(signature(findings).map(String::from));
    sentences.extend(contents.into_iter().flat_map(contents_in_words).flatten());
    if circumstances.depth == Depth::Quick && contents.is_none_or(|contents| contents.picture_count > 0) {
        sentences.push("The pixel checks were not run.".into());
    }
    sentences.extend(circumstances.has_gaps.then(|| "Some checks could not be run.".into()));
    let subject = if circumstances.is_document { "a file" } else { "an image" };
    sentences
        .push(format!("This is evidence, not a verdict: finding nothing does not show that {subject} is authentic."));
    (headline, sentences.join(" "))
}

pub fn sum_up(mut findings: Vec<Finding>, circumstances: &Circumstances) -> Report {
    let (mut order, mut future) = (standing(&findings), None);
    if let Some(&at) = order.iter().find(|&&at| findings[at].check == "timestamps")
        && let Some(revised) = with_future(&findings[at], circumstances)
    {
        findings[at] = future.insert(revised).clone();
    }
    order.sort_by_key(|&at| (findings[at].outcome, findings[at].weight));
    let (headline, summary) = in_words(&Vec::from_iter(order.iter().map(|&at| &findings[at])), circumstances);
    Report { order: order.into_iter().map(|at| at as u32).collect(), future_date: future, headline, summary }
}
