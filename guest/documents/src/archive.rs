//! ZIP archives, of which Office and OpenDocument files are a kind. Members go by number, and names are only text.

use crate::api::{Kind, Listing, Member, Result, damaged, encrypted, unsupported};
use crate::bytes::{Bytes, Reader};
use crate::container::{Container, Glimpse, Metadata, Taken, place};
use crate::limits::Budget;
use crate::office;
use image_forensics_core::bytes::contains;
use image_forensics_core::containers::document::HEAD_BYTES;
use std::cell::RefCell;
use std::io::{BufReader, Read};
use std::rc::Rc;
use zip::{CompressionMethod, ZipArchive, result::ZipError};

/// Of a member that describes the document. Real ones have a few kilobytes.
const MAX_DESCRIPTION_BYTES: u64 = 4 << 20;

pub struct Archive {
    bytes: Bytes,
    zip: RefCell<ZipArchive<BufReader<Reader>>>,
    names: Vec<String>,
    /// None for a plain archive.
    office_format: Option<&'static str>,
    budget: Rc<Budget>,
}

fn problem(error: ZipError) -> crate::api::Problem {
    damaged("ZIP archive", error)
}

impl Archive {
    pub fn open(bytes: Bytes, budget: Rc<Budget>) -> Result<Self> {
        let zip = ZipArchive::new(bytes.reader()).map_err(problem)?;
        budget.allow_members(zip.len())?;
        let names = zip.file_names().map(|name| name.unwrap_or_default().into_owned()).collect();
        let mut archive = Self { bytes, zip: zip.into(), names, office_format: None, budget };
        archive.office_format = office::format(&archive.names, archive.named("mimetype").as_deref());
        if archive.named("META-INF/manifest.xml").is_some_and(|manifest| contains(&manifest, b":encryption-data")) {
            return Err(encrypted("OpenDocument file"));
        }
        Ok(archive)
    }

    fn named(&self, name: &str) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        self.zip.borrow_mut().by_name(name).ok()?.take(MAX_DESCRIPTION_BYTES).read_to_end(&mut out).ok()?;
        Some(out)
    }

    /// What unpacking every member that is not too large by itself would give.
    fn declared_bytes(&self) -> u64 {
        let zip = self.zip.borrow();
        let sizes = (0..zip.len()).filter_map(|index| Some(zip.by_index_data(index).ok()?.size()));
        sizes.filter(|&size| self.budget.allow_part(size).is_ok()).fold(0, u64::saturating_add)
    }

    /// The member's bytes if they lie in the archive as they are, and None if they can be unpacked.
    fn stored(&self, index: usize) -> Result<Option<Bytes>> {
        let mut zip = self.zip.borrow_mut();
        let member = zip.by_index_raw(index).map_err(problem)?;
        match (member.compression(), member.data_start()) {
            _ if member.encrypted() => Err(encrypted("member of a ZIP archive")),
            (CompressionMethod::STORE, Some(start)) => Ok(Some(self.bytes.slice(start, member.compressed_size()))),
            (CompressionMethod::STORE | CompressionMethod::DEFLATE, _) => {
                self.budget.allow_part(member.size()).map(|()| None)
            }
            _ => Err(unsupported("a ZIP member that is compressed otherwise than by Deflate")),
        }
    }

    /// No more than the member declares, whatever its data would give.
    fn unpack(&self, index: usize, most: u64) -> Result<Vec<u8>> {
        let mut zip = self.zip.borrow_mut();
        let member = zip.by_index(index).map_err(problem)?;
        let declared = member.size();
        // The one byte more makes the reader reach its end, where it checks the CRC.
        let bytes = self.budget.unpack(member.take(most.min(declared + 1)), declared.min(most))?;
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
        let member = |(name, number): (&String, usize)| {
            let kind = self.office_format.map_or(Some(Kind::Member), |_| office::kind_of(name));
            Some(Member::new(number, kind.filter(|_| !name.ends_with('/'))?).named(Some(name)))
        };
        let members = self.names.iter().zip(1..).filter_map(member).collect();
        Ok(Listing { format: self.format().into(), members, warnings: Vec::new() })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let index = place(id, "", self.names.len())?;
        let bytes = self.stored(index)?.map_or_else(|| self.unpack(index, u64::MAX).map(Bytes::from), Ok)?;
        // A document names its pictures as it likes, so only an archive's names say what a file is meant to be.
        let name = Some(image_forensics_text::clean(&self.names[index], 1000)).filter(|_| self.office_format.is_none());
        Ok(Taken::Stored(bytes, name.or(Some(String::new()))))
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        let index = place(id, "", self.names.len())?;
        let head = self.stored(index)?.map(|bytes| bytes.read(0, HEAD_BYTES));
        head.map_or_else(|| self.unpack(index, HEAD_BYTES as u64), Ok).map(Glimpse::Head)
    }

    fn metadata(&self) -> Metadata {
        let members = office::DESCRIPTIONS.iter().filter(|_| self.office_format.is_some());
        let entries = members.filter_map(|name| self.named(name)).flat_map(|xml| office::entries(&xml)).collect();
        Metadata { entries, ..Metadata::default() }
    }
}
