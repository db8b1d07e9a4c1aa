//! The files and folders that the index knows. A folder is given as its path with a separator at the end.

use super::images::COLUMNS;
use super::{Database, Image, ImageId, decoded, encoded};
use crate::PartKind;
use crate::engine::index::upkeep::Root;
use rusqlite::{Result, params};
use std::collections::HashMap;
use std::path::{Path, is_separator};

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

/// One place where an image was seen.
pub struct StoredFile {
    pub path: Vec<u8>,
    pub part: Option<(String, PartKind)>,
    /// Of the whole file. It is empty if that was not read to its end.
    pub stamp: String,
}

/// One picture of a file.
pub struct StoredPicture {
    /// None for the file itself.
    pub part: Option<(String, PartKind)>,
    pub image: Image,
}

/// A part's id and kind, or none for the whole file.
pub type Which<'a> = Option<(&'a str, Option<PartKind>)>;

/// Where a row goes.
pub struct Slot<'a> {
    pub path: &'a [u8],
    pub part: Which<'a>,
    pub stamp: &'a str,
}

/// Of a stored path.
#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> Option<&Path> {
    Some(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)))
}

/// Of a stored path. None for a name that is no Unicode, which only a walk can find.
#[cfg(not(unix))]
pub fn path_of(bytes: &[u8]) -> Option<&Path> {
    str::from_utf8(bytes).ok().map(Path::new)
}

/// Sorts after every path below the folder.
fn end_of(folder: &[u8]) -> Vec<u8> {
    [folder, &[0xff; 4]].concat()
}

fn folder_length(path: &[u8]) -> i64 {
    path.iter().rposition(|&byte| is_separator(byte.into())).map_or(0, |at| at as i64 + 1)
}

