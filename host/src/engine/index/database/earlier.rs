//! Reads an index of version 1 or 2.

use super::{Database, FORMAT, Image, ImageId, Slot, decoded, file_of, format_of, path_of, remove};
use crate::engine::fingerprint::{Keys, Traits};
use crate::engine::index::upkeep::Root;
use rusqlite::{Connection, Result, Row};
use std::path::{Path, PathBuf};

/// Version 1 kept only a file's first frame, so these are read again at their next scan.
const MAY_HAVE_FRAMES: [&str; 6] = ["gif", "apng", "webp", "tif", "tiff", "mpo"];

pub struct Earlier {
    folder: PathBuf,
    format: u32,
    connection: Connection,
}

pub struct EarlierImage {
    /// With its id there.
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
    extension.is_some_and(|own| MAY_HAVE_FRAMES.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

impl Earlier {
    /// The latest first.
    pub fn formats_in(folder: &Path) -> impl Iterator<Item = u32> {
        (1..FORMAT).rev().filter(|&format| file_of(folder, format, "").exists())
    }

    pub fn open(folder: &Path, format: u32) -> Result<Self> {
        Ok(Self { folder: folder.into(), format, connection: Connection::open(file_of(folder, format, ""))? })
    }

    /// False for a file that was made and never set up.
    pub fn has_tables(&self) -> Result<bool> {
        Ok(format_of(&self.connection)? == self.format)
    }

    pub fn last_id(&self) -> Result<ImageId> {
        self.connection.query_row("SELECT coalesce(max(id), 0) FROM images", [], |row| row.get(0))
    }

    fn image(&self, row: &Row) -> Result<Option<EarlierImage>> {
        let is_outdated = self.format == 1;
        let traits = match is_outdated {
            true => {
                let (picture_pixels, jpeg_quality) = (row.get::<_, i64>(8)? as u64, row.get(9)?);
                Some(Traits { picture_pixels, jpeg_quality, has_camera: false, taken: None, is_edited: false })
            }
            false => decoded(row, 8),
        };
        let Some(traits) = traits else { return Ok(None) };
        let length = row.get::<_, Option<i64>>(7)?.unwrap_or(0) as u64;
        let image = Image { id: row.get(0)?, width: row.get(1)?, height: row.get(2)?, length, traits, is_outdated };
        let keys = Keys { features: keys(row, 5)?, picture: keys(row, 6)? };
        Ok(Some(EarlierImage { image, sha256: row.get(3)?, print: row.get(4)?, keys }))
    }

    /// Those with an id from the first to the second.
    pub fn images(&self, ids: [ImageId; 2]) -> Result<Vec<EarlierImage>> {
        let more = match self.format {
            // A stamp starts with the file's length.
            1 => "(SELECT CAST(stamp AS INTEGER) FROM files WHERE image = id), picture_pixels, jpeg_quality",
            _ => "length, traits",
        };
        let mut query = self.connection.prepare(&format!(
            "SELECT id, width, height, sha256, data, features, picture, {more} FROM images
            JOIN prints ON prints.image = id JOIN keys ON keys.image = id WHERE id BETWEEN ? AND ?"
        ))?;
        query.query_map(ids, |row| self.image(row))?.filter_map(Result::transpose).collect()
    }

    /// Within a change of `now`, which has the images already and keeps what it knows. What version 1 could not
    /// read is left out, as more can be read now.
    pub fn copy_files(&self, now: &Database) -> Result<()> {
        let mut query = self.connection.prepare(match self.format {
            1 => "SELECT path, '', NULL, stamp, sha256, NULL FROM files JOIN images ON image = id",
            _ => "SELECT path, part, kind, stamp, sha256, problem FROM files LEFT JOIN images ON image = id",
        })?;
        let (mut rows, mut lost) = (query.query([])?, Vec::new());
        while let Some(row) = rows.next()? {
            let (path, part, stamp): (Vec<u8>, String, String) = (row.get(0)?, row.get(1)?, row.get(3)?);
            let image = row.get::<_, Option<String>>(4)?.map(|sha256| now.image_with(&sha256)).transpose()?;
            if matches!(image, Some(None)) {
                lost.push(path);
            } else if !now.knows_file(&path, &part)? {
                let stamp = if self.format == 1 && may_have_frames(&path) { "" } else { &stamp };
                let slot = Slot { path: &path, part: Some((&part, decoded(row, 2).flatten())), stamp };
                now.fill(&slot, image.flatten().map(|own| own.id), row.get::<_, Option<String>>(5)?.as_deref())?;
            }
        }
        lost.iter().try_for_each(|path| now.seal(path, ""))
    }

    /// Version 1 kept no list of them, so the outermost folders that hold files stand in.
    pub fn roots(&self) -> Result<Vec<Root>> {
        if self.format > 1 {
            return Database(Connection::open(file_of(&self.folder, self.format, ""))?).roots();
        }
        let (mut query, mut folders) = (self.connection.prepare("SELECT path FROM files")?, Vec::<PathBuf>::new());
        for path in query.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
            let path = path?;
            let folder = path_of(&path).and_then(Path::parent);
            folders.extend(folder.filter(|own| folders.last().is_none_or(|last| last != own)).map(PathBuf::from));
        }
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(folders.iter().filter_map(|folder| Root::at(folder)).collect())
    }

    /// Nothing would ever clear its names and thumbnails again.
    pub fn remove(self) {
        drop(self.connection);
        let _ = remove(&self.folder, self.format);
    }
}
