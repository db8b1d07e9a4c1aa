//! Whether a signature covers all of the file but its own manifest.
//!
//! Anyone can change what is excluded, such as an EXIF block with its position. The `c2pa` crate fails an exclusion
//! that is wider than the manifest. But it only takes note of a second one, and it skips its check on a JPEG whose
//! manifest has other segments between its own.

use crate::media_type;
use crate::store::{Store, Superbox, field};
use c2pa::validation_results::StatusCodes;
use c2pa::validation_results::validation_codes::{
    ASSERTION_BOXHASH_ADDITIONAL_EXCLUSIONS, ASSERTION_DATAHASH_ADDITIONAL_EXCLUSIONS, ASSERTION_DATAHASH_MATCH,
    ASSERTION_DATAHASH_MISMATCH,
};
use coset::cbor::Value;
use std::ops::Range;

/// A file, and the type that `media_type::of` gives it.
pub struct File<'a> {
    pub bytes: &'a [u8],
    pub media_type: &'a str,
}

/// In a TIFF the specification also excludes the count of the manifest's own tag: 4 bytes, or 8 in BigTIFF.
const TIFF_COUNT_BYTES: usize = 8;

/// The assertion at `self#jumbf=/c2pa/MANIFEST/c2pa.assertions/LABEL`.
fn assertion<'a>(store: &Store<'a>, uri: &str) -> Option<Superbox<'a>> {
    let mut path = uri.strip_prefix("self#jumbf=/c2pa/")?.split('/');
    path.try_fold(None, |parent: Option<Superbox>, label| match parent {
        None => store.manifest(label).map(Some),
        Some(parent) => parent.child(label).map(Some),
    })?
}

/// The ranges that a data hash leaves out, the shortest first.
fn exclusions(store: &Store, uri: &str) -> Option<Vec<Range<usize>>> {
    let binding: Value = coset::cbor::from_reader(assertion(store, uri)?.cbor()?).ok()?;
    let range = |range: &Value| {
        let number = |name| usize::try_from(field(range, name)?.as_integer()?).ok();
        Some(number("start")?..number("start")?.checked_add(number("length")?)?)
    };
    let listed = field(&binding, "exclusions").and_then(Value::as_array).into_iter().flatten();
    let mut ranges: Vec<_> = listed.map(range).collect::<Option<_>>()?;
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(Range::len);
    Some(ranges)
}

/// Whether the range has nothing but the APP11 segments of one box.
fn is_one_jpeg_box(bytes: &[u8], range: Range<usize>) -> bool {
    let (mut at, mut first_instance) = (range.start, None);
    while at < range.end {
        let Some([0xff, 0xeb, high, low, b'J', b'P', instance @ ..]) = bytes.get(at..at + 8) else { return false };
        if *first_instance.get_or_insert(instance) != instance {
            return false;
        }
        at += 2 + usize::from(u16::from_be_bytes([*high, *low]));
    }
    true
}

/// The status code that says how the file is not covered.
pub fn gap(codes: &StatusCodes, store: &Store, file: &File) -> Option<&'static str> {
    if codes.informational().iter().any(|status| status.code() == ASSERTION_BOXHASH_ADDITIONAL_EXCLUSIONS) {
        return Some(ASSERTION_BOXHASH_ADDITIONAL_EXCLUSIONS);
    }
    let binding = codes.success().iter().find(|status| status.code() == ASSERTION_DATAHASH_MATCH)?;
    let Some(mut ranges) = binding.url().and_then(|uri| exclusions(store, uri)) else {
        return Some(ASSERTION_DATAHASH_MISMATCH);
    };
    let manifest = ranges.pop()?;
    let permitted = if file.media_type == media_type::TIFF { TIFF_COUNT_BYTES } else { 0 };
    if ranges.len() > 1 || ranges.iter().any(|range| range.len() > permitted) {
        return Some(ASSERTION_DATAHASH_ADDITIONAL_EXCLUSIONS);
    }
    (file.media_type == media_type::JPEG && !is_one_jpeg_box(file.bytes, manifest))
        .then_some(ASSERTION_DATAHASH_MISMATCH)
}
