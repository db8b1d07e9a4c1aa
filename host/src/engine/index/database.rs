//! Fingerprints and verdicts kept in SQLite, so that nothing is read or matched twice.
//!
//! It only answers about files that a scan has just listed, so it cannot reveal others.

use super::upkeep::Root;
use crate::engine::compare::Relation;
use crate::engine::fingerprint::{History, Traits};
use crate::{Fingerprint, Input, PartKind};
use rusqlite::{Connection, OptionalExtension, Result, Row, Transaction, TransactionBehavior, ffi, params};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Part of the file's name, so that an earlier release never opens a later index.
/// Raise it when the schema or the fingerprint changes. An earlier index is then removed, and built anew.
const FORMAT: u32 = 2;

/// Erased rows are overwritten, but SQLite leaves a stray copy of about one in a thousand where it once moved it from.
/// Only rewriting the file removes that, which takes about a second at this size.
const REWRITE_UP_TO_BYTES: i64 = 128 << 20;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS images (id INTEGER PRIMARY KEY AUTOINCREMENT, sha256 TEXT NOT NULL UNIQUE,
        width INTEGER NOT NULL, height INTEGER NOT NULL, length INTEGER NOT NULL, traits BLOB NOT NULL, history BLOB);
    CREATE TABLE IF NOT EXISTS keys (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, features BLOB NOT NULL, picture BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS prints (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS files (path BLOB, part TEXT, kind BLOB, stamp TEXT NOT NULL, image INTEGER REFERENCES images,
        problem TEXT, PRIMARY KEY (path, part)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS files_by_image ON files (image);
    CREATE TABLE IF NOT EXISTS verdicts (a INTEGER REFERENCES images ON DELETE CASCADE, b INTEGER REFERENCES images ON DELETE CASCADE,
        matcher TEXT NOT NULL, relation BLOB NOT NULL, PRIMARY KEY (a, b)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS verdicts_by_b ON verdicts (b);
    CREATE TABLE IF NOT EXISTS groupings (folder BLOB PRIMARY KEY, state TEXT NOT NULL, links BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS results (path BLOB, part TEXT, kind TEXT, state TEXT NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (path, part, kind));
    CREATE TABLE IF NOT EXISTS roots (folder BLOB PRIMARY KEY, url TEXT NOT NULL, device INTEGER NOT NULL);
";

pub type ImageId = i64;

#[derive(Clone)]
pub struct Image {
    pub id: ImageId,
    pub width: u32,
    pub height: u32,
    /// Of its own bytes.
    pub length: u64,
    pub traits: Traits,
}

impl Image {
    pub fn is_photograph(&self) -> bool {
        self.traits.picture_pixels > u64::from(self.width) * u64::from(self.height) / 8
    }
}

/// A file or a part of it, with its image or why it has none.
pub struct Entry {
    /// An unreadable part has no kind.
    pub part: Option<(String, Option<PartKind>)>,
    pub found: std::result::Result<Image, String>,
}

/// What is stored of a file.
#[derive(Default)]
pub struct Known {
    /// From when it was read. A file with parts gets it once all of them are stored.
    pub stamp: Option<String>,
    pub entries: Vec<Entry>,
}

/// Where a row goes.
pub struct Slot<'a> {
    pub path: &'a [u8],
    pub part: Option<(&'a str, Option<PartKind>)>,
    pub stamp: &'a str,
}

pub struct Database(Connection);

fn to_bytes(keys: &[u64]) -> Vec<u8> {
    keys.iter().flat_map(|key| key.to_le_bytes()).collect()
}

fn to_keys(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

/// Sorts after every path below the folder.
fn end_of(folder: &[u8]) -> Vec<u8> {
    [folder, &[0xff; 4]].concat()
}

fn file_of(folder: &Path, format: u32, suffix: &str) -> PathBuf {
    folder.join(format!("index-v{format}.sqlite{suffix}"))
}

fn remove(folder: &Path, format: u32) -> io::Result<()> {
    ["", "-wal", "-shm"].iter().try_for_each(|suffix| match std::fs::remove_file(file_of(folder, format, suffix)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    })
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
        connection.busy_timeout(std::time::Duration::from_secs(60))?;
        connection
            .execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")?;
        if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? != FORMAT {
            // Changing the journal mode does not wait for another process that is doing the same.
            let _lock = folder.and_then(|folder| std::fs::File::open(folder).ok()).inspect(|own| _ = own.lock());
            connection.execute_batch(&format!(
                "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;"
            ))?;
            // Nothing would ever clear its names and thumbnails again.
            folder.iter().for_each(|folder| (1..FORMAT).for_each(|earlier| _ = remove(folder, earlier)));
        }
        Ok(Self(connection))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let _ = crate::engine::sandbox::create_private_dir(folder);
        let connection = Connection::open(file_of(folder, FORMAT, ""))?;
        // Reading it would leave read-only files beside it, which stay in the way once it is writable again.
        if connection.is_readonly(rusqlite::MAIN_DB)? {
            let cause = Some("its file is read-only".into());
            return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_READONLY), cause));
        }
        Self::new(connection, Some(folder))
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

    pub fn exists(folder: &Path) -> bool {
        file_of(folder, FORMAT, "").exists()
    }

    /// Earlier versions too.
    pub fn remove(folder: &Path) -> io::Result<()> {
        (1..=FORMAT).try_for_each(|format| remove(folder, format))
    }

    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut query = self.0.prepare("SELECT folder, url, device FROM roots ORDER BY folder")?;
        query.query_map([], |row| Ok(Root { key: row.get(0)?, url: row.get(1)?, device: row.get(2)? }))?.collect()
    }

    pub fn add_root(&self, root: &Root) -> Result<()> {
        self.0.execute("REPLACE INTO roots VALUES (?, ?, ?)", params![root.key, root.url, root.device]).map(drop)
    }

    pub fn picture_count(&self) -> Result<u64> {
        self.0.query_row("SELECT count(*) FROM images", [], |row| row.get::<_, i64>(0)).map(i64::unsigned_abs)
    }

    /// By path. `folder` ends with a separator.
    pub fn files_below(&self, folder: &[u8]) -> Result<HashMap<Vec<u8>, Known>> {
        let sql = "SELECT path, part, kind, stamp, problem, id, width, height, length, traits
            FROM files LEFT JOIN images ON image = id WHERE path > ? AND path < ?";
        let (mut query, mut files) = (self.0.prepare(sql)?, HashMap::<_, Known>::new());
        let mut rows = query.query([folder, &end_of(folder)])?;
        while let Some(row) = rows.next()? {
            let (known, id) = (files.entry(row.get(0)?).or_default(), row.get::<_, String>(1)?);
            let found = match (row.get(5)?, decoded(row, 9)) {
                (Some(id), Some(traits)) => Some(Ok(Image {
                    id,
                    width: row.get(6)?,
                    height: row.get(7)?,
                    length: row.get::<_, i64>(8)? as u64,
                    traits,
                })),
                (Some(_), None) => {
                    known.stamp = None;
                    continue;
                }
                (None, _) => row.get::<_, Option<String>>(4)?.map(Err),
            };
            // The file's own row comes first.
            if id.is_empty() {
                known.stamp = row.get(3)?;
            }
            let part = (!id.is_empty()).then(|| (id, decoded(row, 2).flatten()));
            known.entries.extend(found.map(|found| Entry { part, found }));
        }
        Ok(files)
    }

    fn fill(connection: &Connection, slot: &Slot, image: Option<ImageId>, problem: Option<&str>) -> Result<()> {
        let (part, kind) = slot.part.unwrap_or_default();
        let row = params![slot.path, part, encoded(&kind)?, slot.stamp, image, problem];
        connection.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)")?.execute(row).map(drop)
    }

    pub fn add_image(&mut self, slot: &Slot, input: &Input, print: &Fingerprint) -> Result<Image> {
        let change = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (size, traits, sha256, length) = (print.size, print.traits.clone(), input.sha256(), input.length());
        change.prepare_cached("INSERT OR IGNORE INTO images VALUES (NULL, ?, ?, ?, ?, ?, NULL)")?.execute(params![
            sha256,
            size.width,
            size.height,
            length as i64,
            encoded(&traits)?
        ])?;
        let id =
            change.prepare_cached("SELECT id FROM images WHERE sha256 = ?")?.query_row([sha256], |row| row.get(0))?;
        change.prepare_cached("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)")?.execute(params![
            id,
            to_bytes(&print.feature_keys),
            to_bytes(&print.picture_keys)
        ])?;
        change.prepare_cached("INSERT OR IGNORE INTO prints VALUES (?, ?)")?.execute(params![id, print.data])?;
        Self::fill(&change, slot, Some(id), None)?;
        change.commit()?;
        Ok(Image { id, width: size.width, height: size.height, length, traits })
    }

    pub fn add_problem(&self, slot: &Slot, problem: &str) -> Result<()> {
        Self::fill(&self.0, slot, None, Some(problem))
    }

    /// Says that all of a file's parts are stored.
    pub fn seal(&self, path: &[u8], stamp: &str) -> Result<()> {
        let sql = "INSERT INTO files (path, part, stamp) VALUES (?1, '', ?2) ON CONFLICT DO UPDATE SET stamp = ?2";
        self.0.prepare_cached(sql)?.execute(params![path, stamp]).map(drop)
    }

    /// Of a file that has changed. Its images stay until `erase`, as it may still hold them.
    pub fn clear(&self, path: &[u8]) -> Result<()> {
        self.0.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path])?;
        self.0.prepare_cached("DELETE FROM results WHERE path = ?")?.execute([path]).map(drop)
    }

    /// Erases these files and folders, and whatever no file refers to any more.
    pub fn erase(&mut self, paths: &[Vec<u8>], roots: &[Root]) -> Result<()> {
        let change = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        paths.iter().try_for_each(|path| self.clear(path))?;
        for root in roots {
            change.execute("DELETE FROM groupings WHERE folder = ?", [&root.key])?;
            change.execute("DELETE FROM roots WHERE folder = ?", [&root.key])?;
        }
        let images =
            change.execute("DELETE FROM images WHERE NOT EXISTS (SELECT 1 FROM files WHERE image = id)", [])?;
        change.commit()?;
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let bytes: i64 = self.0.query_row(sql, [], |row| row.get(0))?;
        if images + paths.len() + roots.len() > 0 && bytes <= REWRITE_UP_TO_BYTES {
            // It needs room for a copy, and the index is sound without it.
            let _ = self.0.execute_batch("VACUUM");
        }
        Ok(())
    }

    pub fn id_of(&self, sha256: &str) -> Result<Option<ImageId>> {
        self.0.query_row("SELECT id FROM images WHERE sha256 = ?", [sha256], |row| row.get(0)).optional()
    }

    pub fn sha256_of(&self, image: ImageId) -> Result<Option<String>> {
        self.0.query_row("SELECT sha256 FROM images WHERE id = ?", [image], |row| row.get(0)).optional()
    }

    /// Shows `visit` each image's place in `images`, its feature keys and its picture keys.
    pub fn keys(&self, images: &[ImageId], mut visit: impl FnMut(usize, &[u64], &[u64])) -> Result<()> {
        let snapshot = self.0.unchecked_transaction()?;
        let mut query = snapshot.prepare("SELECT features, picture FROM keys WHERE image = ?")?;
        for (place, id) in images.iter().enumerate() {
            let found = query
                .query_row([id], |row| Ok((to_keys(row.get_ref(0)?.as_bytes()?), to_keys(row.get_ref(1)?.as_bytes()?))))
                .optional()?;
            let (features, picture) = found.unwrap_or_default();
            visit(place, &features, &picture);
        }
        Ok(())
    }

    /// None if another process has just forgotten the image.
    pub fn print(&self, image: ImageId) -> Result<Option<Vec<u8>>> {
        self.0
            .prepare_cached("SELECT data FROM prints WHERE image = ?")?
            .query_row([image], |row| row.get(0))
            .optional()
    }

    pub fn history(&self, image: ImageId) -> Result<Option<History>> {
        let found = self.0.query_row("SELECT history FROM images WHERE id = ?", [image], |row| Ok(decoded(row, 0)));
        Ok(found.optional()?.flatten())
    }

    pub fn set_history(&self, image: ImageId, history: &History) -> Result<()> {
        self.0.execute("UPDATE images SET history = ? WHERE id = ?", params![encoded(history)?, image]).map(drop)
    }

    /// None if another `matcher` gave it.
    pub fn verdict(&self, matcher: &str, (a, b): (ImageId, ImageId)) -> Result<Option<Relation>> {
        let mut query = self.0.prepare_cached("SELECT relation FROM verdicts WHERE a = ? AND b = ? AND matcher = ?")?;
        Ok(query.query_row(params![a, b, matcher], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn add_verdicts<'a>(
        &mut self,
        matcher: &str,
        verdicts: impl Iterator<Item = ((ImageId, ImageId), &'a Relation)>,
    ) -> Result<()> {
        let change = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let sql =
            "REPLACE INTO verdicts SELECT a.id, b.id, ?3, ?4 FROM images a, images b WHERE a.id = ?1 AND b.id = ?2";
        for ((a, b), relation) in verdicts {
            change.prepare_cached(sql)?.execute(params![a, b, matcher, encoded(relation)?])?;
        }
        change.commit()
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

    /// `folder` ends with a separator.
    pub fn paths_below(&self, folder: &[u8]) -> Result<Vec<Vec<u8>>> {
        let below = "WHERE path > ?1 AND path < ?2";
        let mut query =
            self.0.prepare(&format!("SELECT path FROM files {below} UNION SELECT path FROM results {below}"))?;
        query.query_map([folder, &end_of(folder)], |row| row.get(0))?.collect()
    }

    /// The links that were found when the folder was last in this state.
    pub fn grouping(&self, folder: &[u8], state: &str) -> Result<Option<Vec<(ImageId, ImageId)>>> {
        let sql = "SELECT links FROM groupings WHERE folder = ? AND state = ?";
        Ok(self.0.query_row(sql, params![folder, state], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn set_grouping(&self, folder: &[u8], state: &str, links: &[(ImageId, ImageId)]) -> Result<()> {
        self.0.execute("REPLACE INTO groupings VALUES (?, ?, ?)", params![folder, state, encoded(&links)?]).map(drop)
    }
}
