//! TAR archives. Their members stay where they are, so one may be larger than any one part.

use crate::api::{Kind, Result, damaged, unsupported};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use std::io::{Read, Seek};

const CUT: &str = "The archive is cut short or damaged, so members may be missing.";

/// Folders, links and devices have no content, and give None.
fn member(entry: &tar::Entry<impl Read>, archive: &Bytes) -> Option<File> {
    let (kind, bytes) = (entry.header().entry_type(), archive.slice(entry.raw_file_position(), entry.size()));
    let content = if kind.is_gnu_sparse() {
        Err(unsupported("a sparse member of a TAR archive"))
    } else if kind.is_pax_global_extensions() || entry.size() == 0 && !kind.is_file() {
        return None;
    } else if bytes.length < entry.size() {
        Err(damaged("member of a TAR archive", "the archive ends within it"))
    } else {
        Ok(bytes)
    };
    Some(File { kind: Kind::Member, name: Some(String::from_utf8_lossy(&entry.path_bytes()).into()), content })
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let (mut archive, mut files) = (tar::Archive::new(bytes.reader()), Files::new("TAR"));
    // Archives that were joined end to end have their closing zeros between them.
    archive.set_ignore_zeros(true);
    for entry in archive.entries_with_seek().map_err(|error| damaged("TAR archive", error))? {
        match entry {
            Ok(entry) => member(&entry, bytes).map_or(Ok(()), |file| files.add("", file, budget))?,
            Err(_) => files.add_gap(Some(CUT.into())),
        }
    }
    if archive.into_inner().stream_position().is_ok_and(|end| end > bytes.length) {
        files.add_gap(Some(CUT.into()));
    }
    Ok(files)
}
