//! What has been worked out from the files, and need not be again.

use super::{Database, ImageId, decoded, encoded};
use crate::engine::compare::Relation;
use rusqlite::{OptionalExtension, Result, params};
use serde::{Serialize, de::DeserializeOwned};

impl Database {
    /// None if another `matcher` gave it.
    pub fn verdict(&self, matcher: &str, (a, b): (ImageId, ImageId)) -> Result<Option<Relation>> {
        let mut query = self.0.prepare_cached("SELECT relation FROM verdicts WHERE a = ? AND b = ? AND matcher = ?")?;
        Ok(query.query_row(params![a, b, matcher], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn add_verdict(&self, matcher: &str, (a, b): (ImageId, ImageId), relation: &Relation) -> Result<()> {
        let sql =
            "REPLACE INTO verdicts SELECT a.id, b.id, ?3, ?4 FROM images a, images b WHERE a.id = ?1 AND b.id = ?2";
        self.0.prepare_cached(sql)?.execute(params![a, b, matcher, encoded(relation)?]).map(drop)
    }

    /// `place` is a path, a part and a kind.
    pub fn result<T: DeserializeOwned>(&self, place: (&[u8], &str, &str), state: &str) -> Result<Option<T>> {
        let sql = "SELECT value FROM results WHERE path = ? AND part = ? AND kind = ? AND state = ?";
        let (mut query, key) = (self.0.prepare_cached(sql)?, params![place.0, place.1, place.2, state]);
        Ok(query.query_row(key, |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn set_result(&self, place: (&[u8], &str, &str), state: &str, value: &impl Serialize) -> Result<()> {
        let row = params![place.0, place.1, place.2, state, encoded(value)?];
        self.0.prepare_cached("REPLACE INTO results VALUES (?, ?, ?, ?, ?)")?.execute(row).map(drop)
    }

    /// How far this `matcher` has got with the folder.
    pub fn grouping<T: DeserializeOwned>(&self, folder: &[u8], matcher: &str) -> Result<Option<T>> {
        let sql = "SELECT value FROM groupings WHERE folder = ? AND matcher = ?";
        Ok(self.0.query_row(sql, params![folder, matcher], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn set_grouping(&self, folder: &[u8], matcher: &str, value: &impl Serialize) -> Result<()> {
        self.0.execute("REPLACE INTO groupings VALUES (?, ?, ?)", params![folder, matcher, encoded(value)?]).map(drop)
    }
}
