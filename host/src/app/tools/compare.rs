//! `compare_images`: whether one image is a copy of another, and in its path form the pixel count of
//! `mcp-image-compare-server`, which has no envelope.

use super::arguments::{default_threshold, missing};
use super::diff::diff_into;
use super::{About, Address, Answer, Call, Effect, PairParts, RawArguments, Reply, Row, Tool, reply};
use crate::app::source::blame;
use crate::app::source::locator::Locator;
use crate::app::source::output::Kind;
use crate::app::terminal::{Page, Printable, Tone};
use crate::app::words::match_in_words;
use crate::engine::base::text::count;
use crate::{Comparison, DiffOptions, Difference, Error, Result, Verdict};
use serde_json::{Value, json};

pub struct TwoForms(Row<Arguments, Comparison>);

pub const TOOL: TwoForms = TwoForms(Row {
    about: About {
        name: "compare_images",
        title: "Compare two images",
        description: "With url_a and url_b: is one image or PDF a copy of the other? Read match.verdict: identical, same_pixels, \
            same_picture (re-encoded, resized, recoloured, mirrored or turned), partial (cropped, framed or overlaid, \
            with the shared regions), different or inconclusive. Two documents on one template are different, with \
            same_layout, and so are two exposures of one place or thing, with same_scene. It is more reliable than \
            perceptual_similarity. With \
            image1_path and image2_path instead: counts differing pixels as pixelmatch does and writes a diff PNG. Do \
            not mix the two forms. To learn what changed and where, use diff_images.",
        effect: Effect::WritesAnew,
        has_picture: false,
    },
    run,
});

