//! `image_hashes`.

use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::table::Record;
use crate::app::terminal::{Page, Printable};
use crate::{Algorithm, Hashes, Result};

pub const TOOL: Row<Arguments, Hashes> = Row {
    about: About {
        name: "image_hashes",
        title: "Image hashes",
        description: "SHA-256 of the file and the perceptual hash `phash`, equal to Python ImageHash's, for storing or \
            looking up; match_hashes holds files against a list. To tell whether two images are the same picture, use compare_images, which also finds crops \
            and mirrors.",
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
    /// Hashes to add to sha256 and phash.
    #[serde(default)]
    #[arg(long, short, value_delimiter = ',')]
    algorithms: Vec<Algorithm>,
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Hashes>> {
    let source = call.open("url", &arguments.url, &arguments.part)?;
    let hashes = source.analyse(|input| call.engine.hashes(input, &arguments.algorithms))?;
    Ok(Reply::about(&[source], hashes.warnings.clone(), hashes))
}

impl Printable for Hashes {
    fn print(&self, page: &mut Page) {
        page.row("sha256", &self.sha256).known("phash", self.phash.as_ref());
        for (algorithm, hash) in &self.others {
            page.row(algorithm.name(), hash);
        }
        page.known("pdq quality", self.pdq_quality);
    }

    fn records(&self, source: &str) -> Vec<Record> {
        let mut record =
            Record::default().text("path", source).text("sha256", &self.sha256).known("phash", self.phash.as_ref());
        for (algorithm, hash) in &self.others {
            record = record.text(algorithm.name(), hash);
        }
        if let Some(quality) = self.pdq_quality {
            record = record.text("pdq_quality", quality);
        }
        vec![record]
    }
}
