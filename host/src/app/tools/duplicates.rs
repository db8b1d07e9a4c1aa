//! `find_duplicates`.

use super::compare::likeness;
use super::paging::{Cursor, fitting, json_length};
use super::{About, Address, Call, Effect, PartChoice, Reply, Row, arguments};
use crate::app::pages;
use crate::app::source::blame;
use crate::app::source::output::{Destination, Kind};
use crate::app::terminal::{Page, Printable};
use crate::engine::text::{count, shown_path, shown_place};
use crate::{Duplicates, Error, FoundFile, Group, Match, Region, Result, ScanCounts, Search, Verdict};
use std::path::PathBuf;

pub const TOOL: Row<Arguments, Copies> = Row {
    about: About {
        name: "find_duplicates",
        title: "Find duplicates",
        description: "Finds reused pictures in a folder tree, even cropped, mirrored, captioned, put in a collage or \
            photographed off a screen, and also inside documents, archives, e-mails and videos, where `part` is given \
            beside `path`. Without url: groups of copies, each with the likeliest original as `best` and \
            the evidence in `best_because`. With url: the copies of that image, nearest first. Forms that only share a \
            template are no copies. No file is changed. The first scan reads every image; later ones only what changed.",
        effect: Effect::Reads,
        has_picture: false,
    },
    run,
};

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// Absolute path of an allowed folder.
    #[arg(help = "The folder tree")]
    directory: Address,
    /// Optional image to search for: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(value_name = "IMAGE", help = "Search for this image")]
    url: Option<Address>,
    #[serde(flatten)]
    #[command(flatten)]
    part: PartChoice,
    /// Search only for this area of that image, such as an inset or one picture of a collage.
    #[arg(long, value_parser = arguments::region, value_name = "X,Y,W,H")]
    region: Option<Region>,
    /// Globs for files and folders to leave out, by name or by path below the folder, such as *.png or drafts/**.
    #[serde(default)]
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// false skips the walk and takes the folder as the index last saw it: quick on a large archive, but blind to files
    /// that were added or changed since. Default true.
    #[serde(default = "arguments::yes")]
    #[arg(long = "no-rescan", action = clap::ArgAction::SetFalse, help = "Take the folder as the index last saw it")]
    rescan: bool,
    /// meta.pagination.next_cursor of the previous page, with the other arguments unchanged.
    #[arg(skip)]
    cursor: Option<String>,
    /// Also write a self-contained page with thumbnails.
    #[serde(skip)]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Found {
    Groups(Duplicates),
    Matches(Search),
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Copies {
    #[serde(flatten)]
    found: Found,
    /// From the command line.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
}

/// Of one file, on a page of results.
const MAX_HARD_LINKS: usize = 10;

/// The lists of the cursor.
const ITEM: usize = 0;
const FILE_IN_GROUP: usize = 1;
const SKIPPED: usize = 2;

/// A group is split only when it fills a page by itself; each part then starts with the best copy.
fn turn_groups(cursor: &mut Cursor<3>, groups: &mut Vec<Group>, budget: usize) {
    let [start, listed, _] = cursor.positions;
    if let Some(group) = groups.get_mut(start) {
        group.files.drain(1..listed.saturating_add(1).min(group.files.len()));
        group.continued = listed > 0;
        let others = fitting(
            &group.files[1..],
            budget.saturating_sub(2 * json_length(&group.files[0]) + json_length(&group.best_because)),
        );
        if others + 1 < group.files.len() {
            group.files.truncate(others + 1);
            *groups = vec![groups.swap_remove(start)];
            return cursor.advance(FILE_IN_GROUP, listed + others, true);
        }
    }
    cursor.advance(FILE_IN_GROUP, 0, false);
    cursor.turn(ITEM, groups, budget);
}

impl Found {
    pub fn scan(&self) -> &ScanCounts {
        let (Self::Groups(Duplicates { scan, .. }) | Self::Matches(Search { scan, .. })) = self;
        scan
    }

    /// Cuts it down to one page, and returns the cursor of the next.
    fn turn(&mut self, cursor: Option<&str>, page_bytes: usize) -> Result<Option<String>> {
        let (budget, skipped_budget) = (page_bytes / 5 * 4, page_bytes / 5);
        let files: Vec<&mut FoundFile> = match self {
            Self::Groups(found) => found.groups.iter_mut().flat_map(|group| &mut group.files).collect(),
            Self::Matches(found) => found.matches.iter_mut().collect(),
        };
        files.into_iter().for_each(|file| file.hard_links.truncate(MAX_HARD_LINKS));
        let (mut cursor, scan) = match self {
            Self::Groups(Duplicates { groups, scan, .. }) => {
                let mut cursor = Cursor::parse(cursor, &(&groups, &scan.skipped))?;
                turn_groups(&mut cursor, groups, budget);
                (cursor, scan)
            }
            Self::Matches(Search { matches, scan, .. }) => {
                let mut cursor = Cursor::parse(cursor, &(&matches, &scan.skipped))?;
                cursor.turn(ITEM, matches, budget);
                (cursor, scan)
            }
        };
        cursor.turn(SKIPPED, &mut scan.skipped, skipped_budget);
        Ok(cursor.next())
    }

