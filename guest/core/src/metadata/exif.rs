//! A file's EXIF fields.

use super::{Entry, binary, exif_names};
use crate::bytes::{slice, split_at_nul, up_to};
use crate::containers::ifd::{self, Directory, Reader};
use crate::containers::{Blocks, Format, raw};
use exif::{Context, Field, In, Tag, Value};
use std::ops::Range;

/// The first directory is the image's and the second its thumbnail's. A TIFF has one more for each further page.
const MAX_DIRECTORIES: usize = 8;

#[derive(Default)]
pub struct ExifData {
    pub fields: Vec<Field>,
    /// This says why some of it could not be read.
    pub damage: Option<&'static str>,
    pub thumbnail: Option<Vec<u8>>,
    /// Its place in the `block`.
    pub maker_note: Option<Range<usize>>,
    little_endian: bool,
    /// Bytes that values may still take. Real ones do not overlap, so they cannot outgrow the block by much.
    room: usize,
}

/// The TIFF structure that holds a file's EXIF. Containers put a few different prefixes before its header.
pub fn block<'a>(format: Format, file: &'a [u8], blocks: &'a Blocks) -> Option<&'a [u8]> {
    if format == Format::Tiff || format == Format::Raw && raw::is_tiff_based(file) && blocks.exif.is_none() {
        return Some(file);
    }
    let block = blocks.exif.as_ref()?;
    Some(&block[up_to(block, 0, 64).windows(4).position(|start| matches!(start, b"II*\0" | b"MM\0*"))?..])
}

/// The directory that a tag points to, if it is such a tag.
fn child_context(tag: Tag) -> Option<Context> {
    match tag {
        Tag::ExifIFDPointer => Some(Context::Exif),
        Tag::GPSInfoIFDPointer => Some(Context::Gps),
        Tag::InteropIFDPointer => Some(Context::Interop),
        _ => None,
    }
}

pub(super) fn value_of(&ifd::Entry { kind, data, .. }: &ifd::Entry, reader: Reader) -> Value {
    let words = |size: usize| data.chunks_exact(size).map(move |word| reader.uint(word));
    let pairs = || data.chunks_exact(8).map(|pair| (reader.uint(&pair[..4]) as u32, reader.uint(&pair[4..]) as u32));
    match kind {
        1 => Value::Byte(data.into()),
        2 | ifd::UTF8 => Value::Ascii(vec![data.into()]),
        3 => Value::Short(words(2).map(|word| word as u16).collect()),
        4 | 13 => Value::Long(words(4).map(|word| word as u32).collect()),
        5 => Value::Rational(pairs().map(Into::into).collect()),
        6 => Value::SByte(data.iter().map(|&byte| byte as i8).collect()),
        8 => Value::SShort(words(2).map(|word| word as i16).collect()),
        9 => Value::SLong(words(4).map(|word| word as i32).collect()),
        10 => Value::SRational(pairs().map(|(above, below)| (above as i32, below as i32).into()).collect()),
        11 => Value::Float(words(4).map(|word| f32::from_bits(word as u32)).collect()),
        12 => Value::Double(words(8).map(f64::from_bits).collect()),
        16 | 18 => Value::Double(words(8).map(|word| word as f64).collect()),
        _ => Value::Undefined(data.into(), 0),
    }
}

impl ExifData {
    pub fn of(format: Format, file: &[u8], blocks: &Blocks) -> Self {
        match block(format, file, blocks).and_then(Reader::new) {
            Some(reader) if format == Format::Raw && raw::kind(file) == Some("RW2") => {
                Self::read(reader).with_fields_of_rw2(file)
            }
            Some(reader) => Self::read(reader).with_separate_directories(blocks),
            None => Self { damage: blocks.exif.is_some().then_some("it has no TIFF header"), ..Self::default() },
        }
    }

    fn read(reader: Reader) -> Self {
        let room = reader.bytes.len().saturating_mul(2);
        let mut data = Self { little_endian: reader.little_endian, room, ..Self::default() };
        // A first directory that is cut short still has its first entries.
        match reader.directory(reader.first).filter(|_| reader.first > 0) {
            Some(first) => data.add(&first, Context::Tiff, In::PRIMARY),
            None => data.damage = Some("its first directory lies outside it"),
        }
        for (page, number) in reader.pages().take(MAX_DIRECTORIES).zip(0..).skip(1) {
            data.add(&page, Context::Tiff, In(number));
        }
        let number = |tag| Some(data.find(tag, In::THUMBNAIL)?.value.get_uint(0)? as usize);
        let place = number(Tag::JPEGInterchangeFormat).zip(number(Tag::JPEGInterchangeFormatLength));
        let thumbnail = place.and_then(|(at, length)| slice(reader.bytes, at, length));
        Self { thumbnail: thumbnail.filter(|bytes| !bytes.is_empty()).map(Vec::from), ..data }
    }

