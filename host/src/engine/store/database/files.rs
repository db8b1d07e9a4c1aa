//! The files and folders that the index knows. A folder is given as its path with a separator at the end.

use super::images::COLUMNS;
use super::{Database, decoded, encoded};
use crate::engine::base::PartId;
use crate::engine::contents::{Gap, PartKind};
use crate::engine::store::upkeep::Root;
use crate::engine::store::{Image, ImageId};
use rusqlite::{Result, Row, params};
use std::collections::HashMap;
use std::path::{Path, is_separator};

/// One picture of a file.
pub struct Entry {
    pub part: PartId,
    pub kind: PartKind,
    pub image: Image,
}

/// This is what is stored of a file.
#[derive(Default)]
pub struct StoredContents {
    /// This is the file's from when it was read. It is empty until all of its parts are stored.
    pub stamp: String,
    pub pictures: Vec<Entry>,
    pub gaps: Vec<Gap>,
}

/// One place where an image was seen.
pub struct StoredFile {
    pub path: Vec<u8>,
    pub part: PartId,
    pub kind: PartKind,
    /// This is the whole file's. It is empty if that was not read to its end.
    pub stamp: String,
}

/// This says where a row goes.
pub struct Slot<'a> {
    pub path: &'a [u8],
    pub part: &'a PartId,
    /// A gap has none.
    pub kind: Option<PartKind>,
    pub stamp: &'a str,
}

fn part_at(row: &Row, column: usize) -> Result<PartId> {
    Ok(PartId::new(row.get_ref(column)?.as_str()?))
}

/// A file's own row may have no kind.
fn kind_at(row: &Row, column: usize) -> PartKind {
    decoded(row, column).flatten().unwrap_or(PartKind::Image)
}

/// Reads a stored path.
#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> Option<&Path> {
    Some(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)))
}

/// Reads a stored path. None for a name that is no Unicode, which only a walk can find.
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

    /// Gives what is stored of each file below the folder, by path.
    pub fn files_below(&self, folder: &[u8]) -> Result<HashMap<Vec<u8>, StoredContents>> {
        let sql = format!(
            "SELECT {COLUMNS}, path, part, kind, stamp, problem FROM files LEFT JOIN images ON image = id
            WHERE path > ? AND path < ?"
        );
        let (mut query, mut files) = (self.0.prepare(&sql)?, HashMap::<_, StoredContents>::new());
        let mut rows = query.query([folder, &end_of(folder)])?;
        while let Some(row) = rows.next()? {
            let (stored, part) = (files.entry(row.get(6)?).or_default(), part_at(row, 7)?);
            // The file's own row comes first.
            if part.is_whole() {
                stored.stamp = row.get(9)?;
            }
            if let Some(image) = Image::of(row)? {
                stored.pictures.push(Entry { part, kind: kind_at(row, 8), image });
            } else if row.get::<_, Option<ImageId>>(0)?.is_some() {
                // Its image is damaged, so the file has to be read again.
                stored.stamp.clear();
            } else if let Some(reason) = row.get(10)? {
                stored.gaps.push(Gap { part, reason });
            }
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
        let wanted = |row: &Row| is_wanted(row.get_ref(1)?.as_blob()?).then(|| row.get(0)).transpose();
        self.0.prepare(sql)?.query_map([folder, &end_of(folder)], wanted)?.filter_map(Result::transpose).collect()
    }

    pub fn picture_count_below(&self, folder: &[u8]) -> Result<usize> {
        let sql = "SELECT coalesce(sum(pictures), 0) FROM tallies WHERE folder >= ? AND folder < ?";
        self.0.query_row(sql, [folder, &end_of(folder)], |row| row.get::<_, i64>(0)).map(|count| count as usize)
    }

    /// Gives each gap with the path of its file.
    pub fn gaps_below(&self, folder: &[u8]) -> Result<Vec<(Vec<u8>, Gap)>> {
        let sql = "SELECT path, part, problem FROM files INDEXED BY files_with_problems
            WHERE path > ? AND path < ? AND problem IS NOT NULL";
        let gap = |row: &Row| Ok((row.get(0)?, Gap { part: part_at(row, 1)?, reason: row.get(2)? }));
        self.0.prepare(sql)?.query_map([folder, &end_of(folder)], gap)?.collect()
    }

    pub fn files_with(&self, image: ImageId, folder: &[u8]) -> Result<Vec<StoredFile>> {
        let sql = "SELECT path, part, kind, (SELECT stamp FROM files WHERE path = holder.path AND part = '')
            FROM files holder INDEXED BY files_by_image WHERE image = ? AND path > ? AND path < ?";
        let file = |row: &Row| {
            let stamp = row.get::<_, Option<String>>(3)?.unwrap_or_default();
            Ok(StoredFile { path: row.get(0)?, part: part_at(row, 1)?, kind: kind_at(row, 2), stamp })
        };
        self.0.prepare_cached(sql)?.query_map(params![image, folder, end_of(folder)], file)?.collect()
    }

    /// Gives the pictures of one file.
    pub fn pictures_at(&self, path: &[u8]) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {COLUMNS}, part, kind FROM files JOIN images ON image = id WHERE path = ?");
        let picture = |row: &Row| {
            let (part, kind) = (part_at(row, 6)?, kind_at(row, 7));
            Ok(Image::of(row)?.map(|image| Entry { part, kind, image }))
        };
        self.0.prepare_cached(&sql)?.query_map([path], picture)?.filter_map(Result::transpose).collect()
    }

    pub fn knows_file(&self, path: &[u8]) -> Result<bool> {
        self.0.prepare_cached("SELECT 1 FROM files WHERE path = ?")?.exists([path])
    }

    pub fn fill(&self, slot: &Slot, image: Option<ImageId>, problem: Option<&str>) -> Result<()> {
        let (part, kind) = (slot.part.as_str(), slot.kind);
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
