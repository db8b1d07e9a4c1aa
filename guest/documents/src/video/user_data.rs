//! The metadata of MP4 and QuickTime files, which each maker puts in a place of its own.

use super::atoms::{self, Clock, Name, find};
use crate::bytes::{Bytes, number};
use crate::container::Metadata;
use image_forensics_core::api::Input;
use image_forensics_core::bytes::{split_at_nul, up_to};
use image_forensics_core::containers::raw::XMP_BOX;
use image_forensics_core::file;
use image_forensics_core::metadata::{Entry, xmp::Xmp};

/// Of a box beside the index that may hold metadata.
const MAX_BOX_BYTES: usize = 4 << 20;
/// From 1904, where QuickTime counts from, to 1970.
const EPOCH: u64 = 2_082_844_800;

/// ExifTool's name for a key of Apple's kind. Android phones and ffmpeg write these too.
pub fn key_name(key: &str) -> String {
    let short = key.strip_prefix("com.apple.quicktime.").unwrap_or(key);
    let known = match short.to_ascii_lowercase().as_str() {
        "location.iso6709" | "location" => "GPSCoordinates",
        "creationdate" => "CreationDate",
        "com.android.manufacturer" => "AndroidMake",
        "com.android.model" => "AndroidModel",
        "com.android.version" => "AndroidVersion",
        "com.samsung.android.utc_offset" => "AndroidTimeZone",
        "camera.lens_model" => "LensModel",
        _ => "",
    };
    let word = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters.flat_map(char::to_lowercase))
            .collect::<String>()
    };
    if known.is_empty() { short.split(['.', '_', '-', ' ']).map(word).collect() } else { known.into() }
}

fn box_name(name: &Name) -> Option<&'static str> {
    Some(match name {
        b"\xa9mak" | b"manu" => "Make",
        b"\xa9mod" | b"\xa9mdl" | b"modl" | b"CNMN" => "Model",
        b"\xa9xyz" => "GPSCoordinates",
        b"\xa9day" => "ContentCreateDate",
        b"date" => "DateTimeOriginal",
        b"\xa9swr" => "SoftwareVersion",
        b"\xa9too" | b"\xa9enc" => "Encoder",
        b"\xa9nam" | b"titl" => "Title",
        b"\xa9aut" | b"auth" => "Author",
        b"\xa9ART" => "Artist",
        b"\xa9cmt" => "Comment",
        b"\xa9des" | b"desc" | b"dscp" => "Description",
        b"\xa9inf" => "Information",
        _ => return None,
    })
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(split_at_nul(bytes).0).into()
}

/// Of an item of a list: a type, a locale and then the value.
fn item_value(item: &[u8]) -> Option<String> {
    let data = find(item, "data")?;
    let value = data.get(8..)?;
    match (number(data, 0, 4)?, value.len()) {
        (1, _) => Some(text(value)),
        (21, length @ 1..=8) => {
            Some(((number(value, 0, length)? << (64 - 8 * length)) as i64 >> (64 - 8 * length)).to_string())
        }
        (22, length) => Some(number(value, 0, length)?.to_string()),
        (23, 4) => Some(f32::from_bits(number(value, 0, 4)? as u32).to_string()),
        _ => None,
    }
}

/// Sony's cameras describe a clip in XML.
fn sony(xml: &[u8]) -> Vec<Entry> {
    const FIELDS: [(&str, &str, &str); 4] = [
        ("CreationDate", "value", "CreationDateValue"),
        ("Device", "manufacturer", "DeviceManufacturer"),
        ("Device", "modelName", "DeviceModelName"),
        ("Device", "serialNo", "DeviceSerialNo"),
    ];
    let xml = text(xml);
    let Ok(tree) = roxmltree::Document::parse(&xml) else { return Vec::new() };
    let entry = |(element, attribute, name): (&str, &str, &str)| {
        let node = tree.descendants().find(|node| node.tag_name().name() == element)?;
        Some(Entry::new("XML", name, node.attribute(attribute)?))
    };
    FIELDS.into_iter().filter_map(entry).collect()
}

/// A `meta` box. In MP4 it starts with a version, and in QuickTime it does not.
fn listed(meta: &[u8]) -> Vec<Entry> {
    let meta = meta.strip_prefix(&[0; 4]).unwrap_or(meta);
    let keys = find(meta, "keys").and_then(|keys| keys.get(8..)).unwrap_or_default();
    let keys: Vec<_> = atoms::children(keys).map(|(_, key)| key).collect();
    let entry = |(name, item): (Name, &[u8])| match keys.get((u32::from_be_bytes(name) as usize).wrapping_sub(1)) {
        Some(key) => Some(Entry::new("Keys", key_name(&text(key)), item_value(item)?)),
        None => Some(Entry::new("ItemList", box_name(&name)?, item_value(item)?)),
    };
    let items = atoms::children(find(meta, "ilst").unwrap_or_default()).filter_map(entry);
    items.chain(find(meta, "xml ").and_then(|xml| xml.get(4..)).into_iter().flat_map(sony)).collect()
}

