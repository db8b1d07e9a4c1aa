//! `verify_content_credentials`.

use super::paging::json_length;
use super::{About, Address, Call, Effect, PartChoice, Reply, Row};
use crate::app::terminal::{Page, Printable, in_words};
use crate::{Action, Credentials, Ingredient, Result};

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
    let mut found = source.analyse(|input| call.engine.credentials(input))?;
    warnings.append(&mut found.warnings);
    let excess = &mut call.page_bytes.map_or(0, |room| json_length(&found).saturating_sub(room));
    warnings.extend(shorten(&mut found.ingredients, excess, "ingredients"));
    warnings.extend(shorten(&mut found.actions, excess, "actions"));
    Ok(Reply::about(&[source], warnings, found))
}

/// "Adobe Inc. (firefly-prod)".
pub fn signer_name(organisation: Option<&String>, common_name: Option<&String>) -> Option<String> {
    match (organisation, common_name) {
        (Some(organisation), Some(name)) if organisation != name => Some(format!("{organisation} ({name})")),
        _ => organisation.or(common_name).cloned(),
    }
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn action_in_words(action: &Action) -> String {
    let source = action.digital_source_type.as_ref().and_then(|url| url.rsplit('/').next()).map(String::from);
    let agent = action.software_agent.as_ref().map(|agent| format!("by {agent}"));
    joined([Some(action.action.clone()), agent, source, action.when.clone()])
}

pub fn ingredient_in_words(ingredient: &Ingredient) -> String {
    let signer = signer_name(ingredient.signer.as_ref(), ingredient.signer_common_name.as_ref());
    joined([
        Some(ingredient.title.clone().unwrap_or("untitled".into())),
        ingredient.relationship.clone(),
        Some(signer.map_or("not signed".into(), |signer| format!("signed by {signer}")))
            .filter(|_| ingredient.has_credentials),
        ingredient.claim_generator.as_ref().map(|generator| format!("made with {generator}")),
        ingredient.ai_declared.then(|| "declares generative AI".into()),
        ingredient.fails_now.then(|| "fails validation".into()),
        (!ingredient.failure_codes.is_empty()).then(|| ingredient.failure_codes.join(", ")),
    ])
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
