//! `image_facts`.

use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable};
use crate::{Facts, Result};

pub const TOOL: Row<Arguments, Facts> = Row {
    about: About {
        name: "image_facts",
        title: "Image facts",
        description: "Format, size, colour mode, frame count and file size, from the headers alone. The format is \
            decided by the bytes, not the name.",
        effect: Effect::Reads,
        has_picture: false,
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
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Facts>> {
    let source = call.open("url", &arguments.url, &arguments.part)?;
    let facts = source.analyse(|input| call.engine.facts(input))?;
    Ok(Reply::about(&[source], facts.warnings.clone(), facts))
}

impl Printable for Facts {
    fn print(&self, page: &mut Page) {
        page.row("format", &self.format).row("width", self.width).row("height", self.height).row("mode", &self.mode);
        page.row("file size bytes", self.file_size_bytes).row("frames", self.frames).row("mime type", &self.mime_type);
        page.row("upright width", self.upright_width).row("upright height", self.upright_height);
    }

    fn records(&self, source: &str) -> Vec<Record> {
        let start = Record::default().text("path", source).text("format", &self.format);
        let size = start.text("width", self.width).text("height", self.height).text("mode", &self.mode);
        let file = size
            .text("file_size_bytes", self.file_size_bytes)
            .text("frames", self.frames)
            .text("mime_type", &self.mime_type);
        vec![file.text("upright_width", self.upright_width).text("upright_height", self.upright_height)]
    }
}
