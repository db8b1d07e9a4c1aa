//! A file's EXIF fields.

use super::{Entry, binary, exif_names};
use crate::bytes::{slice, split_at_nul, up_to};
use crate::containers::Blocks;
use crate::containers::Format;
use crate::containers::ifd::{self, Reader};
use exif::{Context, Field, In, Tag, Value};

#[derive(Default)]
pub struct ExifData {
    pub fields: Vec<Field>,
    /// Whether the file has an EXIF block at all.
    pub present: bool,
    /// Why some of it could not be read.
    pub damage: Option<String>,
    pub thumbnail: Option<Vec<u8>>,
    little_endian: bool,
}

/// Containers put up to a few different prefixes before the TIFF header.
fn tiff_within(block: &[u8]) -> Option<&[u8]> {
    let start = up_to(block, 0, 64).windows(4).position(|w| matches!(w, b"II*\0" | b"MM\0*"))?;
    Some(&block[start..])
}

impl ExifData {
    pub fn of(format: Format, file: &[u8], blocks: &Blocks) -> Self {
        let tiff = match &blocks.exif {
            _ if format == Format::Tiff => Some(file),
            Some(block) => tiff_within(block),
            None => return Self::default(),
        };
        let mut data = Self { present: true, ..Self::default() };
        match tiff.and_then(Reader::new) {
            Some(reader) if reader.word == 8 => data.read_big(reader),
            Some(reader) => data.read(reader),
            None => data.damage = Some("it has no TIFF header".into()),
        }
        data
    }

    fn read(&mut self, reader: Reader) {
        self.little_endian = reader.little_endian;
        let mut tiff = reader.bytes.to_vec();
        // Some RAW formats are TIFF under another magic number.
        tiff[2..4].copy_from_slice(if reader.little_endian { b"*\0" } else { b"\0*" });
        let parsed = exif::Reader::new().continue_on_error(true).read_raw(tiff).or_else(|error| {
            error.distill_partial_result(|errors| {
                // Neither of these loses a tag of the first image.
                let harmless = |e: &String| e.contains("Limit the IFD count") || e.contains("next IFD");
                self.damage = errors.iter().map(ToString::to_string).find(|e| !harmless(e));
            })
        });
        match parsed {
            Ok(exif) => self.fields = exif.fields().cloned().collect(),
            Err(error) => self.damage = Some(error.to_string()),
        }
        let number = |tag| Some(self.find(tag, In::THUMBNAIL)?.value.get_uint(0)? as usize);
        let place = number(Tag::JPEGInterchangeFormat).zip(number(Tag::JPEGInterchangeFormatLength));
        self.thumbnail =
            place.and_then(|(at, length)| slice(reader.bytes, at, length)).filter(|t| !t.is_empty()).map(Vec::from);
    }

    /// kamadak-exif does not know BigTIFF.
    fn read_big(&mut self, reader: Reader) {
        self.little_endian = reader.little_endian;
        let Some(first) = reader.pages().next() else { return };
        let child = |pointer: Tag| reader.directory(first.uint(pointer.number())?);
        let children = [(Context::Exif, child(Tag::ExifIFDPointer)), (Context::Gps, child(Tag::GPSInfoIFDPointer))];
        let found = children.iter().filter_map(|(context, directory)| Some((*context, directory.as_ref()?)));
        for (context, directory) in std::iter::once((Context::Tiff, &first)).chain(found) {
            for &ifd::Entry { tag, kind, data } in &directory.entries {
                let word = |bytes: &[u8]| reader.uint(bytes) as u32;
                let pairs = data.chunks_exact(8).map(|pair| (word(&pair[..4]), word(&pair[4..])));
                let value = match kind {
                    1 => Value::Byte(data.into()),
                    2 => Value::Ascii(vec![split_at_nul(data).0.into()]),
                    3 | 4 | 16 => Value::Long(directory.uints(tag).map(|v| v as u32).collect()),
                    5 => Value::Rational(pairs.map(Into::into).collect()),
                    10 => Value::SRational(pairs.map(|(n, d)| (n as i32, d as i32).into()).collect()),
                    _ => Value::Undefined(data.into(), 0),
                };
                self.fields.push(Field { tag: Tag(context, tag), ifd_num: In::PRIMARY, value });
            }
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

    /// Up to the first NUL, trimmed. None if that leaves nothing.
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
        // The standard does not fix the byte order, and writers use both whatever the file's is.
        let zeros = |parity: usize| text.iter().skip(parity).step_by(2).filter(|&&b| b == 0).count();
        utf16(text, if zeros(0) == zeros(1) { self.little_endian } else { zeros(1) > zeros(0) })
    }
}

fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(split_at_nul(bytes).0).trim().into()
}

fn utf16(bytes: &[u8], little_endian: bool) -> String {
    let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
        .trim_matches(['\0', '\u{feff}', ' '])
        .into()
}

fn number_text(value: f64) -> String {
    match format!("{value:.9e}").parse::<f64>() {
        Ok(rounded) if value.is_finite() => rounded.to_string(),
        _ => "undef".into(),
    }
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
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
