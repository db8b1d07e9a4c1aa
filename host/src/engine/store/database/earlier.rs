//! Reads an index of version 1.

use super::{Database, Slot, file_of, format_of, path_of, remove};
use crate::engine::base::PartId;
use crate::engine::file::{Keys, Traits};
use crate::engine::store::reading::stamp_to_read_again;
use crate::engine::store::upkeep::Root;
use crate::engine::store::{Image, ImageId};
use rusqlite::{Connection, Result, Row};
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
/// Version 1 kept only a file's first frame, so these are read again at their next scan.
const MAY_HAVE_FRAMES: [&str; 6] = ["gif", "apng", "webp", "tif", "tiff", "mpo"];

pub struct Earlier {
    folder: PathBuf,
    connection: Connection,
}

pub struct EarlierImage {
    /// It has its id of the earlier index.
    pub image: Image,
    pub sha256: String,
    pub print: Vec<u8>,
    pub keys: Keys,
}

fn keys(row: &Row, column: usize) -> Result<Vec<u64>> {
    Ok(row.get_ref(column)?.as_bytes()?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}

fn may_have_frames(path: &[u8]) -> bool {
    let extension = path_of(path).and_then(Path::extension);
    extension.is_some_and(|extension| MAY_HAVE_FRAMES.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

impl EarlierImage {
    fn of(row: &Row) -> Result<Self> {
        let (picture_pixels, jpeg_quality) = (row.get::<_, i64>(8)? as u64, row.get(9)?);
        let traits = Traits { picture_pixels, jpeg_quality, has_camera: false, taken: None, is_edited: false };
        let length = row.get::<_, Option<i64>>(7)?.unwrap_or(0) as u64;
        let image =
            Image { id: row.get(0)?, width: row.get(1)?, height: row.get(2)?, length, traits, is_outdated: true };
        let keys = Keys { features: keys(row, 5)?, picture: keys(row, 6)? };
        Ok(Self { image, sha256: row.get(3)?, print: row.get(4)?, keys })
    }
}

impl Earlier {
    pub fn is_in(folder: &Path) -> bool {
        file_of(folder, FORMAT, "").exists()
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.into(), connection: Connection::open(file_of(folder, FORMAT, ""))? })
    }

    /// It is false for a file that was made and never set up.
    pub fn has_tables(&self) -> Result<bool> {
        Ok(format_of(&self.connection)? == FORMAT)
    }

    pub fn last_id(&self) -> Result<ImageId> {
        self.connection.query_row("SELECT coalesce(max(id), 0) FROM images", [], |row| row.get(0))
    }

    /// Gives the images with an id from the first to the second.
    pub fn images(&self, ids: [ImageId; 2]) -> Result<Vec<EarlierImage>> {
        // A stamp starts with the file's length.
        let sql = "SELECT id, width, height, sha256, data, features, picture,
            (SELECT CAST(stamp AS INTEGER) FROM files WHERE image = id), picture_pixels, jpeg_quality
            FROM images JOIN prints ON prints.image = id JOIN keys ON keys.image = id WHERE id BETWEEN ? AND ?";
        self.connection.prepare(sql)?.query_map(ids, EarlierImage::of)?.collect()
    }

    /// Call it within a change of `now`, which has the images already and keeps what it knows. What version 1 could not
    /// read is left out, as more can be read now.
    pub fn copy_files(&self, now: &Database) -> Result<()> {
        let mut query = self.connection.prepare("SELECT path, stamp, sha256 FROM files JOIN images ON image = id")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let (path, stamp, sha256): (Vec<u8>, String, String) = row.try_into()?;
            if let Some(image) = now.image_with(&sha256)?
                && !now.knows_file(&path)?
            {
                let stamp = &if may_have_frames(&path) { stamp_to_read_again(&stamp) } else { stamp };
                now.add_picture(&Slot { path: &path, part: &PartId::WHOLE, kind: None, stamp }, image.id)?;
            }
        }
        Ok(())
    }

    /// Version 1 kept no list of the scanned folders, so the outermost ones that hold files stand in.
    pub fn roots(&self) -> Result<Vec<Root>> {
        let (mut query, mut folders) = (self.connection.prepare("SELECT path FROM files")?, Vec::<PathBuf>::new());
        for path in query.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
            if let Some(folder) = path_of(&path?).and_then(Path::parent)
                && folders.last().is_none_or(|last| last != folder)
            {
                folders.push(folder.into());
            }
        }
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(folders.iter().filter_map(|folder| Root::at(folder)).collect())
    }

    /// Nothing would ever clear its names and thumbnails again.
    pub fn remove(self) {
        drop(self.connection);
        let _ = remove(&self.folder, FORMAT);
    }
}