/// 3GPP's location: a name, a role, and then longitude, latitude and altitude in 65,536ths.
fn location(content: &[u8]) -> Option<Entry> {
    let numbers = split_at_nul(content.get(6..)?).1;
    let [longitude, latitude, altitude] = [1, 5, 9].map(|at| Some(f64::from(number(numbers, at, 4)? as i32) / 65536.0));
    let altitude = altitude.filter(|&metres| metres != 0.0).map(|metres| format!("{metres:+.2}")).unwrap_or_default();
    Some(Entry::new("UserData", "GPSCoordinates", format!("{:+09.5}{:+010.5}{altitude}/", latitude?, longitude?)))
}

/// QuickTime's text has a length and a language before it, 3GPP's a version and a language, and some has nothing.
fn user_text(name: &Name, content: &[u8]) -> Option<String> {
    match (name[0], number(content, 0, 2)? as usize) {
        _ if up_to(content, 4, 4) == b"data" => item_value(content),
        (0xa9, length) if length + 4 <= content.len() => Some(text(&content[4..4 + length])),
        (_, 0) => Some(text(content.get(6..)?)),
        _ => Some(text(content)),
    }
}

fn user_data(boxes: &[u8]) -> Vec<Entry> {
    let entries = |(name, content): (Name, &[u8])| match &name {
        b"meta" => listed(content),
        b"XMP_" => Xmp::parse(&[content.into()]).entries(),
        b"loci" => location(content).into_iter().collect(),
        b"smta" => {
            let model = content.get(4..).and_then(|boxes| find(boxes, "mdln"));
            model.map(|model| Entry::new("Samsung", "SamsungModel", text(model))).into_iter().collect()
        }
        _ => (box_name(&name).zip(user_text(&name, content)).into_iter())
            .map(|(name, value)| Entry::new("UserData", name, value))
            .collect(),
    };
    atoms::children(boxes).flat_map(entries).collect()
}

/// Devices without a clock write zero, and some count from 1970 by mistake.
fn header_time(seconds: u64) -> Option<String> {
    let unix = Some(seconds.checked_sub(EPOCH).unwrap_or(seconds)).filter(|&unix| unix > 0)?;
    Some(chrono::DateTime::from_timestamp(unix.try_into().ok()?, 0)?.format("%Y:%m:%d %T").to_string())
}

fn header(clock: Clock) -> impl Iterator<Item = Entry> {
    let is_known = ![0, u32::MAX.into(), u64::MAX].contains(&clock.duration);
    let duration = is_known.then(|| (clock.duration as f64 / clock.ticks_per_second).to_string());
    let known = [
        ("CreateDate", header_time(clock.created)),
        ("ModifyDate", header_time(clock.modified)),
        ("Duration", duration),
    ];
    known.into_iter().filter_map(|(name, value)| Some(Entry::new("QuickTime", name, value?)))
}

/// `index` is the content of `moov`.
pub fn metadata(file: &Bytes, index: &[u8]) -> Metadata {
    let mut entries: Vec<_> = find(index, "mvhd").and_then(Clock::of).into_iter().flat_map(header).collect();
    for holder in [index].into_iter().chain(atoms::all(index, b"trak")) {
        entries.extend(
            atoms::all(holder, b"meta").flat_map(listed).chain(atoms::all(holder, b"udta").flat_map(user_data)),
        );
    }
    for (name, _, content) in atoms::in_file(file) {
        match &name {
            b"meta" => entries.extend(listed(&content.read(0, MAX_BOX_BYTES))),
            b"uuid" if content.read(0, 16) == XMP_BOX => {
                entries.extend(Xmp::parse(&[content.read(16, MAX_BOX_BYTES)]).entries())
            }
            _ => {}
        }
    }
    // Canon and Panasonic keep a thumbnail with the whole EXIF block of a photo.
    let still = find(index, "udta")
        .and_then(|user_data| Some(&user_data[memchr::memmem::find(user_data, b"\xff\xd8\xff\xe1")?..]));
    let exif = still.and_then(|jpeg| file::read_exif(&Input::new(jpeg.into()), |_| None).ok());
    Metadata { entries, exif: exif.filter(|tags| tags.camera_make.is_some()), warnings: Vec::new() }
}
