//! `view_image`.

use super::{About, Address, Call, Effect, PartChoice, Reply, Row, arguments};
use crate::app::source::output::Kind;
use crate::app::terminal::{Page, Printable};
use crate::{Error, Region, Result, View, ViewKind, ViewOptions};
use std::path::PathBuf;

pub const TOOL: Row<Arguments, Shown> = Row {
    about: About {
        name: "view_image",
        title: "View an image",
        description: "Shows any supported format as a picture that you can see. Views: plain; findings (what the checks \
            located); thumbnail (the embedded one beside the image); ela, noise, ghost, level_sweep, gradient and pca (maps for the eye, which \
            mislead easily and are never evidence alone). A document, archive or video is shown as a \
            contact sheet of its parts. Each result says how to read it.",
        effect: Effect::Reads,
        has_picture: true,
    },
    run,
};

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// The image: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(skip)]
    pub url: Address,
    #[serde(flatten)]
    #[command(flatten)]
    part: PartChoice,
    /// What to show.
    #[serde(default)]
    #[arg(long, default_value = "plain")]
    view: ViewKind,
    /// Zoom into this part of the upright image, without smoothing.
    #[arg(long, value_parser = arguments::region, value_name = "X,Y,W,H")]
    region: Option<Region>,
    /// For ela, noise and level_sweep: what the map is multiplied by. Without it, ela is scaled to its content.
    #[schemars(range(min = 1, max = 100))]
    #[arg(long, value_name = "1-100")]
    gain: Option<u8>,
    /// For ela: the JPEG quality that it saves at. Without it, 90.
    #[schemars(range(min = 1, max = 100))]
    #[arg(long, value_name = "1-100")]
    quality: Option<u8>,
    /// [default: a new file in the output folder]
    #[serde(skip)]
    #[arg(long, short, value_name = "FILE.png")]
    pub output: Option<PathBuf>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    view: View,
    /// Only the command line writes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    output_path: Option<String>,
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Shown>> {
    if call.app.withholds_pictures {
        return Err(Error::withheld("pictures", "none is shown"));
    }
    let sources = [call.open("url", &arguments.url, &arguments.part)?];
    let fresh = || (!call.is_mcp).then(|| call.app.outputs.fresh_path(arguments.view.name()));
    let output = arguments.output.or_else(fresh);
    let destination = output.map(|path| call.destination("output", &path, Kind::Png, &sources)).transpose()?;
    let options = ViewOptions {
        region: arguments.region,
        png: destination.is_some(),
        gain: arguments.gain,
        quality: arguments.quality,
        ..ViewOptions::new(arguments.view)
    };
    let view = sources[0].analyse(|input| call.engine.view(input, &options))?;
    if let Some(destination) = &destination {
        destination.write(&view.picture.bytes)?;
    }
    let (picture, output_path) = (Some(view.picture.clone()), destination.map(|written| written.shown()));
    Ok(Reply { picture, ..Reply::about(&sources, view.warnings.clone(), Shown { view, output_path }) })
}

impl Printable for Shown {
    fn print(&self, page: &mut Page) {
        page.row("view", self.view.view.name()).row("region", self.view.region);
        for area in &self.view.boxes {
            page.row("box", area);
        }
        page.row("how to read", &self.view.how_to_read).row("how it misleads", &self.view.how_it_misleads);
        page.wrote(self.output_path.as_ref());
    }
}
