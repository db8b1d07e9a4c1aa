//! The one way that a long result is cut into pages. A tool does its work once, and knows nothing of cursors.

mod cache;
mod cursor;
mod scan;

pub use cache::PageCache;
pub use cursor::{Cursor, fitting, json_length};
pub use scan::ScanLists;

use super::{About, Answer, Call, RawArguments, Reply, Row, Tool};
use crate::Result;
use crate::app::meta::Meta;
use cache::CallKey;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// One page of results may take this much, which leaves room for the envelope within about 20 KB.
pub const PAGE_BYTES: usize = 15_000;

/// A result with long lists.
pub trait Paged: Clone + Send + Sync + 'static {
    type Lists: Serialize + Send + Sync + 'static;

    /// Takes the lists out. What is left is repeated on each page, and so must be small.
    fn take_lists(&mut self) -> Self::Lists;

    /// Puts one page of the lists back.
    fn fill(&mut self, lists: &Self::Lists, cursor: &mut Cursor);
}

/// A result from which pages are made, each in time that does not grow with the lists.
struct WholeResult<D: Paged> {
    head: D,
    lists: D::Lists,
    checksum: u32,
    meta: Meta,
    /// The audit log is told these digests for each page.
    input_digests: Vec<String>,
}

impl<D: Paged> WholeResult<D> {
    fn of(Reply { data: mut head, meta, .. }: Reply<D>, call: &Call) -> Self {
        let lists = head.take_lists();
        let input_digests = call.trail.as_ref().map(|trail| trail.input_digests()).unwrap_or_default();
        Self { head, checksum: cursor::checksum(&lists), lists, meta, input_digests }
    }

    fn page(&self, cursor: Option<&str>) -> Result<Reply<D>> {
        let (mut cursor, mut data, mut meta) =
            (Cursor::parse(cursor, self.checksum)?, self.head.clone(), self.meta.clone());
        data.fill(&self.lists, &mut cursor);
        meta.pagination.next_cursor = cursor.next();
        Ok(Reply { data, meta, picture: None })
    }
}

#[derive(serde::Deserialize)]
struct CursorArgument {
    cursor: Option<String>,
}

/// A tool whose result comes in pages.
pub struct PagedRow<A, D>(pub Row<A, D>);

impl<A: DeserializeOwned + JsonSchema, D: Paged + Serialize + JsonSchema> PagedRow<A, D> {
    fn key(&self, arguments: &RawArguments) -> CallKey {
        let mut given: Vec<_> =
            arguments.0.iter().filter(|(name, _)| *name != "cursor" && arguments.has(name)).collect();
        given.sort_by_key(|(name, _)| *name);
        Sha256::digest(json!([self.0.about.name, given]).to_string()).into()
    }

    fn page(&self, call: &Call, arguments: &RawArguments, schema: &Value) -> Result<Reply<D>> {
        let CursorArgument { cursor } = arguments.parse(schema)?;
        if cursor.is_some() {
            for whole in call.app.pages.results::<WholeResult<D>>(self.key(arguments)) {
                let Ok(page) = whole.page(cursor.as_deref()) else { continue };
                if let Some(trail) = &call.trail {
                    trail.add_digests(&whole.input_digests);
                }
                return Ok(page);
            }
        }
        let whole = WholeResult::of((self.0.run)(call, arguments.parse(schema)?)?, call);
        let page = whole.page(cursor.as_deref())?;
        if page.meta.pagination.next_cursor.is_some() {
            call.app.pages.keep(self.key(arguments), whole);
        }
        Ok(page)
    }
}

impl<A: DeserializeOwned + JsonSchema, D: Paged + Serialize + JsonSchema> Tool for PagedRow<A, D> {
    fn about(&self) -> &About {
        self.0.about()
    }

    fn input_schema(&self) -> Value {
        let (mut schema, description) = (
            self.0.input_schema(),
            "meta.pagination.next_cursor of the previous page, with the other arguments unchanged.",
        );
        schema["properties"]["cursor"] = json!({ "type": "string", "description": description });
        schema
    }

    fn output_schema(&self) -> Option<Value> {
        self.0.output_schema()
    }

    fn answer(&self, call: &Call, arguments: &RawArguments) -> Result<Answer> {
        let schema = self.input_schema();
        Ok(Answer::of_reply(self.page(call, arguments, &schema)?, arguments, &schema))
    }
}
