//! How files are put together: their format, and where their metadata and further content lie. No pixels are read.

pub mod document;
pub mod format;
pub mod ifd;
pub mod jpeg;
pub mod photoshop;
pub mod raw;
mod trailer;

pub use format::Format;

/// Metadata as the container holds it, not yet parsed.
#[derive(Default)]
pub struct Blocks {
    pub exif: Option<Vec<u8>>,
    /// Directories that the first does not lead to stand here, each as a TIFF of its own.
    pub exif_directory: Option<Vec<u8>>,
    pub gps_directory: Option<Vec<u8>>,
    pub maker_directory: Option<Vec<u8>>,
    pub xmp: Vec<Vec<u8>>,
    /// IPTC IIM records.
    pub iptc: Vec<u8>,
    /// Photoshop's resource blocks.
    pub photoshop: Vec<u8>,
    pub icc: Option<Vec<u8>>,
    /// Text chunks and comments, as keyword and text.
    pub texts: Vec<(String, String)>,
    /// This says why some of it could not be taken out.
    pub damage: Option<&'static str>,
}

/// This says whether the file is whole, and what it carries besides the image.
#[derive(Default)]
pub struct Layout {
    /// It is false for formats whose end we do not look for.
    pub checked: bool,
    pub truncated: bool,
    pub parts: Vec<Part>,
}

pub const MOTION_VIDEO: &str = "a motion video (MP4)";

pub struct Part {
    /// It has its article: "a motion video".
    pub name: &'static str,
    pub offset: usize,
    pub length: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The camera's smaller copy of the picture.
    Preview,
    /// Declared by the container, or a camera's padding.
    Expected,
    /// Lies after the image's end without being declared.
    Trailer,
    /// This is an archive, a document or a program, which no camera writes.
    Foreign,
}

impl Layout {
    /// Makes the layout of an image that ends at `end`, or is cut short if there is none.
    pub fn ending_at(bytes: &[u8], end: Option<usize>) -> Self {
        let end = end.filter(|&end| end <= bytes.len());
        let parts = end.map(|end| trailer::parts(bytes, end..bytes.len())).unwrap_or_default();
        Self { checked: true, truncated: end.is_none(), parts }
    }
}
