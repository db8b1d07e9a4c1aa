//! Keeps what a job has worked out about each file, so that a second run, or one after a cancellation, goes on from there.

use super::database::ResultRow;
use crate::engine::base::{Deadline, Input, PartId, Result};
use crate::engine::contents::{Contents, FolderFile, Item, Scope, Visited, Visitor};
use crate::engine::store::Scan;
use serde::{Serialize, de::DeserializeOwned};

/// A kind of result. Each file and each part has at most one of a kind.
pub struct ResultKey {
    pub kind: &'static str,
    /// This is whatever the result depends on besides the file.
    pub depends_on: String,
}

/// The outcome of a walk, which may have come from the index.
pub struct Remembered<T> {
    pub contents: Contents<T>,
    pub was_read: bool,
}

/// Keeps each part's value as it is finished, so that a walk which is cut short loses little.
struct Remembering<'a, V, F> {
    scan: &'a Scan<'a>,
    file: &'a FolderFile,
    key: &'a ResultKey,
    visitor: V,
    is_current: F,
}

impl<V: Visitor<Value: Serialize>, F> Remembering<'_, V, F> {
    fn keep(&self, item: &Item, visited: &Visited<V::Value>) -> Result<()> {
        if visited.may_change || item.part.is_whole() {
            return Ok(());
        }
        self.scan.keep(self.file, &item.part, self.key, &visited.value)
    }
}

impl<V: Visitor<Value: Serialize + DeserializeOwned>, F: Fn(&V::Value) -> bool> Visitor for Remembering<'_, V, F> {
    type Value = V::Value;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<V::Value>> {
        let visited = self.visitor.visit(item, input)?;
        self.keep(item, &visited)?;
        Ok(visited)
    }

    fn visit_bytes(&mut self, item: &Item, input: &Input) -> Result<Option<Visited<V::Value>>> {
        let visited = self.visitor.visit_bytes(item, input)?;
        // The bytes of a picture that failed say nothing of the gap that it has left.
        if let Some(visited) = visited.as_ref().filter(|_| !item.is_picture && self.deadline().is_some()) {
            self.keep(item, visited)?;
        }
        Ok(visited)
    }

    fn decodes(&self) -> bool {
        self.visitor.decodes()
    }

    fn deadline(&self) -> Option<&Deadline> {
        self.visitor.deadline()
    }

    fn recall(&mut self, item: &Item) -> Result<Option<V::Value>> {
        match self.visitor.recall(item)? {
            Some(value) => Ok(Some(value)),
            None => Ok(self.scan.recall(self.file, &item.part, self.key)?.filter(&self.is_current)),
        }
    }
}

impl Scan<'_> {
    fn row<'a>(&self, file: &FolderFile, part: &'a PartId, key: &ResultKey) -> ResultRow<'a> {
        ResultRow {
            path: self.key_of(&file.path),
            part,
            kind: key.kind,
            state: format!("{} {}", file.stamp, key.depends_on),
        }
    }

    pub fn recall<T: DeserializeOwned>(&self, file: &FolderFile, part: &PartId, key: &ResultKey) -> Result<Option<T>> {
        self.index.with(|database| database.result(&self.row(file, part, key)))
    }

    pub fn keep(&self, file: &FolderFile, part: &PartId, key: &ResultKey, value: &impl Serialize) -> Result<()> {
        self.index.with(|database| database.set_result(&self.row(file, part, key), value))
    }

    /// Walks a file, unless the outcome is known and `is_current` holds for all its values.
    pub fn walk_once<V: Visitor<Value: Serialize + DeserializeOwned>>(
        &self,
        file: &FolderFile,
        scope: Scope,
        key: &ResultKey,
        visitor: V,
        is_current: impl Fn(&V::Value) -> bool,
    ) -> Result<Remembered<V::Value>> {
        // A later scan of the same bytes can only have found more items.
        let item_count = if let Scope::Only(items) = scope { items.len() } else { 0 };
        let whole_key = ResultKey { kind: key.kind, depends_on: format!("{} {item_count}", key.depends_on) };
        let known: Option<Contents<V::Value>> = self.recall(file, &PartId::WHOLE, &whole_key)?;
        if let Some(contents) = known.filter(|contents| contents.items.iter().all(|(_, value)| is_current(value))) {
            return Ok(Remembered { contents, was_read: false });
        }
        let mut remembering = Remembering { scan: self, file, key, visitor, is_current };
        let contents = self.index.engine.in_bulk().walk(self.folder.file(&file.path), scope, &mut remembering)?;
        if contents.may_be_remembered {
            self.index
                .change(|database| database.replace_results(&self.row(file, &PartId::WHOLE, &whole_key), &contents))?;
        }
        Ok(Remembered { contents, was_read: true })
    }
}
