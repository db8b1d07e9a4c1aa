//! A table of incidents: a CSV file, as spreadsheets save it, that gives each claim its own dates and place.

mod cells;

use crate::engine::base::text::{listed, printable};
use crate::engine::base::{Error, Result};
use crate::engine::contents::unopened;
use crate::engine::jobs::{Incident, Moment, Vicinity};
use cells::Orders;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

const FIELD: &str = "incidents_path";
/// A title, a blank line or Excel's `sep=` may stand above the header, which must be among this many rows.
const MAX_HEADER_ROW: usize = 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// A message quotes this much of a cell.
const MAX_QUOTED: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Claim,
    NotBefore,
    NotAfter,
    Latitude,
    Longitude,
    Radius,
}

impl Column {
    /// Case, spaces and marks in a heading do not count.
    fn named(heading: &str) -> Option<Self> {
        Some(match &*heading.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "") {
            "claim" | "claimid" | "claimno" | "claimnumber" => Self::Claim,
            "notbefore" => Self::NotBefore,
            "notafter" => Self::NotAfter,
            "latitude" | "lat" => Self::Latitude,
            "longitude" | "lon" | "lng" | "long" => Self::Longitude,
            "radiuskm" => Self::Radius,
            _ => return None,
        })
    }
}

fn refusal(line: u64, problem: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The table of incidents, line {line}: {problem}.")).about(FIELD, None)
}

/// This is one record of the file.
struct Line {
    number: u64,
    cells: Vec<String>,
}

fn lines(text: &str, separator: u8) -> impl Iterator<Item = Line> {
    let mut reader = csv::ReaderBuilder::new();
    let records =
        reader.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes()).into_records();
    // Text in memory gives no error.
    records.flatten().zip(1..).map(|(record, count)| Line {
        // The reader counts only line feeds, which an old Mac's file does not have.
        number: record.position().map_or(0, csv::Position::line).max(count),
        cells: record.iter().map(|cell| cell.trim().into()).collect(),
    })
}

/// This says where each column stands.
struct Header {
    places: BTreeMap<Column, usize>,
    line: Line,
}

impl Header {
    fn is_one(line: &Line) -> bool {
        let columns: Vec<_> = line.cells.iter().filter_map(|cell| Column::named(cell)).collect();
        columns.contains(&Column::Claim) && columns.len() > 1
    }

    fn of(line: Line) -> Result<Self> {
        let mut places = BTreeMap::new();
        for (place, heading) in line.cells.iter().enumerate() {
            if Column::named(heading).is_some_and(|column| places.insert(column, place).is_some()) {
                return Err(refusal(
                    line.number,
                    format!("the column \"{}\" is there twice", printable(heading, MAX_QUOTED)),
                ));
            }
        }
        Ok(Self { places, line })
    }

    /// Gives None for a cell that is empty or missing.
    fn cell<'a>(&self, line: &'a Line, column: Column) -> Option<&'a str> {
        line.cells.get(*self.places.get(&column)?).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn value<T>(&self, line: &Line, column: Column, read: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let Some(cell) = self.cell(line, column) else { return Ok(None) };
        let claim = printable(self.cell(line, Column::Claim).unwrap_or_default(), MAX_QUOTED);
        let about =
            |problem| refusal(line.number, format!("\"{}\" of claim {claim} {problem}", printable(cell, MAX_QUOTED)));
        read(cell).map(Some).map_err(about)
    }

    fn entry(&self, line: &Line, orders: &Orders) -> Result<Entry> {
        let claim = self.cell(line, Column::Claim).ok_or_else(|| refusal(line.number, "it names no claim"))?;
        if claim.contains(char::REPLACEMENT_CHARACTER) {
            return Err(refusal(line.number, "the claim's name is not in UTF-8. Save the table as \"CSV UTF-8\""));
        } else if line.cells.iter().skip(self.line.cells.len()).any(|cell| !cell.is_empty()) {
            return Err(refusal(
                line.number,
                "it has more cells than the header. A cell that holds the separator needs quotes",
            ));
        }
        let date = |column| self.value(line, column, |cell| orders.date(cell));
        let degrees = |column| self.value(line, column, |cell| cells::number(cell, "°"));
        let (latitude, longitude) = (degrees(Column::Latitude)?, degrees(Column::Longitude)?);
        if latitude.is_some() != longitude.is_some() {
            return Err(refusal(line.number, "a place needs both a latitude and a longitude"));
        }
        Ok(Entry {
            claim: claim.into(),
            not_before: date(Column::NotBefore)?,
            not_after: date(Column::NotAfter)?,
            position: latitude.zip(longitude),
            radius_km: self.value(line, Column::Radius, cells::radius)?,
        })
    }

    fn warning(&self) -> Option<String> {
        /// More are not worth the room.
        const MAX_NAMED: usize = 10;
        let unknown = self.line.cells.iter().filter(|heading| !heading.is_empty() && Column::named(heading).is_none());
        let names: Vec<_> =
            unknown.take(MAX_NAMED).map(|heading| format!("\"{}\"", printable(heading, MAX_QUOTED))).collect();
        (!names.is_empty())
            .then(|| format!("These columns of the table of incidents are not used: {}.", listed(&names)))
    }
}

/// This is what one row says.
#[derive(Clone, Debug, PartialEq)]
struct Entry {
    claim: String,
    not_before: Option<Moment>,
    not_after: Option<Moment>,
    position: Option<(f64, f64)>,
    radius_km: Option<f64>,
}

