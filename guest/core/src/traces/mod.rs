//! The methods behind the checks: each finds one kind of trace, and knows nothing of findings or words.

pub mod clones;
pub mod framing;
pub mod grids;
pub mod signatures;
pub mod stealth;
pub mod votes;
