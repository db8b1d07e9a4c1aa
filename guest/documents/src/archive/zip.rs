//! ZIP archives, of which Office and OpenDocument files are a kind. Two members of one name are two members.

use super::{office, office_text};
use crate::api::{Bill, Coverage, Kind, Listing, Member, Problem, Result, damaged, encrypted, unsupported};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Metadata, Taken, place};
use crate::files;
use crate::limits::Budget;
use image_forensics_core::bytes::contains;
use image_forensics_core::containers::document::HEAD_BYTES;
use image_forensics_text::bills::Wording;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord, ZipLocator};
use std::collections::HashSet;
use std::io::{self, Read};
use std::rc::Rc;

/// Of a member that describes the document. Real ones have a few kilobytes.
const MAX_DESCRIPTION_BYTES: u64 = 4 << 20;

/// This is what the archive's directory says of a member.
struct Entry {
    name: String,
    /// Its own header starts here.
    start: u64,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
}

pub struct Archive {
    zip: ZipArchive<Bytes>,
    entries: Vec<Entry>,
    /// None for a plain archive.
    office_format: Option<&'static str>,
    budget: Rc<Budget>,
}

impl rawzip::ReaderAt for Bytes {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let read = self.read(offset, out.len());
        out[..read.len()].copy_from_slice(&read);
        Ok(read.len())
    }
}

fn problem(error: rawzip::Error) -> Problem {
    damaged("ZIP archive", error)
}

/// A name is in UTF-8, or else in the code page of DOS. Info-ZIP adds it in UTF-8 after a version and a checksum.
fn name(record: &ZipFileHeaderRecord) -> String {
    let mut fields = record.extra_fields();
    let added = fields.find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH).and_then(|(_, field)| field.get(5..));
    let bytes = added.unwrap_or(record.file_path().as_bytes());
    str::from_utf8(bytes).map_or_else(|_| yore::code_pages::CP437.decode(bytes).into(), String::from)
}

fn directory(zip: &ZipArchive<Bytes>, budget: &Budget) -> Result<Vec<Entry>> {
    let (mut buffer, mut entries) = (vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE], Vec::new());
    let mut records = zip.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(problem)? {
        let (method, is_encrypted) = (record.compression_method(), record.flags().is_encrypted());
        entries.push(Entry {
            name: name(&record),
            start: record.local_header_offset(),
            place: record.wayfinder(),
            method,
            is_encrypted,
        });
        budget.allow_members((entries.len() as u64).max(zip.entries_hint()).try_into().unwrap_or(usize::MAX))?;
    }
    Ok(entries)
}

impl Entry {
    fn length(&self) -> u64 {
        self.place.uncompressed_size_hint()
    }
}

impl Archive {
    pub fn open(bytes: Bytes, budget: Rc<Budget>) -> Result<Self> {
        let (length, mut buffer) = (bytes.length, vec![0; rawzip::RECOMMENDED_BUFFER_SIZE]);
        let zip =
            ZipLocator::new().locate_in_reader(bytes, &mut buffer, length).map_err(|(_, error)| problem(error))?;
        let mut archive = Self { entries: directory(&zip, &budget)?, zip, office_format: None, budget };
        let names: Vec<_> = archive.entries.iter().map(|entry| entry.name.as_str()).collect();
        archive.office_format = office::format(&names, archive.named("mimetype").as_deref());
        if archive.named("META-INF/manifest.xml").is_some_and(|manifest| contains(&manifest, b":encryption-data")) {
            return Err(encrypted("OpenDocument file"));
        }
        Ok(archive)
    }

    fn named(&self, name: &str) -> Option<Vec<u8>> {
        self.unpack(self.entries.iter().find(|entry| entry.name == name)?, MAX_DESCRIPTION_BYTES).ok()
    }

    fn entry(&self, id: &str) -> Result<&Entry> {
        Ok(&self.entries[place(id, "", self.entries.len())?])
    }

    /// What unpacking every member that is not too large by itself would give.
    fn declared_bytes(&self) -> u64 {
        let lengths = self.entries.iter().map(Entry::length);
        lengths.filter(|&length| self.budget.allow_part(length).is_ok()).fold(0, u64::saturating_add)
    }

    /// Says whether a member's header lies where the directory has none, as when two archives were joined end to end.
    fn has_unlisted_member(&self) -> bool {
        /// A member's lengths and checksum may follow its data in up to 24 bytes, and then comes a header's signature.
        const NEAR: usize = 28;
        let starts: HashSet<_> = self.entries.iter().map(|entry| entry.start).collect();
        let ends = self
            .entries
            .iter()
            .filter_map(|entry| Some(self.zip.get_entry(entry.place).ok()?.compressed_data_range().1));
        ends.chain([0]).any(|end| {
            let next = memchr::memmem::find(&self.zip.get_ref().read(end, NEAR), b"PK\x03\x04");
            next.is_some_and(|at| !starts.contains(&(end + at as u64)))
        })
    }

