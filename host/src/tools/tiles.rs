//! Spreads the decoding of a tiled image over several instances.

use super::Tools;
use crate::error::{Code, Result};
use crate::sandbox::SMALL_RESULT;
use crate::sandbox::Store;
use crate::sandbox::api::tiling::Share;
use crate::sandbox::api::{Analysis, PairFailure};
use crate::sandbox::checks::Checked;
use crate::source::Source;
use std::sync::Arc;

const HEAD_BYTES: u64 = 256;
/// Each share is given the whole file, so more would gain little.
const MAX_SHARES: usize = 8;
/// Of one image. Any further tiles are decoded by the call itself.
const MAX_TILE_BYTES: u64 = 160 << 20;

impl Tools {
    /// As `analyse`, for a job that decodes its sources: with `gray`, only to gray.
    pub async fn analyse_pixels<const N: usize, T, E, F>(
        &self,
        sources: [&Arc<Source>; N],
        gray: bool,
        job: F,
    ) -> Result<T>
    where
        T: Checked + Send + 'static,
        E: Into<PairFailure>,
        F: Fn(&mut Store, &Analysis, [&Source; N]) -> wasmtime::Result<Result<T, E>> + Clone + Send + Sync + 'static,
    {
        let at_once = job.clone();
        let unless_tiled = self.analyse(sources, move |store, guest, sources| {
            for source in sources {
                if guest.forensics_image_tiling().call_may_have_tiles(&mut *store, &source.head(HEAD_BYTES)?.bytes)? {
                    return Ok(Ok(None));
                }
            }
            Ok(at_once(store, guest, sources)?.map(Some))
        });
        if let Some(done) = unless_tiled.await? {
            return Ok(done);
        }
        let turn = self.tiling.try_lock();
        if turn.is_ok() {
            for source in sources {
                self.decode_ahead(source, gray).await?;
            }
        }
        self.analyse(sources, job).await
    }

    async fn decode_ahead(&self, source: &Arc<Source>, gray: bool) -> Result<()> {
        let count = self.sandbox.width.min(MAX_SHARES) as u32;
        // The tiles go back into one instance, beside the image that is put together from them.
        let max_bytes = MAX_TILE_BYTES.min(self.settings.max_memory_bytes / 16) / u64::from(count);
        let shares = (0..count).map(|index| {
            self.analyse([source], move |store, guest, [source]| {
                store.set_hostcall_fuel(max_bytes as usize + SMALL_RESULT);
                let share = Share { index, count, gray, max_bytes };
                guest.forensics_image_tiling().call_decode_tiles(store, &source.input()?, share)
            })
        });
        match futures::future::try_join_all(shares).await {
            Ok(tiles) => *source.tiles.lock().expect("no holder panics") = Some(tiles.into_iter().flatten().collect()),
            Err(error) if error.code == Code::Timeout => return Err(error),
            // The call itself meets the same fault, and reports it as it would without shares.
            Err(_) => {}
        }
        Ok(())
    }
}
