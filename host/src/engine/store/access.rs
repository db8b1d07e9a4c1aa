//! Opens the stored index for a job, and deals with one that fails it.

use super::database::Database;
use crate::engine::base::{Error, IndexFault, Result};
use crate::engine::sandbox::Engine;
use crate::engine::store::Index;
use rusqlite::ErrorCode;
use std::path::PathBuf;

pub fn failed(error: rusqlite::Error) -> Error {
    let is_damage = matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
    Error::internal(format_args!("the index failed: {error}"))
        .with(|details| details.index_fault = Some(IndexFault { is_damage, cause: error.to_string() }))
}

/// One job's way to the index.
pub struct IndexAccess<'a> {
    pub(super) engine: &'a Engine,
    /// This says why the job does without the stored index, if it does.
    pub(super) failure: Option<String>,
}

impl<'a> IndexAccess<'a> {
    pub(super) fn new(engine: &'a Engine) -> Self {
        Self { engine, failure: None }
    }

    pub(super) fn open(&self) -> Result<Index<'a>> {
        let folder = self.engine.index_dir().filter(|_| self.failure.is_none());
        let opened = match &folder {
            Some(folder) => Database::open(folder),
            None if self.failure.is_some() => Database::in_memory(),
            None => Database::temporary(),
        };
        let index = Index::new(self.engine, opened.map_err(failed)?);
        if let Some(folder) = &folder {
            index.upgrade(folder)?;
        }
        Ok(index)
    }
}

impl Engine {
    pub(crate) fn index_dir(&self) -> Option<PathBuf> {
        self.config.cache_dir.as_ref().map(|cache| cache.join("index"))
    }

    /// Runs a job that scans folders. A damaged index is built anew, and one on a full or read-only disk is done without.
    pub(crate) fn with_index<T>(&self, job: impl Fn(&IndexAccess) -> Result<T>) -> Result<T> {
        let fault = |outcome: &Result<T>| outcome.as_ref().err()?.details.index_fault.clone();
        let mut outcome = job(&IndexAccess::new(self));
        if let Some(folder) = self.index_dir()
            && fault(&outcome).is_some_and(|fault| fault.is_damage)
        {
            let _ = Database::remove(&folder);
            outcome = job(&IndexAccess::new(self));
        }
        match fault(&outcome) {
            Some(fault) => job(&IndexAccess { engine: self, failure: Some(fault.cause) }),
            None => outcome,
        }
    }
}
