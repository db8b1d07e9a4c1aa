//! Archives. Members go by number, and their names are only text.

pub mod gzip;
mod office;
mod office_text;
pub mod tar;
pub mod zip;
