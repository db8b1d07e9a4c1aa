//! What a job does when the stored index fails it.

use super::Catalogue;
use super::database::Database;
use crate::{Engine, Error, Result};
use rusqlite::ErrorCode;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Fault {
    is_damage: bool,
    cause: String,
}

pub fn failed(error: rusqlite::Error) -> Error {
    let is_damage = matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
    Error::internal(format_args!("the index failed: {error}"))
        .with(|details| details.index_fault = Some(Fault { is_damage, cause: error.to_string() }))
}

impl Engine {
    pub(crate) fn index_dir(&self) -> Option<PathBuf> {
        self.config.cache_dir.as_ref().map(|cache| cache.join("index"))
    }

    pub(super) fn open_index(&self) -> Result<Catalogue<'_>> {
        let folder = self.index_dir().filter(|_| self.index_failure.is_none());
        let opened = match &folder {
            Some(folder) => Database::open(folder),
            None if self.index_failure.is_some() => Database::in_memory(),
            None => Database::temporary(),
        };
        let catalogue = Catalogue::new(self, opened.map_err(failed)?);
        folder.iter().try_for_each(|folder| catalogue.upgrade(folder)).map(|()| catalogue)
    }

    /// Runs a job that scans folders. A damaged index is built anew, and one on a full or read-only disk is done without.
    pub(crate) fn with_index<T>(&self, job: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let fault = |outcome: &Result<T>| outcome.as_ref().err()?.details.index_fault.clone();
        let mut outcome = job(self);
        if let Some(folder) = self.index_dir().filter(|_| fault(&outcome).is_some_and(|own| own.is_damage)) {
            let _ = Database::remove(&folder);
            outcome = job(self);
        }
        match fault(&outcome) {
            Some(Fault { cause, .. }) => job(&Self { index_failure: Some(cause.into()), ..self.clone() }),
            None => outcome,
        }
    }
}
