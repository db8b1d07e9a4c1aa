//! `diff_images`.

use super::{About, Address, Call, Effect, PairParts, Reply, Row, arguments};
use crate::app::source::output::{Destination, Kind};
use crate::app::source::{Source, blame};
use crate::app::terminal::{Page, Printable, in_words};
use crate::app::words::text_change_in_words;
use crate::{DiffOptions, Difference, Region, Result};

pub const TOOL: Row<Arguments, Changes> = Row {
    about: About {
        name: "diff_images",
        title: "Diff two images",
        description: "What changed between two screenshots or versions of an image, and where. Gives `shifts` (inserted \
            or removed rows, such as a header that grew), `moves` (blocks that moved), `regions` (what else differs, largest \
            first, in the second image's pixels) and a picture: red is changed, peach changed under the threshold, yellow \
            anti-aliasing, magenta opacity, green inserted rows, teal boxes mark moves, and blue boxes and lines regions \
            and removed rows. diff_pixels is pixelmatch's unaligned count, so one \
            shift can make it large. A resized, cropped or mirrored copy is laid over its source first: `transform` is then \
            set, and `regions` are what was retouched. Two PDFs are taken page by page, with `text_changes`.",
        effect: Effect::Writes,
        has_picture: true,
    },
    run,
};

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// The image before: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(value_name = "IMAGE_A", help = "The image before, or a folder of them")]
    pub url_a: Address,
    /// The image after, likewise.
    #[arg(value_name = "IMAGE_B", default_value = "", hide_default_value = true)]
    #[arg(help = "The image or folder after. Without it, IMAGE_A is a folder of Playwright's results")]
    pub url_b: Address,
    #[serde(flatten)]
    #[command(flatten)]
    parts: PairParts,
    #[serde(flatten)]
    #[command(flatten)]
    pub rules: Rules,
    /// Also write the full-size picture to this .png, in the output folder or an allowed folder. Only an earlier
    /// picture of ours is ever replaced.
    #[arg(long = "output", short, value_name = "FILE.png", help = "Write the full-size diff picture")]
    pub output_path: Option<Address>,
}

// Its fields join those of the two tools that have it.
#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Rules {
    /// Colour tolerance as in pixelmatch; smaller is more sensitive.
    #[serde(default = "arguments::default_threshold")]
    #[schemars(range(min = 0, max = 1))]
    #[arg(long, default_value_t = arguments::default_threshold())]
    threshold: f64,
    /// Count anti-aliased pixels too.
    #[serde(default)]
    #[arg(long)]
    include_aa: bool,
    /// Areas of the second image to leave out, such as clocks and adverts.
    #[serde(default)]
    #[arg(long = "ignore",  value_parser = arguments::region, value_name = "X,Y,W,H")]
    ignore_regions: Vec<Region>,
    /// Recognise inserted or removed rows, blocks that moved, and a small offset of the whole image.
    #[serde(default = "arguments::yes")]
    #[arg(long = "no-align", action = clap::ArgAction::SetFalse, help = "Do not allow for what merely moved")]
    align: bool,
    /// Pass mark: with no more differing pixels than this, `different` is false.
    #[arg(long, value_name = "PIXELS", help = "Pass with up to this many differing pixels")]
    max_diff_pixels: Option<u64>,
    /// The same as a percentage of all pixels.
    #[schemars(range(min = 0, max = 100))]
    #[arg(long, value_name = "PERCENT")]
    max_percent_diff: Option<f64>,
}

impl From<Rules> for DiffOptions {
    fn from(Rules { threshold, include_aa, ignore_regions, align, max_diff_pixels, max_percent_diff }: Rules) -> Self {
        Self { threshold, include_aa, ignore_regions, align, max_diff_pixels, max_percent_diff, ..Self::default() }
    }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Changes {
    #[serde(flatten)]
    difference: Difference,
    output_path: Option<String>,
}

/// Diffs, and writes the full picture if there is a place for it.
pub fn diff_into(
    call: &Call,
    pair: &[Source; 2],
    options: DiffOptions,
    place: Option<&Destination>,
) -> Result<Difference> {
    let options = DiffOptions { full_picture: place.is_some(), ..options };
    let mut difference =
        call.engine.diff(&pair[0].input, &pair[1].input, &options).map_err(|error| blame(pair, error))?;
    if let Some((place, picture)) = place.zip(difference.full_picture.take()) {
        place.write(&picture.bytes)?;
    }
    Ok(difference)
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Changes>> {
    let Arguments { url_a, url_b, parts, rules, output_path } = arguments;
    let pair = call.narrow_pair(call.open_pair(url_a.locator("url_a")?, url_b.locator("url_b")?)?, &parts)?;
    let place = output_path.map(|path| call.destination("output_path", &path.path(), Kind::Png, &pair)).transpose()?;
    let options = DiffOptions { preview: call.is_mcp && !call.app.withholds_pictures, ..rules.into() };
    let mut difference = diff_into(call, &pair, options, place.as_ref())?;
    difference.warnings.extend(call.app.withholds_pictures.then(|| "The policy withholds pictures.".into()));
    let (picture, output_path) = (difference.preview.take(), place.map(|place| place.shown()));
    Ok(Reply { picture, ..Reply::about(&pair, difference.warnings.clone(), Changes { difference, output_path }) })
}

impl Printable for Changes {
    fn print(&self, page: &mut Page) {
        let difference = &self.difference;
        page.paragraph(&difference.summary);
        page.row(
            "pixels",
            format!("{} of {} differ ({} %)", difference.diff_pixels, difference.total_pixels, difference.percent_diff),
        );
        for change in &difference.text_changes {
            page.row("text", text_change_in_words(change));
        }
        for shift in &difference.shifts {
            page.row("shift", format!("{} px {} at y = {}", shift.height, in_words(shift.kind), shift.y));
        }
        for block in &difference.moves {
            page.row("move", format!("{}: {}", block.area, block.in_words()));
        }
        for region in &difference.regions {
            page.row("region", format!("{}: {} px", region.area, region.pixels));
        }
        for region in &difference.faint_regions {
            page.row("faint", format!("{}: {} px", region.area, region.pixels));
        }
        page.wrote(self.output_path.as_ref());
    }

    fn needs_attention(&self) -> bool {
        self.difference.different
    }
}