impl Database {
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut query = self.0.prepare("SELECT folder, url, device FROM roots ORDER BY folder")?;
        query.query_map([], |row| Ok(Root { key: row.get(0)?, url: row.get(1)?, device: row.get(2)? }))?.collect()
    }

    pub fn add_root(&self, root: &Root) -> Result<()> {
        self.0.execute("REPLACE INTO roots VALUES (?, ?, ?)", params![root.key, root.url, root.device]).map(drop)
    }

    pub fn erase_root(&self, root: &Root) -> Result<()> {
        self.0.execute("DELETE FROM groupings WHERE folder = ?", [&root.key])?;
        self.0.execute("DELETE FROM roots WHERE folder = ?", [&root.key]).map(drop)
    }

    /// By path.
    pub fn files_below(&self, folder: &[u8]) -> Result<HashMap<Vec<u8>, Known>> {
        let sql = format!(
            "SELECT {COLUMNS}, path, part, kind, stamp, problem FROM files LEFT JOIN images ON image = id
            WHERE path > ? AND path < ?"
        );
        let (mut query, mut files) = (self.0.prepare(&sql)?, HashMap::<_, Known>::new());
        let mut rows = query.query([folder, &end_of(folder)])?;
        while let Some(row) = rows.next()? {
            let (known, id) = (files.entry(row.get(6)?).or_default(), row.get::<_, String>(7)?);
            let found = match (row.get::<_, Option<ImageId>>(0)?, Image::of(row)?) {
                (_, Some(image)) => Some(Ok(image)),
                (Some(_), None) => {
                    known.stamp = None;
                    continue;
                }
                (None, _) => row.get::<_, Option<String>>(10)?.map(Err),
            };
            // The file's own row comes first.
            if id.is_empty() {
                known.stamp = row.get(9)?;
            }
            let part = (!id.is_empty()).then(|| (id, decoded(row, 8).flatten()));
            known.entries.extend(found.map(|found| Entry { part, found }));
        }
        Ok(files)
    }

    pub fn paths_below(&self, folder: &[u8]) -> Result<Vec<Vec<u8>>> {
        let below = "WHERE path > ?1 AND path < ?2";
        let mut query =
            self.0.prepare(&format!("SELECT path FROM files {below} UNION SELECT path FROM results {below}"))?;
        query.query_map([folder, &end_of(folder)], |row| row.get(0))?.collect()
    }

    /// The image of every picture whose path is wanted, in the order of the paths.
    pub fn images_below(&self, folder: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<ImageId>> {
        let sql = "SELECT image, path FROM files WHERE path > ? AND path < ? AND +image IS NOT NULL ORDER BY path";
        let wanted = |row: &rusqlite::Row| is_wanted(row.get_ref(1)?.as_blob()?).then(|| row.get(0)).transpose();
        self.0.prepare(sql)?.query_map([folder, &end_of(folder)], wanted)?.filter_map(Result::transpose).collect()
    }

    pub fn picture_count_below(&self, folder: &[u8]) -> Result<usize> {
        let sql = "SELECT coalesce(sum(pictures), 0) FROM tallies WHERE folder >= ? AND folder < ?";
        self.0.query_row(sql, [folder, &end_of(folder)], |row| row.get::<_, i64>(0)).map(|count| count as usize)
    }

    /// Each with its path, its part or an empty one, and the reason.
    pub fn problems_below(&self, folder: &[u8]) -> Result<Vec<(Vec<u8>, String, String)>> {
        let sql = "SELECT path, part, problem FROM files INDEXED BY files_with_problems
            WHERE path > ? AND path < ? AND problem IS NOT NULL";
        self.0.prepare(sql)?.query_map([folder, &end_of(folder)], |row| row.try_into())?.collect()
    }

    pub fn files_with(&self, image: ImageId, folder: &[u8]) -> Result<Vec<StoredFile>> {
        let sql = "SELECT path, part, kind, (SELECT stamp FROM files WHERE path = own.path AND part = '')
            FROM files own INDEXED BY files_by_image WHERE image = ? AND path > ? AND path < ?";
        let file = |row: &rusqlite::Row| {
            let (path, id, stamp) = (row.get(0)?, row.get(1)?, row.get::<_, Option<String>>(3)?.unwrap_or_default());
            Ok(StoredFile { path, part: Some(id).zip(decoded(row, 2).flatten()), stamp })
        };
        self.0.prepare_cached(sql)?.query_map(params![image, folder, end_of(folder)], file)?.collect()
    }

    /// The pictures of one file.
    pub fn pictures_at(&self, path: &[u8]) -> Result<Vec<StoredPicture>> {
        let sql = format!("SELECT {COLUMNS}, part, kind FROM files JOIN images ON image = id WHERE path = ?");
        let picture = |row: &rusqlite::Row| {
            let part = Some(row.get(6)?).zip(decoded(row, 7).flatten());
            Ok(Image::of(row)?.map(|image| StoredPicture { part, image }))
        };
        self.0.prepare_cached(&sql)?.query_map([path], picture)?.filter_map(Result::transpose).collect()
    }

    pub fn knows_file(&self, path: &[u8], part: &str) -> Result<bool> {
        self.0.prepare_cached("SELECT 1 FROM files WHERE path = ? AND part = ?")?.exists(params![path, part])
    }

    pub fn fill(&self, slot: &Slot, image: Option<ImageId>, problem: Option<&str>) -> Result<()> {
        let (part, kind) = slot.part.unwrap_or_default();
        let row = params![slot.path, part, folder_length(slot.path), encoded(&kind)?, slot.stamp, image, problem];
        self.0.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row).map(drop)
    }

    /// Says that all of a file's parts are stored.
    pub fn seal(&self, path: &[u8], stamp: &str) -> Result<()> {
        let sql = "INSERT INTO files (path, part, folder_length, stamp) VALUES (?1, '', ?2, ?3)
            ON CONFLICT DO UPDATE SET stamp = ?3";
        self.0.prepare_cached(sql)?.execute(params![path, folder_length(path), stamp]).map(drop)
    }

    /// Its images stay for now, as it may only have changed and still hold them.
    pub fn clear(&self, path: &[u8]) -> Result<()> {
        self.0.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path])?;
        self.0.prepare_cached("DELETE FROM results WHERE path = ?")?.execute([path]).map(drop)
    }
}