    /// Panasonic keeps the whole EXIF in its preview. What that lacks may be in the file's own directories, where the
    /// sensitivity has a tag of the maker's.
    fn with_fields_of_rw2(mut self, file: &[u8]) -> Self {
        const SENSITIVITY: Tag = Tag(Context::Tiff, 0x17);
        /// The tags below this one are the maker's, and describe the sensor.
        const FIRST_STANDARD_TAG: u16 = 0x100;
        let outer = Reader::new(file).map(Self::read).unwrap_or_default();
        let known: std::collections::HashSet<_> = self.fields.iter().map(|field| (field.tag, field.ifd_num)).collect();
        for field in outer.fields {
            let tag = if field.tag == SENSITIVITY { Tag::PhotographicSensitivity } else { field.tag };
            let is_standard = tag.context() != Context::Tiff || tag.number() >= FIRST_STANDARD_TAG;
            if is_standard && !known.contains(&(tag, field.ifd_num)) {
                self.fields.push(Field { tag, ..field });
            }
        }
        self
    }

    fn with_separate_directories(mut self, blocks: &Blocks) -> Self {
        for (block, context) in [(&blocks.exif_directory, Context::Exif), (&blocks.gps_directory, Context::Gps)] {
            if let Some(directory) = block.as_deref().and_then(|block| Reader::new(block)?.pages().next()) {
                self.room += 2 * directory.reader.bytes.len();
                self.add(&directory, context, In::PRIMARY);
            }
        }
        self
    }

    fn add(&mut self, directory: &Directory, context: Context, ifd_num: In) {
        // Writers often leave a stale link to a further directory, which loses nothing of the image's own.
        if directory.lost > 0 && ifd_num == In::PRIMARY {
            self.damage = Some("some of its entries are cut off or malformed");
        }
        for entry in &directory.entries {
            let tag = Tag(context, entry.tag);
            // An entry takes twelve bytes besides its value.
            let Some(room) = self.room.checked_sub(12 + entry.data.len()) else {
                self.damage = Some("its entries overlap");
                return;
            };
            self.room = room;
            if let Some(context) = child_context(tag) {
                let start = directory.uint(entry.tag).filter(|_| matches!(entry.kind, 3 | 4 | 9 | 13 | 16 | 18));
                match start.and_then(|start| directory.reader.directory(start)) {
                    _ if start == Some(0) => {}
                    Some(child) => self.add(&child, context, ifd_num),
                    None => self.damage = Some("a pointer to one of its directories is wrong"),
                }
                continue;
            } else if entry.tag == Tag::MakerNote.number() {
                self.maker_note.get_or_insert(entry.offset..entry.offset + entry.data.len());
            }
            self.fields.push(Field { tag, ifd_num, value: value_of(entry, directory.reader) });
        }
    }

    fn find(&self, tag: Tag, ifd: In) -> Option<&Field> {
        self.fields.iter().find(|field| field.tag == tag && field.ifd_num == ifd)
    }

    /// Writers confuse the first directory with the Exif one, so a tag is looked for in both.
    pub fn value(&self, tag: Tag) -> Option<&Value> {
        let other = match tag.context() {
            Context::Tiff => Context::Exif,
            Context::Exif => Context::Tiff,
            same => same,
        };
        Some(&self.find(tag, In::PRIMARY).or_else(|| self.find(Tag(other, tag.number()), In::PRIMARY))?.value)
    }

    pub fn uint(&self, tag: Tag) -> Option<u32> {
        self.numbers(tag).first().filter(|v| **v >= 0.0).map(|&v| v as u32)
    }

    /// A rational over zero is not finite.
    pub fn numbers(&self, tag: Tag) -> Vec<f64> {
        match self.value(tag) {
            Some(Value::Ascii(_)) => self.text(tag).and_then(|text| text.parse().ok()).into_iter().collect(),
            value => value.and_then(numbers).unwrap_or_default(),
        }
    }

    /// Gives the text up to the first NUL, trimmed. None if that leaves nothing.
    pub fn text(&self, tag: Tag) -> Option<String> {
        let bytes = match self.value(tag)? {
            Value::Ascii(strings) => strings.first()?,
            Value::Byte(bytes) | Value::Undefined(bytes, _) => bytes,
            _ => return None,
        };
        Some(plain_text(bytes)).filter(|text| !text.is_empty())
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.fields.iter().map(|field| {
            let group = match field.tag.context() {
                Context::Exif => "ExifIFD".into(),
                Context::Gps => "GPS".into(),
                Context::Interop => "InteropIFD".into(),
                _ => format!("IFD{}", field.ifd_num.index()),
            };
            let name = exif_names::name(field.tag, field.ifd_num);
            let value = self.display(&name, &field.value);
            Entry::new(group, name, value)
        })
    }

