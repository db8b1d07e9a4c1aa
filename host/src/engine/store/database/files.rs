//! The files and folders that the index knows. A folder is given as its path with a separator at the end.

use super::images::COLUMNS;
use super::{Database, decoded, encoded};
use crate::engine::base::PartId;
use crate::engine::contents::{PartKind, Remark, RemarkKind};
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
    pub remarks: Vec<Remark>,
}

impl StoredContents {
    /// Says whether all that is stored is that the file has yet to be read.
    pub fn is_only_pending(&self) -> bool {
        self.pictures.is_empty() && matches!(&self.remarks[..], [only] if only.kind == RemarkKind::Pending)
    }
}

/// One place where an image was seen.
pub struct StoredFile {
    pub path: Vec<u8>,
    pub part: PartId,
    pub kind: PartKind,
    /// This is the whole file's. It is empty if that was not read to its end.
    pub stamp: String,
}

/// This says where a picture's row goes. A file whose own picture has no stamp yet stays pending.
pub struct Slot<'a> {
    pub path: &'a [u8],
    pub part: &'a PartId,
    /// A file that is no picture has none.
    pub kind: Option<PartKind>,
    pub stamp: &'a str,
}

const PENDING: &str = "No scan has read it to its end.";

/// A part may have several remarks besides its picture, so their rows have this and a number after its id.
const REMARK_MARK: char = '#';

/// Reads the columns `part`, `kind` and `problem`. A row without a kind of remark is a gap.
fn remark_at(row: &Row, [part, kind, problem]: [usize; 3]) -> Result<Option<Remark>> {
    let id = row.get_ref(part)?.as_str()?.split(REMARK_MARK).next().unwrap_or_default();
    let kind = decoded::<(Option<PartKind>, RemarkKind)>(row, kind).map_or(RemarkKind::Gap, |(_, kind)| kind);
    Ok(row.get::<_, Option<String>>(problem)?.map(|text| Remark::new(&PartId::new(id), kind, text)))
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

pub fn folder_of(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| is_separator(byte.into())).map_or(0, |at| at + 1)]
}

fn folder_length(path: &[u8]) -> i64 {
    folder_of(path).len() as i64
}

impl Database {
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut query = self.0.prepare("SELECT folder, url, device FROM roots ORDER BY folder")?;
        query.query_map([], |row| Ok(Root { key: row.get(0)?, url: row.get(1)?, device: row.get(2)? }))?.collect()
    }

    pub fn add_root(&self, root: &Root) -> Result<()> {
        self.0.execute("REPLACE INTO roots VALUES (?, ?, ?)", params![root.key, root.url, root.device]).map(drop)
    }

    /// Gives every folder whose name the index holds, but for those that are only above another.
    pub fn folders(&self) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT folder FROM tallies UNION SELECT folder FROM roots UNION SELECT folder FROM groupings";
        self.0.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
    }

    /// Notes the folder of this file, so that it is found when it has been deleted. A folder without pictures has a tally of zero.
    pub fn note_folder_of(&self, path: &[u8]) -> Result<()> {
        self.0.prepare_cached("INSERT OR IGNORE INTO tallies VALUES (?, 0)")?.execute([folder_of(path)]).map(drop)
    }

    /// Call it once the folder's files are cleared.
    pub fn erase_folder(&self, folder: &[u8]) -> Result<()> {
        for table in ["groupings", "roots", "tallies"] {
            self.0.prepare_cached(&format!("DELETE FROM {table} WHERE folder = ?"))?.execute([folder])?;
        }
        Ok(())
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
            }
            stored.remarks.extend(remark_at(row, [7, 8, 10])?);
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

    /// Gives each remark with the path of its file.
    pub fn remarks_below(&self, folder: &[u8]) -> Result<Vec<(Vec<u8>, Remark)>> {
        let sql = "SELECT path, part, kind, problem FROM files INDEXED BY files_with_problems
            WHERE path > ? AND path < ? AND problem IS NOT NULL";
        let remark = |row: &Row| Ok(Some(row.get(0)?).zip(remark_at(row, [1, 2, 3])?));
        self.0.prepare(sql)?.query_map([folder, &end_of(folder)], remark)?.filter_map(Result::transpose).collect()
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

    /// Gives only the paths of those files. They lie in the index on images, so this reads a third as many pages.
    pub fn paths_with(&self, image: ImageId, folder: &[u8]) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT path FROM files INDEXED BY files_by_image WHERE image = ? AND path > ? AND path < ?";
        self.0.prepare_cached(sql)?.query_map(params![image, folder, end_of(folder)], |row| row.get(0))?.collect()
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

    pub fn knows_any_below(&self, folder: &[u8]) -> Result<bool> {
        self.0.prepare_cached("SELECT 1 FROM files WHERE path > ? AND path < ?")?.exists([folder, &end_of(folder)])
    }

    pub fn knows_file(&self, path: &[u8]) -> Result<bool> {
        self.0.prepare_cached("SELECT 1 FROM files WHERE path = ?")?.exists([path])
    }

    pub fn add_picture(&self, slot: &Slot, image: ImageId) -> Result<()> {
        let (part, kind) = (slot.part.as_str(), encoded(&(slot.kind, RemarkKind::Pending))?);
        let problem = (slot.part.is_whole() && slot.stamp.is_empty()).then_some(PENDING);
        let row = params![slot.path, part, folder_length(slot.path), kind, slot.stamp, image, problem];
        self.0.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row).map(drop)
    }

    fn add_remark(&self, path: &[u8], part: &str, kind: RemarkKind, text: &str) -> Result<()> {
        let row = params![path, part, folder_length(path), encoded(&(None::<PartKind>, kind))?, text];
        self.0.prepare_cached("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, '', NULL, ?)")?.execute(row).map(drop)
    }

    /// Notes that something is there which has not been read, unless the index knows the path already.
    pub fn note_unread(&self, path: &[u8], reason: Option<&str>) -> Result<()> {
        self.add_remark(path, "", RemarkKind::Pending, reason.unwrap_or(PENDING))?;
        self.note_folder_of(path)
    }

    /// Says that all of a file's pictures are stored, and adds what else there is to say. Call it within a change.
    pub fn seal(&self, path: &[u8], stamp: &str, remarks: &[Remark]) -> Result<()> {
        for (number, remark) in remarks.iter().enumerate() {
            self.add_remark(path, &format!("{}{REMARK_MARK}{number:05}", remark.part), remark.kind, &remark.text)?;
        }
        let sql = "INSERT INTO files (path, part, folder_length, stamp) VALUES (?1, '', ?2, ?3)
            ON CONFLICT DO UPDATE SET stamp = ?3, problem = NULL";
        self.0.prepare_cached(sql)?.execute(params![path, folder_length(path), stamp]).map(drop)
    }

    /// Its images stay for now, as it may only have changed and still hold them.
    pub fn clear(&self, path: &[u8]) -> Result<()> {
        self.0.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path])?;
        self.0.prepare_cached("DELETE FROM results WHERE path = ?")?.execute([path]).map(drop)
    }
}