    pub fn summary(&self) -> String {
        let found = match self {
            Self::Groups(found) => count(found.group_count, "group"),
            Self::Matches(found) => count(found.match_count, "matching file"),
        };
        let ScanCounts { scanned, skipped_count, left_out_count, .. } = self.scan();
        let left_out = if *left_out_count > 0 { format!(", {left_out_count} left out") } else { String::new() };
        format!("{found} among {}; {skipped_count} skipped{left_out}.", count(*scanned, "image"))
    }
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Copies>> {
    let mut narrowing = [("region", arguments.region.is_some()), ("part", arguments.part.part.is_some())].into_iter();
    if let Some((name, _)) = narrowing.find(|&(_, is_given)| is_given && arguments.url.is_none()) {
        return Err(Error::invalid(format!("A {name} is within the image that is searched for, so it needs one."))
            .about(name, None));
    }
    let wanted = Vec::from_iter(arguments.url.map(|url| call.open("url", &url, &arguments.part)).transpose()?);
    let folder = call.open_folder("directory", &arguments.directory)?.excluding(&arguments.exclude)?;
    let folder = if arguments.rescan { folder } else { folder.as_indexed() };
    let destination = arguments.html.map(|path| call.destination("html", &path, Kind::Html, &wanted)).transpose()?;
    let directory = shown_path(&folder.given);
    let (source, warnings, mut found) = match wanted.first() {
        Some(source) => {
            let found =
                call.engine.search(&folder, &source.input, arguments.region).map_err(|error| blame(&wanted, error))?;
            (format!("{} vs {directory}", source.shown), found.warnings.clone(), Found::Matches(found))
        }
        None => {
            let found = call.engine.duplicates(&folder)?;
            (directory, found.warnings.clone(), Found::Groups(found))
        }
    };
    let next_cursor =
        call.page_bytes.map(|bytes| found.turn(arguments.cursor.as_deref(), bytes)).transpose()?.flatten();
    let report_path = destination.as_ref().map(Destination::shown);
    let reply = Reply::new(source, warnings, Copies { found, report_path }).continued(next_cursor);
    if let Some(destination) = destination {
        destination
            .write(pages::copies::page(&call.engine, &reply.data.found, wanted.first(), &reply.meta).as_bytes())?;
    }
    Ok(reply)
}

/// How a file matches, in a few words.
pub fn relation(file: &FoundFile) -> String {
    let via = file.link.via.as_ref().map(|via| format!(", through {via}")).unwrap_or_default();
    likeness(&file.link.likeness)
        + &via
        + &file.link.via_part.as_ref().map(|id| format!(", part {id}")).unwrap_or_default()
}

fn print_file(page: &mut Page, file: &FoundFile, note: &str) {
    page.entry(&shown_place(&file.path, file.part.as_deref()), &format!("{} x {}, {note}", file.width, file.height))
        .indented(|page| {
            let Match { verdict, region_a, region_b, .. } = file.link.likeness;
            if let Some((there, here)) = region_a.zip(region_b).filter(|_| verdict == Verdict::Partial) {
                page.line(&format!("its {here} shows the other's {there}"));
            }
            file.hard_links.iter().for_each(|link| _ = page.entry(&shown_path(link), "hard link"));
        });
}

impl Printable for Copies {
    fn print(&self, page: &mut Page) {
        match &self.found {
            Found::Matches(found) => found.matches.iter().for_each(|file| print_file(page, file, &relation(file))),
            Found::Groups(found) => {
                for (group, number) in found.groups.iter().zip(1..) {
                    print_file(page.heading(&format!("Group {number}")), &group.files[0], "best copy");
                    page.indented(|page| _ = page.paragraph(&group.best_because.join(" ")));
                    group.files[1..].iter().for_each(|file| print_file(page, file, &relation(file)));
                }
                if !found.repeated.is_empty() {
                    page.heading("Logos and the like, left out of the groups");
                }
                for logo in &found.repeated {
                    page.entry(
                        &shown_place(&logo.path, logo.part.as_deref()),
                        &format!("in {} files", logo.file_count),
                    );
                }
            }
        }
        page.skipped(self.found.scan()).blank().paragraph(&self.found.summary()).wrote(self.report_path.as_ref());
    }
}
