//! What a search for copies gives, which the tool and its page share.

use crate::engine::base::text::count;
use crate::{Duplicates, ScanCounts, Search};

#[derive(Clone, serde::Serialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum CopyResult {
    Groups(Duplicates),
    Matches(Search),
}

impl CopyResult {
    pub fn scan(&self) -> &ScanCounts {
        let (Self::Groups(Duplicates { scan, .. }) | Self::Matches(Search { scan, .. })) = self;
        scan
    }

    pub fn summary(&self) -> String {
        let amount = match self {
            Self::Groups(duplicates) => count(duplicates.group_count, "group"),
            Self::Matches(search) => count(search.match_count, "matching file"),
        };
        let ScanCounts { scanned, unexamined_count, left_out_count, .. } = self.scan();
        let left_out = if *left_out_count > 0 { format!(", {left_out_count} left out") } else { String::new() };
        format!("{amount} among {}; {unexamined_count} not examined{left_out}.", count(*scanned, "image"))
    }
}