impl Entry {
    /// An empty cell takes the value of `common`.
    fn incident(&self, common: &Incident) -> Result<Incident> {
        let position = self.position.or(common.near.map(|near| (near.latitude, near.longitude)));
        let near = match (position, self.radius_km.or(common.near.map(|near| near.radius_km))) {
            (Some((latitude, longitude)), Some(radius_km)) => Some(Vicinity { latitude, longitude, radius_km }),
            (Some(_), None) => return Err(Error::invalid("its place needs a radius_km")),
            (None, _) => None,
        };
        let [not_before, not_after] = [(&self.not_before, &common.not_before), (&self.not_after, &common.not_after)]
            .map(|(given, common)| given.as_ref().or(common.as_ref()).cloned());
        let incident = Incident { not_before, not_after, near };
        incident.check().map(|()| incident)
    }
}

/// The dates and the place of each claim.
#[derive(Clone, Debug)]
pub struct Incidents {
    /// Each stands with the number of its line.
    entries: Vec<(u64, Entry)>,
    warning: Option<String>,
}

impl Incidents {
    /// Reads the file at any path, as [`parse`](Self::parse) does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&std::fs::read(path).map_err(|error| unopened(error).about(FIELD, None))?)
    }

    /// Reads a CSV file in UTF-8, or in UTF-16 with a byte-order mark. It has the column `claim`, and any of
    /// `not_before`, `not_after`, `latitude`, `longitude` and `radius_km`. A cell that cannot be read for certain is an
    /// error, which names it.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(file).0;
        let header_row = |separator| {
            Some((separator, lines(&text, separator).take(MAX_HEADER_ROW).position(|line| Header::is_one(&line))?))
        };
        let Some((separator, row)) = SEPARATORS.into_iter().find_map(header_row) else {
            let message = "The table of incidents must be a CSV file with the column claim, and any of not_before, not_after, \
                latitude, longitude and radius_km.";
            return Err(Error::invalid(message).about(FIELD, None));
        };
        let mut body: Vec<_> = lines(&text, separator).skip(row).collect();
        let header = Header::of(body.remove(0))?;
        body.retain(|line| {
            line.cells != header.line.cells && header.places.keys().any(|&column| header.cell(line, column).is_some())
        });
        let dates =
            body.iter().flat_map(|line| [Column::NotBefore, Column::NotAfter].map(|column| header.cell(line, column)));
        let (orders, mut entries, mut places) = (Orders::of(dates.flatten()), Vec::new(), HashMap::new());
        for line in &body {
            let entry = header.entry(line, &orders)?;
            match entries.get(*places.entry(entry.claim.clone()).or_insert(entries.len())) {
                None => entries.push((line.number, entry)),
                Some((_, earlier)) if *earlier == entry => {}
                Some((number, _)) => {
                    let claim = printable(&entry.claim, MAX_QUOTED);
                    return Err(refusal(line.number, format!("claim {claim} has other values in line {number}")));
                }
            }
        }
        Ok(Self { entries, warning: header.warning() })
    }
}

/// A spreadsheet drops the zeros before a number, and people do not mind the case.
fn loosely(name: &str) -> String {
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { name.trim_start_matches('0').into() } else { name.trim().to_lowercase() }
}

/// These are the incidents of one call: the table's, completed by the call's own.
pub struct Stories {
    listed: Vec<(String, Incident)>,
    /// A claim that the table does not name gets this one.
    pub common: Incident,
    pub has_table: bool,
    pub warnings: Vec<String>,
}

impl Stories {
    pub fn of(table: Option<&Incidents>, common: &Incident) -> Result<Self> {
        let story = |(line, entry): &(u64, Entry)| match entry.incident(common) {
            Ok(incident) => Ok((entry.claim.clone(), incident)),
            Err(error) => Err(refusal(
                *line,
                format!("for claim {}, {}", printable(&entry.claim, MAX_QUOTED), error.message.trim_end_matches('.')),
            )),
        };
        let listed = table.iter().flat_map(|table| &table.entries).map(story).collect::<Result<_>>()?;
        let warnings = table.and_then(|table| table.warning.clone()).into_iter().collect();
        Ok(Self { listed, common: common.clone(), has_table: table.is_some(), warnings })
    }

    pub fn has_places(&self) -> bool {
        self.common.near.is_some() || self.listed.iter().any(|(_, incident)| incident.near.is_some())
    }

    /// Gives the table's incident for each claim, and the table's names that fit none. A claim comes with its name, and
    /// with whether it is a loose file, which may be named without its extension. A loose spelling counts only if one
    /// claim has it, and no row spells that claim exactly.
    pub fn assign(&self, claims: &[(&str, bool)]) -> (Vec<Option<&Incident>>, Vec<String>) {
        let exact: HashMap<_, _> = claims.iter().enumerate().map(|(at, &(name, _))| (name, at)).collect();
        let mut loose = HashMap::<_, Vec<usize>>::new();
        for (at, &(name, is_file)) in claims.iter().enumerate() {
            let stem = name.rsplit_once('.').filter(|_| is_file).map(|(stem, _)| stem);
            stem.into_iter().chain([name]).for_each(|spelling| loose.entry(loosely(spelling)).or_default().push(at));
        }
        let (mut incidents, mut unknown) = (vec![None; claims.len()], Vec::new());
        let (spelled, others): (Vec<_>, Vec<_>) = self.listed.iter().partition(|(name, _)| exact.contains_key(&**name));
        for (name, incident) in spelled.into_iter().chain(others) {
            let only = || loose.get(&loosely(name)).filter(|places| places.len() == 1).map(|places| &places[0]);
            match exact.get(&**name).or_else(only).filter(|&&at| incidents[at].is_none()) {
                Some(&at) => incidents[at] = Some(incident),
                None => unknown.push(printable(name, MAX_QUOTED)),
            }
        }
        (incidents, unknown)
    }
}
