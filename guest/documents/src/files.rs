//! A container whose members have all been found when it is opened, as those of an e-mail or a TAR archive have.

use crate::api::{Coverage, Kind, Listing, Member, Result, no_such_part};
use crate::bytes::Bytes;
use crate::container::{Container, Metadata, Taken};
use crate::limits::Budget;
use image_forensics_core::metadata::Entry;
use std::collections::HashMap;

/// The whole name decides what a file is meant to be, so it may be longer here than in a listing.
const MAX_NAME: usize = 1000;

pub struct File {
    pub kind: Kind,
    pub name: Option<String>,
    /// The error says why this file alone cannot be read.
    pub content: Result<Bytes>,
}

impl File {
    pub fn new(kind: Kind, name: Option<String>, bytes: impl Into<Bytes>) -> Self {
        Self { kind, name, content: Ok(bytes.into()) }
    }
}

#[derive(Default)]
pub struct Files {
    format: &'static str,
    members: Vec<Member>,
    by_id: HashMap<String, File>,
    /// Each sentence names something that may hold a picture and is no member.
    pub gaps: Vec<String>,
    /// These are the names and values of its own metadata.
    pub headers: Vec<(&'static str, String)>,
}

pub fn stored(bytes: Bytes, name: Option<&str>) -> Taken {
    Taken::Stored(bytes, name.map(|name| image_forensics_text::clean(name, MAX_NAME)))
}

impl Files {
    pub fn new(format: &'static str) -> Self {
        Self { format, ..Self::default() }
    }

    pub fn add_as(&mut self, id: String, file: File, budget: &Budget) -> Result<()> {
        self.members.push(Member::new(&id, file.kind).named(file.name.as_deref()));
        self.by_id.insert(id, file);
        budget.allow_members(self.members.len())
    }

    /// The id is `prefix` and the file's place among all, from 1.
    pub fn add(&mut self, prefix: &str, file: File, budget: &Budget) -> Result<()> {
        self.add_as(format!("{prefix}{}", self.members.len() + 1), file, budget)
    }

    pub fn add_gap(&mut self, gap: Option<String>) {
        self.gaps.extend(gap.filter(|gap| !self.gaps.contains(gap)));
    }

    pub fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }
}

impl Container for Files {
    fn format(&self) -> &'static str {
        self.format
    }

    fn list(&self) -> Result<Listing> {
        Ok(Listing::of(self.format, self.members.clone()))
    }

    fn coverage(&self) -> Result<Coverage> {
        Ok(Coverage { gaps: self.gaps.clone(), ..Coverage::WHOLE })
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let file = self.by_id.get(id).ok_or_else(no_such_part)?;
        Ok(stored(file.content.clone()?, file.name.as_deref()))
    }

    fn metadata(&self) -> Metadata {
        let entries = self.headers.iter().map(|(name, value)| Entry::new("Mail", *name, value)).collect();
        Metadata { entries, ..Metadata::default() }
    }
}
