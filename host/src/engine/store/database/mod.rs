//! Fingerprints and verdicts kept in SQLite, so that nothing is read or matched twice.
//!
//! One index serves all folders. A scan says which images are its own, and is told of no others.

mod earlier;
mod files;
mod images;
pub mod postings;
mod work;

pub use earlier::Earlier;
pub use files::{Entry, Slot, StoredContents, StoredFile, folder_of, path_of};
pub use images::{Image, ImageId, NewImage};
pub use work::ResultRow;

use crate::engine::base::{create_private_dir, lock_folder};
use rusqlite::{Connection, Result, Row, Transaction, TransactionBehavior, ffi};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Part of the file's name, so that an earlier release never opens a later index.
/// Raise it when the schema changes, and teach `earlier` to read the one before.
const FORMAT: u32 = 3;

pub struct Database(Connection);

fn file_of(folder: &Path, format: u32, suffix: &str) -> PathBuf {
    folder.join(format!("index-v{format}.sqlite{suffix}"))
}

fn remove(folder: &Path, format: u32) -> io::Result<()> {
    ["", "-wal", "-shm"].iter().try_for_each(|suffix| match std::fs::remove_file(file_of(folder, format, suffix)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    })
}

fn format_of(connection: &Connection) -> Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn encoded(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

/// None for what cannot be read, which is then worked out again.
fn decoded<T: DeserializeOwned>(row: &Row, column: usize) -> Option<T> {
    postcard::from_bytes(row.get_ref(column).ok()?.as_blob().ok()?).ok()
}

impl Database {
    /// `folder` is where the connection's file lies, if it has a lasting one.
    fn new(connection: Connection, folder: Option<&Path>) -> Result<Self> {
        const STATEMENTS: usize = 48;
        connection.busy_timeout(std::time::Duration::from_secs(60))?;
        connection.set_prepared_statement_cache_capacity(STATEMENTS);
        // Without recursive triggers, a row that REPLACE deletes would fire none.
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = ON; PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 16000;",
        )?;
        if format_of(&connection)? != FORMAT {
            // Changing the journal mode does not wait for another process that is doing the same.
            let (_lock, schema) = (folder.map(lock_folder), include_str!("schema.sql"));
            // A fingerprint or a node leaves about half of its last page empty, which at the usual 4,096 is a tenth of all.
            connection.execute_batch(&format!(
                "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
            ))?;
        }
        Ok(Self(connection))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let _ = create_private_dir(folder);
        let connection = Connection::open(file_of(folder, FORMAT, ""))?;
        // Reading it would leave read-only files beside it, which stay in the way once it is writable again.
        if connection.is_readonly(rusqlite::MAIN_DB)? {
            let cause = Some("its file is read-only".into());
            return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_READONLY), cause));
        }
        Self::new(connection, Some(folder))
    }

    /// Opens its file once more, for another thread to read. Gives None if it has no lasting file, or has changes that
    /// the other would not see yet.
    pub fn reader(&self) -> Option<Self> {
        let path = self.0.path().filter(|path| !path.is_empty() && self.0.is_autocommit())?;
        let connection = Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
        (format_of(&connection) == Ok(FORMAT)).then_some(Self(connection))
    }

    /// It lasts for one call, and goes to a nameless file once it is large.
    pub fn temporary() -> Result<Self> {
        Self::new(Connection::open("")?, None)
    }

    pub fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        Self::new(connection, None)
    }

    /// Says whether there is an index that can be read.
    pub fn exists(folder: &Path) -> bool {
        Earlier::is_in(folder) || file_of(folder, FORMAT, "").exists()
    }

    /// Earlier versions too.
    pub fn remove(folder: &Path) -> io::Result<()> {
        (1..=FORMAT).try_for_each(|format| remove(folder, format))
    }

    /// All of `work` is stored, or none of it.
    pub fn change<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let change = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        let value = work(self)?;
        change.commit().map(|()| value)
    }

    /// `work` sees no change that another process makes meanwhile.
    pub fn snapshot<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _snapshot = self.0.unchecked_transaction()?;
        work(self)
    }

    /// Notes that the file has to be rewritten. Call it within the change that erases, so that no crash loses the debt.
    /// The table is only a mark.
    pub fn owe_rewrite(&self) -> Result<()> {
        self.0.execute_batch("CREATE TABLE IF NOT EXISTS rewrite_owed (nothing_here)")
    }

    pub fn owes_rewrite(&self) -> Result<bool> {
        self.0.table_exists(None, "rewrite_owed")
    }

    /// Says whether rewriting takes about a second at most.
    pub fn is_small(&self) -> Result<bool> {
        const MAX_BYTES: i64 = 128 << 20;
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(self.0.query_row(sql, [], |row| row.get::<_, i64>(0))? <= MAX_BYTES)
    }

    /// Erased rows are overwritten, but SQLite leaves a stray copy of about one in a thousand where it once moved it
    /// from. Only rewriting the file removes that. The log holds earlier pages, and is emptied too.
    pub fn rewrite(&self) -> Result<()> {
        self.0.execute_batch("VACUUM; DROP TABLE IF EXISTS rewrite_owed; PRAGMA wal_checkpoint(TRUNCATE);")
    }
}
