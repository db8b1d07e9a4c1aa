//! Dates and numbers as spreadsheets write them. Nothing is guessed: what has two readings is refused.

use crate::engine::jobs::Moment;
use chrono::{Datelike, NaiveDate, NaiveTime};
use std::collections::BTreeSet;

/// This says which comes first in a date that is only numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Day,
    Month,
    Year,
}

/// These have one reading. A date with dots starts with its day in every country that writes it so.
const PLAIN: [&str; 13] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d. %m. %Y",
    "%d. %m. %y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d %B %Y",
    "%d %b %y",
    "%B %d, %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
];
/// These stand for hyphens too.
const ORDERED: [(&str, Order); 5] = [
    ("%d/%m/%Y", Order::Day),
    ("%d/%m/%y", Order::Day),
    ("%m/%d/%Y", Order::Month),
    ("%m/%d/%y", Order::Month),
    ("%y/%m/%d", Order::Year),
];
const TIMES: [&str; 4] = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];

/// Gives the day, and what follows it. A year in full has four digits, and one outside these is a slip.
fn day<'a>(text: &'a str, pattern: &str) -> Option<(NaiveDate, &'a str)> {
    let (day, rest) = NaiveDate::parse_and_remainder(text, pattern).ok()?;
    let is_whole = rest.is_empty() || rest.starts_with([' ', 'T', ',']);
    (is_whole && (1900..2200).contains(&day.year())).then_some((day, rest.trim_start_matches([' ', 'T', ','])))
}

/// A spreadsheet writes midnight for a date without a time, so that stands for the whole day.
fn moment((day, time): (NaiveDate, &str)) -> Option<Moment> {
    match TIMES.iter().find_map(|pattern| NaiveTime::parse_from_str(time, pattern).ok()) {
        Some(NaiveTime::MIN) => day.to_string().parse().ok(),
        None if time.is_empty() => day.to_string().parse().ok(),
        Some(time) => format!("{day}T{time}").parse().ok(),
        None => format!("{day}T{}", time.replace(' ', "")).parse().ok(),
    }
}

/// Gives each way to read a cell, with the order that it needs, if any.
fn readings(text: &str) -> Vec<(Option<Order>, Moment)> {
    // Eight digits without any mark would be read too loosely.
    let patterns = PLAIN.iter().filter(|&&pattern| pattern != "%Y%m%d" || text.len() == 8);
    if let Some(plain) = patterns.into_iter().find_map(|pattern| moment(day(text, pattern)?)) {
        return vec![(None, plain)];
    }
    let reading = |&(pattern, order): &(&str, Order)| {
        let parsed = day(text, pattern).or_else(|| day(text, &pattern.replace('/', "-")))?;
        Some((Some(order), moment(parsed)?))
    };
    ORDERED.iter().filter_map(reading).collect()
}

/// These are the orders that every date of one table can be read in.
pub struct Orders(BTreeSet<Order>);

impl Orders {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut common = BTreeSet::from([Order::Day, Order::Month, Order::Year]);
        for cell in cells {
            let orders: BTreeSet<_> = readings(cell).into_iter().filter_map(|(order, _)| order).collect();
            common.retain(|order| orders.is_empty() || orders.contains(order));
        }
        Self(common)
    }

    /// If the table mixes orders, each cell must settle its own. The error completes a sentence about the cell.
    pub fn date(&self, text: &str) -> Result<Moment, String> {
        let mut readings = readings(text);
        readings.retain(|(order, _)| self.0.is_empty() || order.is_none_or(|order| self.0.contains(&order)));
        readings.dedup_by(|a, b| a.1 == b.1);
        match &readings[..] {
            [(_, only)] => Ok(only.clone()),
            [] => Err("is not a date such as 2024-01-31, or a time such as 2024-01-31 14:30".into()),
            [(_, one), (_, other), ..] => {
                Err(format!("is ambiguous: it may be {one} or {other}. Write it as one of those"))
            }
        }
    }
}

/// Reads a number with a point or a comma, and with any `unit` after it. A spreadsheet may guard a minus with `'`.
pub fn number(text: &str, unit: &str) -> Result<f64, String> {
    let digits = text.trim_start_matches('\'').trim_end_matches(unit).trim_end().replace(',', ".").replace('−', "-");
    digits.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "is not a number".into())
}

/// A comma before three digits marks thousands in some countries, and decimals in others.
pub fn radius(text: &str) -> Result<f64, String> {
    let digits = text.trim_end_matches("km").trim_end();
    if digits.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0") {
        return Err("is ambiguous: its comma may mark thousands or decimals".into());
    }
    number(digits, "km")
}
