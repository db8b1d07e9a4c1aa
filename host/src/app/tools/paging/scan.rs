//! The lists of what a scan did not examine in full, which every job over a folder has after its own.

use super::{Cursor, PAGE_BYTES};
use crate::{Sampled, ScanCounts, Skipped};
use std::mem::take;

/// These are their places in the cursor.
const SKIPPED: usize = 2;
const SAMPLED: usize = 3;

#[derive(serde::Serialize)]
pub struct ScanLists {
    skipped: Vec<Skipped>,
    sampled: Vec<Sampled>,
}

impl ScanLists {
    pub fn take_from(scan: &mut ScanCounts) -> Self {
        Self { skipped: take(&mut scan.skipped), sampled: take(&mut scan.sampled) }
    }

    /// `budget` is that of the skipped files.
    pub fn fill(&self, scan: &mut ScanCounts, cursor: &mut Cursor, budget: usize) {
        scan.skipped = cursor.take(SKIPPED, &self.skipped, budget);
        scan.sampled = cursor.take(SAMPLED, &self.sampled, PAGE_BYTES / 20);
    }
}
