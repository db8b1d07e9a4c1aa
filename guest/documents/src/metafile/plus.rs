//! The images among the EMF+ records that an EMF carries in its comments (MS-EMFPLUS 2.2.1.4 and 2.3.5.1).

use super::{bitmap_file, damaged_bitmap};
use crate::api::{Result, unsupported};
use image_forensics_core::bytes::{le16, le32, slice};

const OBJECT: usize = 0x4008;
const IMAGE: usize = 5;
/// This flag says that the object runs over several records, each of which starts with its whole length.
const IS_CONTINUED: usize = 0x8000;

/// Joins the records of each image.
#[derive(Default)]
pub struct Objects {
    unfinished: Vec<u8>,
}

/// The rows run from the top down, and are filled up to four bytes as those of a BMP are.
fn plain_bitmap(width: usize, height: usize, bits: usize, pixels: &[u8]) -> Vec<u8> {
    let fields = [40, width as u32, (height as u32).wrapping_neg(), 1 | (bits as u32) << 16, 0, 0, 0, 0, 0, 0];
    bitmap_file(&fields.map(u32::to_le_bytes).concat(), pixels)
}

/// An image is a whole file, a further metafile, or plain pixels.
fn image(object: &[u8]) -> Option<Result<Vec<u8>>> {
    const METAFILE: usize = 2;
    const COMPRESSED: usize = 1;
    if le32(object, 4)? == METAFILE {
        return Some(Ok(slice(object, 16, le32(object, 12)?)?.into()));
    }
    let (width, height, bits, data) = (le32(object, 8)?, le32(object, 12)?, *object.get(21)?, object.get(28..)?);
    Some(match (le32(object, 24)?, bits) {
        (COMPRESSED, _) => Ok(data.into()),
        (_, 24 | 32) => Ok(plain_bitmap(width, height, bits.into(), data)),
        _ => Err(unsupported("an EMF+ bitmap of other than 24 or 32 bits")),
    })
}

impl Objects {
    /// Gives the image that this record completes.
    fn add(&mut self, flags: usize, data: &[u8]) -> Option<Result<Vec<u8>>> {
        if flags & IS_CONTINUED != 0 {
            self.unfinished.extend(data.get(4..)?);
            le32(data, 0).filter(|&whole_length| self.unfinished.len() >= whole_length)?;
        } else {
            self.unfinished.extend(data);
        }
        Some(image(&std::mem::take(&mut self.unfinished)).unwrap_or_else(|| Err(damaged_bitmap())))
    }

    /// Reads the records of one comment.
    pub fn read(&mut self, mut records: &[u8], images: &mut Vec<Result<Vec<u8>>>) {
        while let Some(record) =
            le32(records, 4).filter(|&length| length >= 12).and_then(|length| records.split_off(..length))
        {
            let (flags, data) =
                (le16(record, 2).unwrap_or(0), le32(record, 8).and_then(|length| slice(record, 12, length)));
            if le16(record, 0) == Some(OBJECT) && flags >> 8 & 0x7f == IMAGE {
                images.extend(data.map_or_else(|| Some(Err(damaged_bitmap())), |data| self.add(flags, data)));
            }
        }
    }
}
