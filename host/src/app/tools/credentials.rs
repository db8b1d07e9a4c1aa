//! `verify_content_credentials`.

use super::paging::{PAGE_BYTES, json_length};
use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::terminal::{Page, Printable, in_words};
use crate::app::words::{action_in_words, ingredient_in_words, signer_name};
use crate::{Credentials, Result};

pub const TOOL: Row<Arguments, Credentials> = Row {
    about: About {
        name: "verify_content_credentials",
        title: "Verify Content Credentials",
        description: "Verifies C2PA Content Credentials offline: who signed, when, with what, the recorded actions and \
            ingredients, and whether AI use is declared. `state` is absent, remote (not fetched), unreadable, invalid, \
            valid (intact, signer unknown) or trusted. Read `summary`: an expired or untrusted signer is not \
            tampering, and most genuine images have no credentials.",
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

/// Drops the last items of a list, but for one, until that has saved `excess` bytes.
fn shorten<T: serde::Serialize>(items: &mut Vec<T>, excess: &mut usize, noun: &str) -> Option<String> {
    let before = items.len();
    while *excess > 0 && items.len() > 1 {
        *excess = excess.saturating_sub(json_length(&items.pop()));
    }
    (items.len() < before)
        .then(|| format!("The last {} {noun} are left out to keep the result short.", before - items.len()))
}

pub fn run(call: &Call, arguments: Arguments) -> Result<Reply<Credentials>> {
    let source = call.open("url", &arguments.url, &arguments.part)?;
    let mut warnings = Vec::from_iter(call.refresh_trust());
    let mut credentials = source.analyse(|input| call.engine.credentials(input))?;
    warnings.append(&mut credentials.warnings);
    let excess = &mut if call.is_mcp { json_length(&credentials).saturating_sub(PAGE_BYTES) } else { 0 };
    warnings.extend(shorten(&mut credentials.ingredients, excess, "ingredients"));
    warnings.extend(shorten(&mut credentials.actions, excess, "actions"));
    Ok(Reply::about(&[source], warnings, credentials))
}

impl Printable for Credentials {
    fn print(&self, page: &mut Page) {
        page.paragraph(&self.summary).row("state", in_words(self.state));
        if let Some(signer) = &self.signer {
            let time = |time| format!("{time} ({})", if signer.time_verified { "verified" } else { "unverified" });
            page.known("signer", signer_name(signer.issuer.as_ref(), signer.common_name.as_ref()));
            page.known("trusted by", signer.trusted_by.as_ref()).known("signed at", signer.time.as_ref().map(time));
        }
        page.known("claim generator", self.claim_generator.as_ref());
        page.known("failure codes", (!self.failure_codes.is_empty()).then(|| self.failure_codes.join(", ")));
        page.known("remote url", self.remote_url.as_ref()).known("problem", self.problem.as_ref());
        for action in &self.actions {
            page.row("action", action_in_words(action));
        }
        for (ingredient, number) in self.ingredients.iter().zip(1..) {
            let nesting = ">".repeat(ingredient.depth.min(20) as usize);
            page.row(&format!("ingredient {number} {nesting}"), ingredient_in_words(ingredient));
        }
    }
}
