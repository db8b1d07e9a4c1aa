//! Builds the containers that tests put files into, from their specifications.

use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Write;

/// These are the names and contents of some files.
pub type Members<'a> = &'a [(&'a str, Vec<u8>)];

fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}

fn half_words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u16).to_le_bytes()).collect()
}

/// The members are stored as they are, and their names need not differ.
pub fn zip(members: Members) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in members {
        let lengths = words(&[crc32fast::hash(content) as usize, content.len(), content.len()]);
        let fields = [half_words(&[20, 0x800, 0, 0, 33]), lengths, half_words(&[name.len(), 0])].concat();
        directory.extend([b"PK\x01\x02\x14\0", &fields[..], &[0; 10], &words(&[file.len()]), name.as_bytes()].concat());
        file.extend([b"PK\x03\x04", &fields[..], name.as_bytes(), content].concat());
    }
    let end = [half_words(&[0, 0, members.len(), members.len()]), words(&[directory.len(), file.len()]), vec![0; 2]];
    [file, directory, b"PK\x05\x06".into(), end.concat()].concat()
}

pub fn docx(members: Members) -> Vec<u8> {
    let names: Vec<_> = members.iter().map(|(name, _)| format!("word/media/{name}")).collect();
    let markup = [("[Content_Types].xml", b"<Types/>".into()), ("word/document.xml", b"<document/>".into())];
    let media = names.iter().zip(members).map(|(name, (_, content))| (name.as_str(), content.clone()));
    zip(&markup.into_iter().chain(media).collect::<Vec<_>>())
}

pub fn tar(members: Members) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(content).unwrap();
    packer.finish().unwrap()
}

pub fn base64_lines(content: &[u8]) -> String {
    content.chunks(57).map(|line| BASE64_STANDARD.encode(line) + "\n").collect()
}

pub const MAIL_HEADERS: &str = "From: claimant@example.com\nSubject: Claim\nMIME-Version: 1.0\n";

/// Each part is given with its own headers.
pub fn multipart(parts: &[String]) -> String {
    let parts: String = parts.iter().map(|part| format!("--next\n{part}\n")).collect();
    format!("{MAIL_HEADERS}Content-Type: multipart/mixed; boundary=next\n\n{parts}--next--\n")
}

pub fn attachment(name: &str, content: &[u8]) -> String {
    let headers = "Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64";
    format!("{headers}\nContent-Disposition: attachment; filename=\"{name}\"\n\n{}", base64_lines(content))
}

pub fn mail(members: Members) -> Vec<u8> {
    multipart(&members.iter().map(|(name, content)| attachment(name, content)).collect::<Vec<_>>()).into()
}

/// It has one message for each member.
pub fn mailbox(members: Members) -> Vec<u8> {
    members
        .chunks(1)
        .flat_map(|member| [b"From - Mon Jan 15 10:30:00 2024\n", &mail(member)[..], b"\n"].concat())
        .collect()
}

/// A zero is written as a space, which the end of a line loses.
pub fn uuencoded(name: &str, content: &[u8]) -> String {
    let line = |bytes: &[u8]| {
        let digits = bytes.chunks(3).flat_map(|group| {
            let bits = (0..3).fold(0, |bits, at| bits << 8 | u32::from(*group.get(at).unwrap_or(&0)));
            [18, 12, 6, 0].map(|shift| (bits >> shift & 63) as u8)
        });
        let line: String = [bytes.len() as u8].into_iter().chain(digits).map(|digit| char::from(digit + 32)).collect();
        line.trim_end().to_owned() + "\n"
    };
    format!("begin 644 {name}\n{}`\nend\n", content.chunks(45).map(line).collect::<String>())
}

pub fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Makes a compound file of streams with these paths.
pub fn compound(streams: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, std::io::Cursor::new(Vec::new())).unwrap();
    for (path, content) in streams {
        file.create_storage_all(std::path::Path::new(path).parent().unwrap()).unwrap();
        file.create_stream(path).unwrap().write_all(content).unwrap();
    }
    file.into_inner().into_inner()
}

/// Gives the streams of an Outlook message that lies in this storage.
pub fn outlook_streams(storage: &str, members: Members) -> Vec<(String, Vec<u8>)> {
    let mut streams = vec![(format!("{storage}/__properties_version1.0"), vec![0; 32])];
    for (number, (name, content)) in members.iter().enumerate() {
        let attachment = format!("{storage}/__attach_version1.0_#{number:08X}/__substg1.0_");
        streams.extend([
            (format!("{attachment}3707001F"), wide(name)),
            (format!("{attachment}37010102"), content.clone()),
        ]);
    }
    streams
}

pub fn outlook(members: Members) -> Vec<u8> {
    compound(&outlook_streams("", members))
}

pub fn winmail(members: Members) -> Vec<u8> {
    let attribute = |id: usize, data: &[u8]| {
        let checksum = data.iter().map(|&byte| usize::from(byte)).sum();
        [&[2], &words(&[id, data.len()])[..], data, &half_words(&[checksum])].concat()
    };
    let attachment = |(name, content): &(&str, Vec<u8>)| {
        [attribute(0x6_9002, &[0; 14]), attribute(0x1_8010, name.as_bytes()), attribute(0x6_800f, content)].concat()
    };
    [b"\x78\x9f\x3e\x22\x01\0".into(), members.iter().flat_map(attachment).collect::<Vec<_>>()].concat()
}

/// Gives a bitmap's header and its rows, from the bottom up. The width must be a multiple of four.
fn bitmap(picture: &image::RgbImage) -> (Vec<u8>, Vec<u8>) {
    let header = words(&[40, picture.width() as usize, picture.height() as usize, 24 << 16 | 1, 0, 0, 0, 0, 0, 0]);
    (header, picture.rows().rev().flatten().flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect())
}

/// Puts records between those that start and end an EMF.
pub fn emf(records: &[u8]) -> Vec<u8> {
    [&words(&[1, 88])[..], &[0; 32], b" EMF", &[0; 44], records, &words(&[14, 20, 0, 0, 20])].concat()
}

pub fn emf_bitmap(picture: &image::RgbImage) -> Vec<u8> {
    let (header, rows) = bitmap(picture);
    let places = words(&[80, header.len(), 120, rows.len()]);
    emf(&[words(&[81, 120 + rows.len()]), vec![0; 40], places, vec![0; 16], header, rows].concat())
}

/// The file is an EMF+ image that runs over several comments.
pub fn emf_plus(file: &[u8]) -> Vec<u8> {
    let mut object = [&words(&[0xdbc0_1002, 1, 0, 0, 0, 0, 1])[..], file].concat();
    object.resize(object.len().next_multiple_of(4), 0);
    let comment = |piece: &[u8]| {
        let record =
            [&half_words(&[0x4008, 0x8500])[..], &words(&[16 + piece.len(), 4 + piece.len(), object.len()]), piece];
        [words(&[70, 32 + piece.len(), 20 + piece.len()]), b"EMF+".into(), record.concat()].concat()
    };
    emf(&object.chunks(1000).flat_map(comment).collect::<Vec<_>>())
}

pub fn wmf_bitmap(picture: &image::RgbImage) -> Vec<u8> {
    let (header, rows) = bitmap(picture);
    let record = [words(&[(28 + header.len() + rows.len()) / 2]), half_words(&[0x0f43]), vec![0; 22], header, rows];
    [half_words(&[1, 9, 0x300, 0, 0, 0, 0, 0, 0]), record.concat(), half_words(&[3, 0, 0])].concat()
}
