//! The methods behind the checks: each finds one kind of trace, and knows nothing of findings or words.

pub mod clones;
pub mod drawn;
pub mod framing;
pub mod grids;
pub mod requantisation;
pub mod resampling;
pub mod signatures;
pub mod sparkle;
pub mod stealth;
pub mod votes;
pub mod watermark;
