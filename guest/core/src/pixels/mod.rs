//! Pixels in memory, and the arithmetic on them that every later layer shares.

pub mod align;
pub mod area;
mod correlation;
pub mod dct;
pub mod draw;
pub mod geometry;
pub mod homography;
pub mod lanes;
pub mod layout;
pub mod linear;
pub mod luma;
mod median;
mod orientation;
pub mod profile;
pub mod raster;
pub mod resize;
mod sampling;
pub mod smooth;
pub mod tiles;
mod transpose;

pub use correlation::Correlation;
pub use median::median;
pub use orientation::Orientation;
pub use raster::Raster;
