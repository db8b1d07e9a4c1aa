//! The table of tools. To add one, write its file and give it a row: the MCP list, the policy's names and dispatch
//! all come from here. The tools know neither MCP's types nor the command line's.

mod arguments;
mod call;
pub mod compare;
pub mod credentials;
pub mod detect;
pub mod diff;
pub mod diff_folders;
pub mod duplicates;
pub mod exif;
pub mod facts;
pub mod hashes;
pub mod inspect;
pub mod match_hashes;
mod paging;
pub mod parts;
mod reply;
pub mod review;
mod schema;

pub mod view;

pub use arguments::{Address, PairParts, PartChoice, RawArguments};
pub use call::{Call, Watch};
pub use paging::PageCache;
pub use reply::{Answer, Reply, envelope};

use super::App;

use crate::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub static TOOLS: &[&dyn Tool] = &[
    &inspect::TOOL,
    &facts::TOOL,
    &exif::TOOL,
    &hashes::TOOL,
    &compare::TOOL,
    &diff::TOOL,
    &credentials::TOOL,
    &view::TOOL,
    &duplicates::TOOL,
    &parts::TOOL,
    &review::TOOL,
    &match_hashes::TOOL,
    &diff_folders::TOOL,
    &detect::IMAGE,
    &detect::VIDEO,
];

/// This is what a tool does besides answering.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// A file, where the caller says.
    Writes,
    /// It writes a new file on each call.
    WritesAnew,
    /// It makes a paid transaction with a third party.
    Uploads,
}

pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    /// Written for the model that reads it.
    pub description: &'static str,
    pub effect: Effect,
    /// Several clients drop a picture that comes with structured content, so such a tool has no output schema.
    pub has_picture: bool,
}

/// This is what a person is told before they approve a call, besides its arguments.
#[derive(Default)]
pub struct Note {
    pub text: String,
    /// It is not shown, but the approval lapses if it changes.
    pub state: String,
}

/// A tool as the table holds it. Most are a `Row`.
pub trait Tool: Sync {
    fn about(&self) -> &About;

    fn input_schema(&self) -> Value;

    fn output_schema(&self) -> Option<Value>;

    fn answer(&self, call: &Call, arguments: &RawArguments) -> Result<Answer>;

    /// A failure in the shape that this tool's callers expect.
    fn refusal(&self, _: &RawArguments, error: Error) -> Answer {
        Answer::of(envelope::<()>(&Err(error)), true)
    }

    /// The answer to arguments that are too malformed for even a refusal.
    fn reject(&self, _: &RawArguments) -> Option<Answer> {
        None
    }

    /// Fails for a call that is bound to, which nobody need be asked about.
    fn note(&self, _: &App, _: &RawArguments) -> Result<Note> {
        Ok(Note::default())
    }
}

/// A tool that takes the struct `A` and answers with `D` in the envelope.
pub struct Row<A, D> {
    pub about: About,
    pub run: fn(&Call, A) -> Result<Reply<D>>,
}

impl<A: DeserializeOwned + JsonSchema, D: Serialize + JsonSchema> Tool for Row<A, D> {
    fn about(&self) -> &About {
        &self.about
    }

    fn input_schema(&self) -> Value {
        schema::of_arguments::<A>()
    }

    fn output_schema(&self) -> Option<Value> {
        (!self.about.has_picture).then(schema::of_envelope::<D>)
    }

    fn answer(&self, call: &Call, arguments: &RawArguments) -> Result<Answer> {
        let schema = self.input_schema();
        Ok(Answer::of_reply((self.run)(call, arguments.parse(&schema)?)?, arguments, &schema))
    }
}