    /// Gives the member's bytes as they lie in the archive.
    fn packed(&self, entry: &Entry) -> Result<Bytes> {
        if entry.is_encrypted {
            return Err(encrypted("member of a ZIP archive"));
        }
        let (start, end) = self.zip.get_entry(entry.place).map_err(problem)?.compressed_data_range();
        Ok(self.zip.get_ref().slice(start, end.saturating_sub(start)))
    }

    /// Gives no more than the member declares, whatever its data would give.
    fn unpack(&self, entry: &Entry, most: u64) -> Result<Vec<u8>> {
        let packed = self.packed(entry)?.reader();
        let unpacked: Box<dyn Read> = match entry.method {
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            CompressionMethod::DEFLATE64 => Box::new(deflate64::Deflate64Decoder::with_buffer(packed)),
            _ => return Err(unsupported("a ZIP member that is compressed otherwise than by Deflate or Deflate64")),
        };
        let verified = self.zip.get_entry(entry.place).map_err(problem)?.verifying_reader(unpacked);
        // The one byte more makes the reader reach its end, where it checks the CRC.
        let declared = entry.length();
        let bytes = self.budget.unpack(verified.take(most.min(declared.saturating_add(1))), declared.min(most))?;
        if bytes.len() as u64 > declared {
            Err(damaged("member of a ZIP archive", "it unpacks to more than it declares"))
        } else {
            Ok(bytes)
        }
    }
}

impl Container for Archive {
    fn format(&self) -> &'static str {
        self.office_format.unwrap_or("ZIP")
    }

    fn list(&self) -> Result<Listing> {
        self.budget.allow_unpacking(self.declared_bytes())?;
        let is_folder = |entry: &Entry| entry.name.ends_with(['/', '\\']) && entry.length() == 0;
        let members = self.entries.iter().zip(1..).filter(|(entry, _)| !is_folder(entry)).map(|(entry, number)| {
            let kind = self.office_format.map_or(Kind::Member, |_| office::kind_of(&entry.name));
            Member::new(number, kind).named(Some(&entry.name))
        });
        Ok(Listing::of(self.format(), members.collect()))
    }

    fn coverage(&self) -> Result<Coverage> {
        Ok(Coverage {
            gaps: Vec::from_iter(
                self.has_unlisted_member()
                    .then(|| "The archive holds members that its directory does not list.".into()),
            ),
            may_have_credentials: self.entries.iter().any(|entry| entry.name == "META-INF/content_credential.c2pa"),
            sampling: None,
            is_document: self.office_format.is_some(),
        })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let entry = self.entry(id)?;
        let bytes = match entry.method {
            CompressionMethod::STORE => self.packed(entry)?,
            _ => self.unpack(entry, u64::MAX)?.into(),
        };
        // A document names its pictures as it likes, so only an archive's names say what a file is meant to be.
        Ok(files::stored(bytes, Some(if self.office_format.is_none() { &entry.name } else { "" })))
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        let entry = self.entry(id)?;
        let head = match entry.method {
            CompressionMethod::STORE => self.packed(entry)?.read(0, HEAD_BYTES),
            _ => self.unpack(entry, HEAD_BYTES as u64)?,
        };
        let is_structure = self.office_format.is_some() && office::is_structure(&entry.name, &head);
        Ok(if is_structure { Glimpse::Structure } else { Glimpse::Head(head) })
    }

    fn bill(&self) -> Result<Option<Bill>> {
        let is_read = |entry: &&Entry| self.office_format.is_some() && entry.length() <= office_text::MAX_MEMBER_BYTES;
        let xml = |entry| {
            self.unpack(entry, office_text::MAX_MEMBER_BYTES).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let list = self.entries.iter().filter(is_read).find(|entry| entry.name == office_text::SHARED_STRINGS);
        let (shared, mut wording) =
            (office_text::shared_strings(&list.map(xml).transpose()?.unwrap_or_default()), Wording::default());
        for entry in self.entries.iter().filter(is_read).filter(|entry| office_text::holds_text(&entry.name)) {
            office_text::add_member(&xml(entry)?, &shared, &mut wording);
        }
        Ok(wording.into_bill().map(|[words, sums]| Bill { words, sums }))
    }

    fn metadata(&self) -> Metadata {
        let members = office::DESCRIPTIONS.iter().filter(|_| self.office_format.is_some());
        let entries = members.filter_map(|name| self.named(name)).flat_map(|xml| office::entries(&xml)).collect();
        Metadata { entries, ..Metadata::default() }
    }
}
