//! The containers that no fixture starts the fuzzer on. The first byte chooses one, and the rest follows its signature.
#![no_main]

use std::io::{Cursor, Write};

const STARTS: [&[u8]; 8] = [
    b"\x78\x9f\x3e\x22\0\0",
    b"\x01\0\x09\0\0\x03\0\0\0\0\0\0\0\0\0\0\0\0",
    b"\x01\0\0\0\x2c\0\0\0................................ EMF",
    b"From: a\n\nbegin 644 a\n",
    b"From a\nFrom: a\nContent-Type: multipart/mixed; boundary=b\n\n--b\n",
    b"9\nFrom: a\nContent-Transfer-Encoding: base64\n",
    b"\x1f\x8b\x08",
    b"RIFF\0\0\0\0AVI ",
];

/// These are the streams of an Outlook message that we read, among which the input is shared.
const STREAMS: [&str; 6] = [
    "__properties_version1.0",
    "__substg1.0_10090102",
    "__substg1.0_1013001E",
    "__attach_version1.0_#0/__properties_version1.0",
    "__attach_version1.0_#0/__substg1.0_3707001E",
    "__attach_version1.0_#0/__substg1.0_37010102",
];

fn outlook(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new()))?;
    file.create_storage("__attach_version1.0_#0")?;
    for (path, content) in STREAMS.iter().zip(bytes.splitn(STREAMS.len(), |&byte| byte == b'|')) {
        file.create_stream(path)?.write_all(content)?;
    }
    Ok(file.into_inner().into_inner())
}

fn tar(bytes: &[u8]) -> Vec<u8> {
    let mut file = bytes.to_vec();
    file.resize(file.len().max(512), 0);
    file[257..263].copy_from_slice(b"ustar\0");
    file[148..156].fill(b' ');
    let checksum = format!("{:07o}\0", file[..512].iter().map(|&byte| u32::from(byte)).sum::<u32>());
    file[148..156].copy_from_slice(checksum.as_bytes());
    file
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    match usize::from(choice) % (STARTS.len() + 3) {
        0 => image_forensics_fuzz::open(outlook(rest).expect("memory can be written")),
        1 => image_forensics_fuzz::open(tar(rest)),
        2 => drop(image_forensics_core::metadata::sidecar::capture(rest.into())),
        start => image_forensics_fuzz::open([STARTS[start - 3], rest].concat()),
    }
});
