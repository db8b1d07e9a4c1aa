//! Pixels in memory, and the arithmetic on them that every later layer shares.

mod correlation;
pub mod dct;
pub mod draw;
pub mod geometry;
pub mod lanes;
pub mod layout;
pub mod luma;
mod orientation;
pub mod raster;
pub mod resize;

pub use correlation::Correlation;
pub use orientation::Orientation;
pub use raster::Raster;