    fn display(&self, name: &str, value: &Value) -> String {
        let is_coded = matches!(name, "UserComment" | "GPSProcessingMethod" | "GPSAreaInformation");
        let is_text = |bytes: &[u8]| {
            bytes.len() > 1
                && split_at_nul(bytes).0.len() + 2 > bytes.len()
                && bytes.iter().all(|&b| b == 0 || b >= 9)
                && str::from_utf8(bytes).is_ok()
        };
        let list = |values: &[f64]| values.iter().map(|&v| number_text(v)).collect::<Vec<_>>().join(" ");
        match value {
            Value::Ascii(parts) if is_coded => self.coded_text(&parts.join(&0)),
            Value::Ascii(parts) => plain_text(parts.first().map_or(&[], Vec::as_slice)),
            Value::Byte(bytes) | Value::Undefined(bytes, _) if is_coded => self.coded_text(bytes),
            Value::Byte(bytes) | Value::Undefined(bytes, _) if name.starts_with("XP") => utf16(bytes, true),
            Value::Undefined(bytes, _) if is_text(bytes) => plain_text(bytes),
            Value::Byte(bytes) | Value::Undefined(bytes, _) if bytes.len() > 32 => binary(bytes.len()),
            Value::Undefined(bytes, _) => list(&bytes.iter().map(|&b| b.into()).collect::<Vec<_>>()),
            _ => match (name, &numbers(value).unwrap_or_default()[..]) {
                ("GPSLatitude" | "GPSLongitude" | "GPSDestLatitude" | "GPSDestLongitude", [d, m, s]) => {
                    number_text(d + m / 60.0 + s / 3600.0)
                }
                ("GPSTimeStamp", [h, m, s]) => format!("{h:02}:{m:02}:{s:02}"),
                // Stored as APEX logarithms.
                ("ShutterSpeedValue", [v]) => number_text((-v).exp2()),
                ("ApertureValue" | "MaxApertureValue", [v]) => number_text((v / 2.0).exp2()),
                (_, values) => list(&values[..values.len().min(1024)]),
            },
        }
    }

    /// Text behind an eight-byte name of its character code.
    fn coded_text(&self, bytes: &[u8]) -> String {
        let Some(text) = bytes.strip_prefix(b"UNICODE\0") else {
            let is_labelled = [&b"ASCII"[..], b"JIS\0", b"\0\0\0\0"].iter().any(|label| bytes.starts_with(label));
            return plain_text(if is_labelled { up_to(bytes, 8, usize::MAX) } else { bytes });
        };
        // Exif 3.0 has UTF-8 here, but many writers keep to UTF-16 whatever version they state.
        let unpadded = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let is_narrow =
            str::from_utf8(unpadded).is_ok_and(|text| !text.contains(|c: char| c.is_control() && !c.is_whitespace()));
        if is_narrow && self.text(Tag::ExifVersion).is_some_and(|version| version.as_str() >= "0300") {
            return plain_text(text);
        }
        // The standard does not fix the byte order, and writers use both whatever the file's is.
        let zeros = |parity: usize| text.iter().skip(parity).step_by(2).filter(|&&b| b == 0).count();
        utf16(text, if zeros(0) == zeros(1) { self.little_endian } else { zeros(1) > zeros(0) })
    }
}

pub(super) fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(split_at_nul(bytes).0).trim().into()
}

pub(super) fn utf16(bytes: &[u8], little_endian: bool) -> String {
    let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
        .trim_matches(['\0', '\u{feff}', ' '])
        .into()
}

pub(super) fn number_text(value: f64) -> String {
    match format!("{value:.9e}").parse::<f64>() {
        Ok(rounded) if value.is_finite() => rounded.to_string(),
        _ => "undef".into(),
    }
}

pub(super) fn numbers(value: &Value) -> Option<Vec<f64>> {
    fn all<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
        values.iter().map(|&v| v.into()).collect()
    }
    Some(match value {
        Value::Byte(v) => all(v),
        Value::Undefined(v, _) if v.len() == 1 => all(v),
        Value::Short(v) => all(v),
        Value::Long(v) => all(v),
        Value::SByte(v) => all(v),
        Value::SShort(v) => all(v),
        Value::SLong(v) => all(v),
        Value::Float(v) => all(v),
        Value::Double(v) => all(v),
        Value::Rational(v) => v.iter().map(exif::Rational::to_f64).collect(),
        Value::SRational(v) => v.iter().map(exif::SRational::to_f64).collect(),
        _ => return None,
    })
}
