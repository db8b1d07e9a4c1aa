//! Carries an earlier index over into today's, without reading any file. If that is cut short, it goes on next time.

use super::Catalogue;
use super::database::{Earlier, NewImage};
use super::recovery::failed;
use crate::engine::error::{Error, Result};
use crate::engine::sandbox::{Lane, lock_folder};
use std::path::Path;

/// Images that are packed in one instance, and stored together.
const BATCH: i64 = 256;

impl Catalogue<'_> {
    /// One whose fingerprint is damaged is left out, and its file is read at the next scan.
    fn carry_images(&self, earlier: &Earlier, first: i64) -> Result<()> {
        let images = earlier.images([first, first + BATCH - 1]).map_err(failed)?;
        let prints: Vec<_> = self.engine.analyse(Lane::Analysis, |session| {
            images.iter().map(|own| session.unless_refused(|session| session.pack(&own.print, &own.keys))).collect()
        })?;
        self.change(|database| {
            for (own, print) in images.into_iter().zip(prints).filter_map(|(own, print)| Some((own, print?))) {
                let new = NewImage { image: own.image, sha256: own.sha256, print, keys: own.keys.posted() };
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

    /// Verdicts and results are not carried: each holds only for the components that gave it.
    pub(super) fn upgrade(&self, folder: &Path) -> Result<()> {
        // Another process may be at it, and then leaves nothing to do.
        let _lock = Earlier::formats_in(folder).next().map(|_| lock_folder(folder));
        for format in Earlier::formats_in(folder) {
            let earlier = Earlier::open(folder, format).map_err(failed)?;
            if earlier.has_tables().map_err(failed)? {
                self.carry(&earlier)?;
            }
            earlier.remove();
        }
        Ok(())
    }
}
