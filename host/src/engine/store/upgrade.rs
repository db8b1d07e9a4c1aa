//! Carries an earlier index over into today's, without reading any file. If that is cut short, it goes on next time.

use super::access::failed;
use super::database::{Earlier, NewImage};
use crate::engine::base::{Error, Result, lock_folder};
use crate::engine::sandbox::Lane;
use crate::engine::store::Index;
use std::path::Path;

/// Images that are packed in one instance, and stored together.
const BATCH: i64 = 256;

impl Index<'_> {
    /// One whose fingerprint is damaged is left out, and its file is read at the next scan.
    fn carry_images(&self, earlier: &Earlier, first: i64) -> Result<()> {
        let images = earlier.images([first, first + BATCH - 1]).map_err(failed)?;
        let prints: Vec<_> = self.engine.analyse(Lane::Analysis, |session| {
            images.iter().map(|old| session.unless_refused(|session| session.pack(&old.print, &old.keys))).collect()
        })?;
        self.change(|database| {
            for (old, print) in images.into_iter().zip(prints).filter_map(|(old, print)| Some((old, print?))) {
                let new = NewImage { image: old.image, sha256: old.sha256, print, keys: old.keys.posted() };
                database.add_image(&new, &[])?;
            }
            Ok(())
        })
    }

    fn carry(&self, earlier: &Earlier) -> Result<()> {
        let last = earlier.last_id().map_err(failed)?;
        for first in (1..=last).step_by(BATCH as usize) {
            if self.engine.observer.is_cancelled() {
                return Err(Error::cancelled());
            }
            self.engine.observer.progress(first as u64, last as u64, "Upgrading the index");
            self.carry_images(earlier, first)?;
        }
        self.change(|database| {
            earlier.copy_files(database)?;
            earlier.roots()?.iter().try_for_each(|root| database.add_root(root))
        })
    }

    /// Verdicts are not carried, as each holds only for the matcher that gave it.
    pub(super) fn upgrade(&self, folder: &Path) -> Result<()> {
        if !Earlier::is_in(folder) {
            return Ok(());
        }
        // Another process may be at it, and then leaves nothing to do.
        let _lock = lock_folder(folder);
        if Earlier::is_in(folder) {
            let earlier = Earlier::open(folder).map_err(failed)?;
            if earlier.has_tables().map_err(failed)? {
                self.carry(&earlier)?;
            }
            earlier.remove();
        }
        Ok(())
    }
}
