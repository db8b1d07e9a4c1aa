//! The distinct pictures, with their fingerprints and keys.

use super::postings::{self, Key, Posting};
use super::{Database, decoded, encoded};
use crate::engine::file::{History, Traits};
use rusqlite::{OptionalExtension, Result, Row, params};
use serde::{Deserialize, Serialize};

pub type ImageId = i64;

/// `Image::of` reads these columns, in this order.
pub const COLUMNS: &str = "id, width, height, length, traits, is_outdated";

#[derive(Clone, Deserialize, Serialize)]
pub struct Image {
    pub id: ImageId,
    pub width: u32,
    pub height: u32,
    /// This is the length of its own bytes.
    pub length: u64,
    pub traits: Traits,
    /// This says whether it comes from an index of version 1, which kept no writing and no camera data.
    pub is_outdated: bool,
}

impl Image {
    /// Gives None if the row has none, or a damaged one.
    pub(super) fn of(row: &Row) -> Result<Option<Self>> {
        let (Some(id), Some(traits)) = (row.get(0)?, decoded(row, 4)) else { return Ok(None) };
        let (width, height, length) = (row.get(1)?, row.get(2)?, row.get::<_, i64>(3)? as u64);
        Ok(Some(Self { id, width, height, length, traits, is_outdated: row.get(5)? }))
    }

    pub fn is_photograph(&self) -> bool {
        self.traits.picture_pixels > u64::from(self.width) * u64::from(self.height) / 8
    }
}

/// An image that has no id yet.
pub struct NewImage {
    pub image: Image,
    pub sha256: String,
    /// This is its packed fingerprint.
    pub print: Vec<u8>,
    /// It is found by these keys.
    pub keys: Vec<u64>,
}

fn postings_of(image: ImageId, keys: &[u64]) -> impl Iterator<Item = Posting> {
    keys.iter().map(move |&key| (Key::new(key), image))
}

impl Database {
    pub fn picture_count(&self) -> Result<u64> {
        self.0.query_row("SELECT count(*) FROM images", [], |row| row.get::<_, i64>(0)).map(i64::unsigned_abs)
    }

    pub fn image(&self, id: ImageId) -> Result<Option<Image>> {
        let mut query = self.0.prepare_cached(&format!("SELECT {COLUMNS} FROM images WHERE id = ?"))?;
        Ok(query.query_row([id], Image::of).optional()?.flatten())
    }

    pub fn image_with(&self, sha256: &str) -> Result<Option<Image>> {
        let mut query = self.0.prepare_cached(&format!("SELECT {COLUMNS} FROM images WHERE sha256 = unhex(?)"))?;
        Ok(query.query_row([sha256], Image::of).optional()?.flatten())
    }

    pub fn sha256_of(&self, image: ImageId) -> Result<Option<String>> {
        self.0.query_row("SELECT lower(hex(sha256)) FROM images WHERE id = ?", [image], |row| row.get(0)).optional()
    }

    /// Stores an image, within a change. An image that is there already stays, unless it is outdated: then it keeps
    /// only its id, and `outdated_keys` are those that it had.
    pub fn add_image(&self, new: &NewImage, outdated_keys: &[u64]) -> Result<Image> {
        match self.image_with(&new.sha256)? {
            Some(known) if !known.is_outdated || new.image.is_outdated => return Ok(known),
            Some(outdated) => {
                postings::remove(&self.0, postings_of(outdated.id, outdated_keys).collect())?;
                self.0.execute("DELETE FROM verdicts WHERE a = ?1 OR b = ?1", [outdated.id])?;
            }
            None => {}
        }
        let Image { width, height, length, ref traits, is_outdated, .. } = new.image;
        let sql = "INSERT INTO images VALUES (NULL, unhex(?1), ?2, ?3, ?4, ?5, ?6, NULL)
            ON CONFLICT DO UPDATE SET width = ?2, height = ?3, length = ?4, traits = ?5, is_outdated = ?6 RETURNING id";
        let row = params![new.sha256, width, height, length as i64, encoded(traits)?, is_outdated];
        let id = self.0.prepare_cached(sql)?.query_row(row, |row| row.get(0))?;
        self.0.prepare_cached("REPLACE INTO prints VALUES (?, ?)")?.execute(params![id, new.print])?;
        postings::add(&self.0, postings_of(id, &new.keys).collect())?;
        Ok(Image { id, ..new.image.clone() })
    }

    /// Gives at most so many of the images that have lost a file.
    pub fn orphans(&self, most: usize) -> Result<Vec<ImageId>> {
        let mut query = self.0.prepare_cached("SELECT image FROM bereft LIMIT ?")?;
        query.query_map([most as i64], |row| row.get(0))?.collect()
    }

    /// Call it within a change. Erases those of these images that no file holds, and says how many. Each has its keys.
    pub fn erase_images(&self, images: &[(ImageId, Vec<u64>)]) -> Result<usize> {
        let sql = "DELETE FROM images WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM files WHERE image = ?1)";
        let (mut gone, mut count) = (Vec::new(), 0);
        for (id, keys) in images {
            self.0.prepare_cached("DELETE FROM bereft WHERE image = ?")?.execute([id])?;
            if self.0.prepare_cached(sql)?.execute([id])? > 0 {
                gone.extend(postings_of(*id, keys));
                count += 1;
            }
        }
        postings::remove(&self.0, gone).map(|()| count)
    }

    pub fn look_up<T: Copy>(
        &self,
        probes: Vec<Posting<T>>,
        look: impl FnMut(Posting<T>, &[Posting]) -> Result<()>,
    ) -> Result<()> {
        self.snapshot(|_| postings::look_up(&self.0, probes, look))
    }

    /// Gives None if another process has just forgotten the image.
    pub fn print(&self, image: ImageId) -> Result<Option<Vec<u8>>> {
        let mut query = self.0.prepare_cached("SELECT data FROM prints WHERE image = ?")?;
        query.query_row([image], |row| row.get(0)).optional()
    }

    pub fn history(&self, image: ImageId) -> Result<Option<History>> {
        let mut query = self.0.prepare_cached("SELECT history FROM images WHERE id = ?")?;
        Ok(query.query_row([image], |row| Ok(decoded(row, 0))).optional()?.flatten())
    }

    pub fn set_history(&self, image: ImageId, history: &History) -> Result<()> {
        self.0.execute("UPDATE images SET history = ? WHERE id = ?", params![encoded(history)?, image]).map(drop)
    }
}