#[derive(Clone, clap::Args, serde::Deserialize, schemars::JsonSchema)]
pub struct Arguments {
    /// The first image: an http(s)://, file:// or data: URL, or an absolute path in an allowed folder.
    #[arg(required = true, value_name = "IMAGE_A", help = "The first image")]
    url_a: Option<Address>,
    /// The second image, likewise.
    #[arg(required = true, value_name = "IMAGE_B")]
    url_b: Option<Address>,
    #[serde(flatten)]
    #[command(flatten)]
    parts: PairParts,
    /// Path form: the first file.
    #[arg(skip)]
    image1_path: Option<Address>,
    /// Path form: the second file.
    #[arg(skip)]
    image2_path: Option<Address>,
    /// Path form: the .png to write, in the output folder (the default) or an allowed folder.
    #[arg(skip)]
    diff_output_path: Option<Address>,
    /// Path form: colour tolerance from 0 to 1; 0.1 if not given.
    #[arg(skip)]
    threshold: Option<f64>,
    /// Path form: count anti-aliased pixels too; false if not given.
    #[serde(rename = "includeAA")]
    #[arg(skip)]
    include_aa: Option<bool>,
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Comparison>> {
    // Some clients fill in every default, which mixes nothing.
    let has_options = arguments.threshold.is_some_and(|threshold| threshold != default_threshold())
        || arguments.include_aa == Some(true);
    if has_options
        || [&arguments.image1_path, &arguments.image2_path, &arguments.diff_output_path]
            .iter()
            .any(|path| path.is_some())
    {
        let message = "Give either url_a and url_b, or image1_path and image2_path with their options, and do not mix the two forms.";
        return Err(Error::invalid(message));
    }
    let locate = |field, address: Option<Address>| address.ok_or_else(|| missing(field))?.locator(field);
    let pair = call.open_pair(locate("url_a", arguments.url_a)?, locate("url_b", arguments.url_b)?)?;
    let pair = call.narrow_pair(pair, &arguments.parts)?;
    let comparison = call.engine.compare(&pair[0].input, &pair[1].input).map_err(|error| blame(&pair, error))?;
    Ok(Reply::about(&pair, comparison.warnings.clone(), comparison))
}

fn is_path_form(arguments: &RawArguments) -> bool {
    let has_any = |names: [&str; 2]| names.iter().any(|name| arguments.has(name));
    has_any(["image1_path", "image2_path"]) && !has_any(["url_a", "url_b"])
}

fn path_form_message(difference: &Difference) -> String {
    let mut sentences = vec![format!(
        "{} of {} pixels differ ({} %).",
        difference.diff_pixels, difference.total_pixels, difference.percent_diff
    )];
    if difference.size_a != difference.size_b {
        let [a, b, both] = [difference.size_a, difference.size_b, difference.size]
            .map(|size| format!("{}x{}", size.width, size.height));
        sentences.push(format!("The sizes differ ({a} and {b}), so both images were resized: stretched to {both}."));
    }
    if difference.part.is_some() || difference.frame_counts.is_some() {
        sentences.push(difference.summary.clone());
    }
    if difference.alpha_pixels > 0 {
        sentences
            .push(format!("Besides, opacity (alpha) alone differs in {}.", count(difference.alpha_pixels, "pixel")));
    }
    [sentences, difference.warnings.clone()].concat().join(" ")
}

fn run_path_form(call: &Call, arguments: Arguments) -> Result<Value> {
    let locate = |field, path: Option<Address>| {
        path.map(|path| Locator::file(field, &path.path())).ok_or_else(|| missing(field))
    };
    let pair =
        call.open_pair(locate("image1_path", arguments.image1_path)?, locate("image2_path", arguments.image2_path)?)?;
    let pair = call.narrow_pair(pair, &arguments.parts)?;
    let fresh = || (!call.app.withholds_pictures).then(|| call.app.outputs.fresh_path("diff"));
    let output = arguments.diff_output_path.map(|path| path.path()).or_else(fresh);
    let place = output.map(|path| call.destination("diff_output_path", &path, Kind::Png, &pair)).transpose()?;
    let (threshold, include_aa) =
        (arguments.threshold.unwrap_or(default_threshold()), arguments.include_aa == Some(true));
    let options =
        DiffOptions { threshold, include_aa, align: false, stretch: true, as_stored: true, ..DiffOptions::default() };
    let difference = diff_into(call, &pair, options, place.as_ref())?;
    Ok(json!({
        "success": true,
        "diffPixels": difference.diff_pixels,
        "totalPixels": difference.total_pixels,
        "percentDiff": difference.percent_diff,
        "width": difference.size.width,
        "height": difference.size.height,
        "diffImagePath": place.map(|place| place.shown()),
        "message": path_form_message(&difference),
        "alphaPixels": difference.alpha_pixels,
    }))
}

fn path_form_failure(error: &Error) -> Value {
    let about = error.details.field.as_ref().map(|field| format!(" ({field})")).unwrap_or_default();
    json!({
        "success": false,
        "diffPixels": 0,
        "totalPixels": 0,
        "percentDiff": 0,
        "width": 0,
        "height": 0,
        "message": format!("The comparison failed{about}: {}", error.message),
        "error": error.message,
        "code": error.code,
        "details": reply::details(error),
    })
}

impl Tool for TwoForms {
    fn about(&self) -> &About {
        self.0.about()
    }

    fn input_schema(&self) -> Value {
        self.0.input_schema()
    }

    fn output_schema(&self) -> Option<Value> {
        self.0.output_schema()
    }

    fn answer(&self, call: &Call, arguments: &RawArguments) -> Result<Answer> {
        if is_path_form(arguments) {
            Ok(Answer::of(run_path_form(call, arguments.parse(&self.input_schema())?)?, false))
        } else {
            self.0.answer(call, arguments)
        }
    }

    fn refusal(&self, arguments: &RawArguments, error: Error) -> Answer {
        if is_path_form(arguments) {
            Answer::of(path_form_failure(&error), true)
        } else {
            self.0.refusal(arguments, error)
        }
    }
}

impl Printable for Comparison {
    fn print(&self, page: &mut Page) {
        page.lead(Tone::Bold, &match_in_words(&self.likeness), self.summary.as_deref().unwrap_or_default());
        if self.likeness.verdict == Verdict::Partial {
            page.known("region a", self.likeness.region_a).known("region b", self.likeness.region_b);
        }
        page.row("hamming distance", self.hamming_distance).row("perceptual similarity", self.perceptual_similarity);
        page.row("sha256 a", &self.sha256_a).row("sha256 b", &self.sha256_b);
        page.row("phash a", &self.phash_a)
            .row("phash b", &self.phash_b)
            .row("size a", self.size_a)
            .row("size b", self.size_b);
    }

    fn needs_attention(&self) -> bool {
        !self.likeness.verdict.is_whole_copy()
    }
}
