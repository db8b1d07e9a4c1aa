//! The fields that we read from each maker's note. To add one, add a row.

use super::{Note, sony};
use crate::bytes::{be32, slice};
use crate::metadata::exif::plain_text;
use Form::{Directory, Plain, Signed, Special, Text};

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// Text or numbers, as the entry's type says.
    Plain,
    /// Text, whatever the type says.
    Text,
    /// One number within a record.
    Signed {
        at: usize,
        bytes: usize,
    },
    Directory(&'static [Row]),
    Special(fn(&Note, &[u8]) -> Option<String>),
}

/// The tag, ExifTool's name for it, and how it is stored.
pub(super) type Row = (u16, &'static str, Form);

pub(super) fn of(maker: &str) -> &'static [Row] {
    match maker {
        "Apple" => APPLE,
        "Canon" => CANON,
        "FujiFilm" => FUJIFILM,
        "Nikon" => NIKON,
        "Olympus" => OLYMPUS,
        "Panasonic" => PANASONIC,
        "Pentax" => PENTAX,
        "Samsung" => SAMSUNG,
        "Sony" => SONY,
        _ => &[],
    }
}

const APPLE: &[Row] = &[
    (0x0001, "MakerNoteVersion", Plain),
    (0x0008, "AccelerationVector", Plain),
    (0x000a, "HDRImageType", Plain),
    (0x000b, "BurstUUID", Text),
    (0x0011, "ContentIdentifier", Text),
    (0x0014, "ImageCaptureType", Plain),
    (0x0015, "ImageUniqueID", Text),
    (0x002b, "PhotoIdentifier", Text),
    (0x002e, "CameraType", Plain),
];

const CANON: &[Row] = &[
    (0x0006, "CanonImageType", Text),
    (0x0007, "CanonFirmwareVersion", Text),
    (0x0008, "FileNumber", Plain),
    (0x0009, "OwnerName", Text),
    (0x000c, "SerialNumber", Plain),
    (0x0010, "CanonModelID", Plain),
    (0x0035, "TimeZone", Signed { at: 4, bytes: 4 }),
    (0x0035, "TimeZoneCity", Signed { at: 8, bytes: 4 }),
    (0x0035, "DaylightSavings", Signed { at: 12, bytes: 4 }),
    (0x0093, "ShutterCount", Special(canon_shutter_count)),
    (0x0095, "LensModel", Text),
    (0x0096, "InternalSerialNumber", Special(canon_internal_serial)),
];

/// Only the first generations of the 1D have it here. The second stores the halves high word first.
fn canon_shutter_count(note: &Note, record: &[u8]) -> Option<String> {
    let count = note.directory.reader.uint(slice(record, 2, 4)?) as u32;
    let is_mark_two = ["1D Mark II", "1Ds Mark II", "1D Mark II N"].iter().any(|name| note.model.ends_with(name));
    match note.directory.reader.little_endian {
        false => Some(count.to_string()),
        true => is_mark_two.then(|| count.rotate_left(16).to_string()),
    }
}

/// The 5D puts nine other bytes first.
fn canon_internal_serial(note: &Note, data: &[u8]) -> Option<String> {
    let text = data.get(if note.model.ends_with("EOS 5D") { 9.. } else { 0.. })?;
    text.split(|&byte| byte == 0xff).next().map(plain_text)
}

const FUJIFILM: &[Row] = &[
    (0x0000, "Version", Text),
    (0x0010, "InternalSerialNumber", Text),
    (0x1404, "MinFocalLength", Plain),
    (0x1405, "MaxFocalLength", Plain),
    (
        0x1438,
        "ImageCount",
        Special(|note, data| Some((note.directory.reader.uint(slice(data, 0, 2)?) & 0x7fff).to_string())),
    ),
];

const NIKON: &[Row] = &[
    (0x001d, "SerialNumber", Text),
    (0x0024, "TimeZone", Signed { at: 0, bytes: 2 }),
    (0x0024, "DaylightSavings", Signed { at: 2, bytes: 1 }),
    (0x0037, "MechanicalShutterCount", Plain),
    (0x0083, "LensType", Plain),
    (0x0084, "Lens", Plain),
    (0x00a0, "SerialNumber", Text),
    (0x00a5, "ImageCount", Plain),
    (0x00a6, "DeletedImageCount", Plain),
    (0x00a7, "ShutterCount", Plain),
];

const OLYMPUS: &[Row] = &[
    (0x0207, "CameraType", Text),
    (0x0404, "SerialNumber", Text),
    (0x101a, "SerialNumber", Text),
    (0x2010, "Equipment", Directory(OLYMPUS_EQUIPMENT)),
];

const OLYMPUS_EQUIPMENT: &[Row] = &[
    (0x0100, "CameraType2", Text),
    (0x0101, "SerialNumber", Text),
    (0x0102, "InternalSerialNumber", Text),
    (0x0104, "BodyFirmwareVersion", Plain),
    (0x0202, "LensSerialNumber", Text),
    (0x0203, "LensModel", Text),
    (0x0204, "LensFirmwareVersion", Plain),
];

const PANASONIC: &[Row] = &[
    (0x0002, "FirmwareVersion", Special(panasonic_firmware)),
    (
        0x0025,
        "InternalSerialNumber",
        Special(|_, data| data.split(|&b| b == 0).find(|text| !text.is_empty()).map(plain_text)),
    ),
    (0x0051, "LensType", Text),
    (0x0052, "LensSerialNumber", Text),
];

/// Four digits in early models, and four bytes since.
fn panasonic_firmware(_: &Note, data: &[u8]) -> Option<String> {
    slice(data, 0, 4).map(if data.iter().all(u8::is_ascii_digit) { plain_text } else { byte_list })
}

pub(super) fn byte_list(bytes: &[u8]) -> String {
    bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" ")
}

const PENTAX: &[Row] = &[
    (0x0005, "PentaxModelID", Plain),
    (0x0022, "WorldTimeLocation", Plain),
    (0x0023, "HometownCity", Plain),
    (0x0024, "DestinationCity", Plain),
    (0x005d, "ShutterCount", Special(pentax_shutter_count)),
    (0x0215, "InternalSerialNumber", Signed { at: 16, bytes: 4 }),
    (0x0229, "SerialNumber", Text),
    (0x0230, "FirmwareVersion", Text),
];

/// It is masked with the note's own date, and the complement of its time.
fn pentax_shutter_count(note: &Note, masked: &[u8]) -> Option<String> {
    let (date, &[hour, minute, second]) = (note.directory.bytes(0x06)?, note.directory.bytes(0x07)?.first_chunk()?);
    let time = u32::from_be_bytes([hour, minute, second, 0]);
    Some((be32(masked, 0)? as u32 ^ be32(date, 0)? as u32 ^ !time).to_string())
}

const SAMSUNG: &[Row] = &[
    (0x0002, "DeviceType", Plain),
    (0x0003, "SamsungModelID", Plain),
    (0xa001, "FirmwareName", Text),
    (0xa002, "SerialNumber", Text),
    (0xa003, "LensType", Plain),
    (0xa004, "LensFirmware", Text),
    (0xa005, "InternalLensSerialNumber", Text),
];

const SONY: &[Row] = &[
    (0x0020, "ShutterCount", Special(sony::early_shutter_count)),
    (0x2031, "SerialNumber", Special(sony::serial_number)),
    (0x9050, "ShutterCount", Special(sony::shutter_count)),
    (0x9050, "InternalSerialNumber", Special(sony::internal_serial_number)),
    (0xb001, "SonyModelID", Plain),
    (0xb027, "LensType", Plain),
];
