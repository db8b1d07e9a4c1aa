//! What has been worked out from the files, and need not be again.

use super::{Database, decoded, encoded};
use crate::engine::base::PartId;
use crate::engine::file::Relation;
use crate::engine::store::ImageId;
use rusqlite::{OptionalExtension, Result, params};
use serde::{Serialize, de::DeserializeOwned};

/// This says where a result is stored. One that was stored in another `state` is not given back.
pub struct ResultRow<'a> {
    pub path: Vec<u8>,
    pub part: &'a PartId,
    pub kind: &'static str,
    pub state: String,
}

impl Database {
    /// Gives None if another `matcher` gave it.
    pub fn verdict(&self, matcher: &str, (a, b): (ImageId, ImageId)) -> Result<Option<Relation>> {
        let mut query = self.0.prepare_cached("SELECT relation FROM verdicts WHERE a = ? AND b = ? AND matcher = ?")?;
        Ok(query.query_row(params![a, b, matcher], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn add_verdict(&self, matcher: &str, (a, b): (ImageId, ImageId), relation: &Relation) -> Result<()> {
        let sql =
            "REPLACE INTO verdicts SELECT a.id, b.id, ?3, ?4 FROM images a, images b WHERE a.id = ?1 AND b.id = ?2";
        self.0.prepare_cached(sql)?.execute(params![a, b, matcher, encoded(relation)?]).map(drop)
    }

    pub fn result<T: DeserializeOwned>(&self, row: &ResultRow) -> Result<Option<T>> {
        let sql = "SELECT value FROM results WHERE path = ? AND part = ? AND kind = ? AND state = ?";
        let key = params![row.path, row.part.as_str(), row.kind, row.state];
        Ok(self.0.prepare_cached(sql)?.query_row(key, |stored| Ok(decoded(stored, 0))).optional()?.flatten())
    }

    pub fn set_result(&self, row: &ResultRow, value: &impl Serialize) -> Result<()> {
        let values = params![row.path, row.part.as_str(), row.kind, row.state, encoded(value)?];
        self.0.prepare_cached("REPLACE INTO results VALUES (?, ?, ?, ?, ?)")?.execute(values).map(drop)
    }

    /// Stores one result in place of all that the file and its parts have of that kind. Call it within a change.
    pub fn replace_results(&self, row: &ResultRow, value: &impl Serialize) -> Result<()> {
        self.0
            .prepare_cached("DELETE FROM results WHERE path = ? AND kind = ?")?
            .execute(params![row.path, row.kind])?;
        self.set_result(row, value)
    }

    /// Says how far this `matcher` has got with the folder.
    pub fn grouping<T: DeserializeOwned>(&self, folder: &[u8], matcher: &str) -> Result<Option<T>> {
        let sql = "SELECT value FROM groupings WHERE folder = ? AND matcher = ?";
        Ok(self.0.query_row(sql, params![folder, matcher], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn set_grouping(&self, folder: &[u8], matcher: &str, value: &impl Serialize) -> Result<()> {
        self.0.execute("REPLACE INTO groupings VALUES (?, ?, ?)", params![folder, matcher, encoded(value)?]).map(drop)
    }
}
