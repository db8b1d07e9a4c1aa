//! The header of an ICC profile.

use super::Entry;
use crate::bytes::{be16, be32};

pub fn entries(profile: &[u8]) -> Vec<Entry> {
    let Some(header) = profile.first_chunk::<128>() else { return Vec::new() };
    let code = |at: usize| String::from_utf8_lossy(&header[at..at + 4]).trim_matches([' ', '\0']).to_owned();
    let (short, long) = (|at| be16(header, at).unwrap_or(0), |at| be32(header, at).unwrap_or(0));
    let [year, month, day, hour, minute, second] = [24, 26, 28, 30, 32, 34].map(short);
    [
        ("ProfileCMMType", code(4)),
        ("ProfileVersion", short(8).to_string()),
        ("ProfileClass", code(12)),
        ("ColorSpaceData", code(16)),
        ("ProfileConnectionSpace", code(20)),
        ("ProfileDateTime", format!("{year:04}:{month:02}:{day:02} {hour:02}:{minute:02}:{second:02}")),
        ("ProfileFileSignature", code(36)),
        ("PrimaryPlatform", code(40)),
        ("CMMFlags", long(44).to_string()),
        ("DeviceManufacturer", code(48)),
        ("DeviceModel", code(52)),
        ("DeviceAttributes", format!("{} {}", long(56), long(60))),
        ("RenderingIntent", long(64).to_string()),
        (
            "ConnectionSpaceIlluminant",
            [68, 72, 76].map(|at| format!("{:.5}", f64::from(long(at) as i32) / 65536.0)).join(" "),
        ),
        ("ProfileCreator", code(80)),
        ("ProfileID", hex::encode(&header[84..100])),
    ]
    .into_iter()
    .map(|(name, value)| Entry::new("ICC-header", name, value))
    .collect()
}
