//! Mends two faults that viewers forgive, and on which the library would lose content without a word.

use hayro_syntax::Pdf;
use hayro_syntax::content::TypedIter;
use hayro_syntax::content::ops::TypedInstruction;
use hayro_syntax::object::{Array, MaybeRef, Object, ObjectIdentifier, Stream};
use memchr::memmem;

/// Gives the object in whose dictionary this offset lies.
fn object_around(bytes: &[u8], offset: usize) -> Option<ObjectIdentifier> {
    /// An image's dictionary is shorter than this, even with a palette written out.
    const REACH: usize = 4096;
    let before = &bytes[offset.saturating_sub(REACH)..offset];
    let mut words =
        before[..memmem::rfind(before, b"obj")?].rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let (generation, number) = (str::from_utf8(words.next()?).ok()?, str::from_utf8(words.next()?).ok()?);
    Some(ObjectIdentifier::new(number.parse().ok()?, generation.parse().ok()?))
}

/// Of a stream's filter and its parameters, one may be an array of one item while the other is bare. Gives what that
/// array holds.
fn lone_array<'a>(stream: &Stream<'a>) -> Option<&'a [u8]> {
    let key = match (stream.dict().get("Filter")?, stream.dict().get("DecodeParms")?) {
        (Object::Array(_), Object::Dict(_)) => "Filter",
        (Object::Name(_), Object::Array(_)) => "DecodeParms",
        _ => return None,
    };
    let MaybeRef::NotRef(array) = stream.dict().get_raw::<Array>(key)? else { return None };
    (array.raw_iter().count() == 1).then(|| array.data())
}

/// The library drops a filter's parameters unless both are arrays or neither is. Gives the file with blanks for the
/// brackets that are in the way, if there are any.
pub fn with_usable_parameters(file: &Pdf, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut mended = None;
    for offset in memmem::find_iter(bytes, b"/DecodeParms") {
        let stream = object_around(bytes, offset).and_then(|id| file.xref().get::<Stream>(id));
        let Some(items) = stream.as_ref().and_then(lone_array) else { continue };
        if let Some(start) = items.first().and_then(|first| bytes.element_offset(first)) {
            let mended = mended.get_or_insert_with(|| bytes.to_vec());
            (mended[start - 1], mended[start + items.len()]) = (b' ', b' ');
        }
    }
    mended
}

/// Says whether the library gets to the end of a content stream. It gives up at a path with a number that it cannot read.
pub fn is_read_to_the_end(content: &[u8]) -> bool {
    let marked = [content, b"\nTheEnd\n"].concat();
    let mut instructions = TypedIter::new(&marked);
    while let Some(instruction) = instructions.next() {
        if matches!(instruction, TypedInstruction::Fallback(operator) if &operator[..] == b"TheEnd") {
            return true;
        }
    }
    false
}

/// PDF has no exponents, yet programs that print numbers carelessly write `1e-05` or `NaN`. Gives the content with
/// plain numbers in their place, if they keep it from being read.
pub fn with_plain_numbers(content: &[u8]) -> Option<Vec<u8>> {
    if is_read_to_the_end(content) {
        return None;
    }
    let mut mended = Vec::with_capacity(content.len());
    for piece in content.split_inclusive(u8::is_ascii_whitespace) {
        let word = str::from_utf8(piece.trim_ascii_end()).ok().filter(|word| word.contains(['e', 'E', 'n', 'N']));
        match word.and_then(|word| word.parse::<f32>().ok()) {
            Some(number) => mended.extend(format!("{:.6} ", if number.is_finite() { number } else { 0.0 }).bytes()),
            None => mended.extend(piece),
        }
    }
    Some(mended)
}
