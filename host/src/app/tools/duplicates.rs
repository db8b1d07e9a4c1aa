//! `find_duplicates`.

use super::paging::{Cursor, PAGE_BYTES, Paged, PagedRow, ScanLists, fitting, json_length};
use super::{About, Address, Call, Effect, PartChoice, Reply, Row, arguments};
use crate::app::copy_result::CopyResult;
use crate::app::pages;
use crate::app::source::blame;
use crate::app::source::output::{Destination, Kind};
use crate::app::terminal::{Page, Printable};
use crate::app::words::link_in_words;
use crate::engine::base::text::{shown_path, shown_place};
use crate::{Duplicates, Error, FoundFile, Group, Match, Region, Result, Search, Verdict};
use std::mem::take;
use std::path::PathBuf;

pub const TOOL: PagedRow<Arguments, Copies> = PagedRow(Row {
    about: About {
        name: "find_duplicates",
        title: "Find duplicates",
        description: "Finds reused pictures in a folder tree, even cropped, mirrored, captioned, put in a collage or \
            photographed off a screen, and also inside documents, archives, e-mails and videos, where `part` is given \
            beside `path`. Without url: groups of copies, each with the likeliest original as `best` and \
            the evidence in `best_because`. With url: the copies of that image, clip or document, nearest first. Forms that only share a \
            template are no copies. No file is changed. The first scan reads every image; later ones only what changed.",
        effect: Effect::Reads,
        has_picture: false,
    },
    run,
});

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
    /// Also write a self-contained page with thumbnails.
    #[serde(skip)]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
pub struct Copies {
    #[serde(flatten)]
    result: CopyResult,
    /// Only the command line writes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
}

/// A page of results lists this many for one file.
const MAX_HARD_LINKS: usize = 10;

/// The groups or the matches get this much of a page, and the skipped files the rest.
const ITEM_BYTES: usize = PAGE_BYTES / 5 * 4;
/// These are the lists of the cursor.
const ITEM: usize = 0;
const FILE_IN_GROUP: usize = 1;

/// A group is split only when it fills a page by itself; each part then starts with the best copy.
fn page_of_groups(groups: &[Group], cursor: &mut Cursor) -> Vec<Group> {
    let (start, listed) = (cursor.positions[ITEM], cursor.positions[FILE_IN_GROUP]);
    let Some((group, later)) = groups.get(start..).and_then(<[_]>::split_first) else { return Vec::new() };
    let (best, rest) = (&group.files[0], group.files[1..].get(listed..).unwrap_or_default());
    let room = ITEM_BYTES.saturating_sub(2 * json_length(best) + json_length(&group.best_because));
    let shown = fitting(rest, room).max(1).min(rest.len());
    let first = Group {
        best: group.best.clone(),
        best_part: group.best_part.clone(),
        best_because: group.best_because.clone(),
        continued: listed > 0,
        files: std::iter::once(best).chain(&rest[..shown]).cloned().collect(),
        ..*group
    };
    if shown < rest.len() {
        cursor.advance(FILE_IN_GROUP, listed + shown, true);
        return vec![first];
    }
    let further = fitting(later, ITEM_BYTES.saturating_sub(json_length(&first)));
    cursor.advance(FILE_IN_GROUP, 0, false);
    cursor.advance(ITEM, start + 1 + further, further < later.len());
    [&[first], &later[..further]].concat()
}

impl Paged for Copies {
    /// It has either groups or matches.
    type Lists = (Vec<Group>, Vec<FoundFile>, ScanLists);

    fn take_lists(&mut self) -> Self::Lists {
        let (mut groups, mut matches, scan) = match &mut self.result {
            CopyResult::Groups(Duplicates { groups, scan, .. }) => (take(groups), Vec::new(), scan),
            CopyResult::Matches(Search { matches, scan, .. }) => (Vec::new(), take(matches), scan),
        };
        for file in groups.iter_mut().flat_map(|group| &mut group.files).chain(&mut matches) {
            file.hard_links.truncate(MAX_HARD_LINKS);
        }
        (groups, matches, ScanLists::take_from(scan))
    }

    fn fill(&mut self, (groups, matches, lists): &Self::Lists, cursor: &mut Cursor) {
        let scan = match &mut self.result {
            CopyResult::Groups(duplicates) => {
                duplicates.groups = page_of_groups(groups, cursor);
                &mut duplicates.scan
            }
            CopyResult::Matches(search) => {
                search.matches = cursor.take(ITEM, matches, ITEM_BYTES);
                &mut search.scan
            }
        };
        lists.fill(scan, cursor, PAGE_BYTES - ITEM_BYTES);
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
    let (source, warnings, result) = match wanted.first() {
        Some(source) => {
            let search =
                call.engine.search(&folder, &source.input, arguments.region).map_err(|error| blame(&wanted, error))?;
            (format!("{} vs {directory}", source.shown), search.warnings.clone(), CopyResult::Matches(search))
        }
        None => {
            let duplicates = call.engine.duplicates(&folder)?;
            (directory, duplicates.warnings.clone(), CopyResult::Groups(duplicates))
        }
    };
    let report_path = destination.as_ref().map(Destination::shown);
    let reply = Reply::new(source, warnings, Copies { result, report_path });
    if let Some(destination) = destination {
        destination
            .write(pages::copies::page(&call.engine, &reply.data.result, wanted.first(), &reply.meta).as_bytes())?;
    }
    Ok(reply)
}

fn print_file(page: &mut Page, file: &FoundFile, note: &str) {
    let size = if file.width > 0 { format!("{} x {}", file.width, file.height) } else { "a document".into() };
    page.entry(&shown_place(&file.path, file.part.as_deref()), &format!("{size}, {note}")).indented(|page| {
        if let Some(part) = &file.query_part {
            page.line(&format!("matches part {part} of what was searched for"));
        }
        let Match { verdict, region_a, region_b, .. } = file.link.likeness;
        if let Some((there, here)) = region_a.zip(region_b).filter(|_| verdict == Verdict::Partial) {
            page.line(&format!("its {here} shows the other's {there}"));
        }
        for link in file.hard_links.iter() {
            page.entry(&shown_path(link), "hard link");
        }
    });
}

impl Printable for Copies {
    fn print(&self, page: &mut Page) {
        match &self.result {
            CopyResult::Matches(search) => {
                for file in &search.matches {
                    print_file(page, file, &link_in_words(file));
                }
            }
            CopyResult::Groups(duplicates) => {
                for (group, number) in duplicates.groups.iter().zip(1..) {
                    print_file(page.heading(&format!("Group {number}")), &group.files[0], "best copy");
                    page.indented(|page| _ = page.paragraph(&group.best_because.join(" ")));
                    for file in group.files[1..].iter() {
                        print_file(page, file, &link_in_words(file));
                    }
                }
                if !duplicates.repeated.is_empty() {
                    page.heading("Logos and the like, left out of the groups");
                }
                for logo in &duplicates.repeated {
                    page.entry(
                        &shown_place(&logo.path, logo.part.as_deref()),
                        &format!("in {} files", logo.file_count),
                    );
                }
            }
        }
        page.skipped(self.result.scan()).blank().paragraph(&self.result.summary()).wrote(self.report_path.as_ref());
    }

    fn needs_attention(&self) -> bool {
        !self.result.scan().all_examined
    }
}
