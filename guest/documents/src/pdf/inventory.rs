//! Lists a PDF's parts: each page's pictures, the attachments, and the pictures that only earlier revisions have.

use super::drawn::{Drawn, Reader};
use super::parts::Parts;
use super::{joining, streams};
use crate::api::{Kind, Member, Result};
use crate::limits::Budget;
use hayro_syntax::object::{Dict, ObjectIdentifier, Stream};
use hayro_syntax::page::Page;
use image_forensics_pdf::digest::{Digest, Digests};
use image_forensics_pdf::file::{self, File, Revision};
use image_forensics_pdf::objects::{MAX_DEPTH, catalog, dictionaries, is_dynamic_form, text_of, xfa_streams};
use std::collections::{BTreeSet, HashMap, HashSet};

pub enum Content {
    /// It is of the latest revision unless another is named.
    Picture(Vec<Drawn>, Option<Revision>),
    Attachment(ObjectIdentifier),
}

#[derive(Default)]
pub struct Inventory {
    parts: Vec<(Member, Content)>,
    by_id: HashMap<String, usize>,
    pub gaps: Vec<String>,
}

struct Lister<'a> {
    inventory: Inventory,
    budget: &'a Budget,
    /// These are the attachments, and the nodes of their tree.
    seen: HashSet<ObjectIdentifier>,
    attachment_count: u32,
    unread_pages: BTreeSet<u32>,
}

/// This is what later revisions have, and an earlier one therefore need not list.
struct Known {
    pages: HashSet<Digest>,
    pictures: HashSet<Vec<u8>>,
}

fn xfa_gap(file: &hayro_syntax::Pdf, budget: &Budget) -> Option<String> {
    let holds_a_picture = |stream: &Stream| {
        let xml = streams::data(stream, budget);
        xml.is_ok_and(|xml| memchr::memmem::find(&xml, b"xfa:contentType=\"image").is_some())
    };
    (is_dynamic_form(file) || xfa_streams(file).iter().any(holds_a_picture)).then(|| {
        "It holds an XFA form, whose content and pictures we do not read. Print it to PDF in Adobe Reader.".into()
    })
}

impl Inventory {
    pub fn in_file(file: &File, budget: &Budget) -> Result<Self> {
        let (inventory, seen, unread_pages) = Default::default();
        let mut lister = Lister { inventory, budget, seen, attachment_count: 0, unread_pages };
        lister.latest(&file.latest)?;
        lister.earlier(file)?;
        let Lister { mut inventory, unread_pages, .. } = lister;
        inventory.gaps.extend(unread_pages.first().map(|first| {
            let count = unread_pages.len();
            format!("Pictures may be missing: the content of {count} of the pages cannot be read, from page {first}.")
        }));
        inventory.gaps.extend(xfa_gap(&file.latest, budget));
        Ok(inventory)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.parts.iter().map(|(member, _)| member)
    }

    pub fn get(&self, id: &str) -> Option<&(Member, Content)> {
        self.parts.get(*self.by_id.get(id)?)
    }
}

impl Lister<'_> {
    fn add(&mut self, member: Member, content: Content) -> Result<()> {
        self.inventory.by_id.insert(member.id.clone(), self.inventory.parts.len());
        self.inventory.parts.push((member, content));
        self.budget.allow_members(self.inventory.parts.len())
    }

    /// The pieces that are stored as files are parts too, for their digests. They only repeat the picture, unless they
    /// have metadata of their own.
    fn add_picture(&mut self, member: Member, pieces: Vec<Drawn>, revision: Option<Revision>) -> Result<()> {
        self.add(member.clone(), Content::Picture(pieces.clone(), revision))?;
        let stored =
            pieces.iter().zip(1..).filter(|(piece, _)| pieces.len() > 1 && piece.is_new && piece.traits.is_jpeg);
        for (piece, number) in stored {
            let kind = if piece.traits.has_exif { Kind::Embedded } else { Kind::Auxiliary };
            let member = Member { id: format!("{}.{number}", member.id), kind, ..member.clone() };
            self.add(member, Content::Picture(vec![piece.clone()], revision))?;
        }
        Ok(())
    }

    /// Gives the pictures that a page is the first to draw, each with its member.
    fn pictures(
        &mut self,
        reader: &mut Reader,
        parts: Parts,
        page: &Page,
        number: u32,
    ) -> Result<Vec<(Member, Vec<Drawn>)>> {
        let (read, (width, height)) = (reader.page(page)?, page.render_dimensions());
        if !read.is_whole {
            self.unread_pages.insert(number);
        }
        let pictures = joining::pictures(&read.drawn, f64::from(width * height), |pieces| parts.join(pieces));
        let new = pictures.into_iter().filter(|pieces| pieces.iter().any(|piece| piece.is_new));
        let member = |place| Member { page: Some(number), ..Member::new(format!("p{number}.{place}"), Kind::Embedded) };
        Ok(new.zip(1..).map(|(pieces, place): (_, u32)| (member(place), pieces.to_vec())).collect())
    }

    fn add_attachment(&mut self, file: &Dict, page: Option<u32>) -> Result<()> {
        let stream =
            file.get::<Dict>("EF").and_then(|streams| streams.get::<Stream>("UF").or_else(|| streams.get("F")));
        let Some(id) = stream.map(|stream| stream.obj_id()).filter(|&id| self.seen.insert(id)) else { return Ok(()) };
        self.attachment_count += 1;
        let member = Member::new(format!("a{}", self.attachment_count), Kind::Attachment);
        let name = text_of(file, "UF").or_else(|| text_of(file, "F"));
        self.add(Member { page, ..member.named(name.as_deref()) }, Content::Attachment(id))
    }

    fn attachments(&mut self, node: &Dict, depth: usize) -> Result<()> {
        for file in dictionaries(node, "Names").iter() {
            self.add_attachment(file, None)?;
        }
        for kid in dictionaries(node, "Kids") {
            if depth < MAX_DEPTH && kid.obj_id().is_some_and(|id| self.seen.insert(id)) {
                self.attachments(&kid, depth + 1)?;
            }
        }
        Ok(())
    }

    fn latest(&mut self, file: &hayro_syntax::Pdf) -> Result<()> {
        let (mut reader, parts) = (Reader::new(self.budget), Parts { file, budget: self.budget });
        for (page, number) in file.pages().iter().zip(1..) {
            for (member, pieces) in self.pictures(&mut reader, parts, page, number)? {
                self.add_picture(member, pieces, None)?;
            }
            for attached in dictionaries(page.raw(), "Annots").iter().filter_map(|note| note.get::<Dict>("FS")) {
                self.add_attachment(&attached, Some(number))?;
            }
        }
        let tree = catalog(file).get::<Dict>("Names").and_then(|names| names.get::<Dict>("EmbeddedFiles"));
        tree.map_or(Ok(()), |tree| self.attachments(&tree, 0))
    }

    fn revision(&mut self, file: &hayro_syntax::Pdf, revision: Revision, known: &mut Known) -> Result<()> {
        let (mut reader, parts) = (Reader::new(self.budget), Parts { file, budget: self.budget });
        let mut digests = Digests::new(file);
        for (page, number) in file.pages().iter().zip(1..) {
            if !known.pages.insert(digests.page(page)) {
                continue;
            }
            for (member, pieces) in self.pictures(&mut reader, parts, page, number)? {
                if known.pictures.insert(parts.digest(&pieces)) {
                    let member = Member { id: format!("r{}.{}", revision.number, member.id), ..member };
                    self.add_picture(member, pieces, Some(revision))?;
                }
            }
        }
        Ok(())
    }

    fn earlier(&mut self, file: &File) -> Result<()> {
        let mut revisions = file.revisions();
        if revisions.is_empty() {
            return Ok(());
        }
        self.inventory.gaps.extend(file::limit(&mut revisions));
        let (mut digests, parts) = (Digests::new(&file.latest), Parts { file: &file.latest, budget: self.budget });
        let pages = file.latest.pages().iter().map(|page| digests.page(page)).collect();
        let pictures = self.inventory.parts.iter().filter_map(|(_, content)| match content {
            Content::Picture(pieces, _) => Some(parts.digest(pieces)),
            Content::Attachment(_) => None,
        });
        let mut known = Known { pages, pictures: pictures.collect() };
        for revision in revisions {
            match file.up_to(revision.length) {
                Some(earlier) => self.revision(&earlier, revision, &mut known)?,
                None => self.inventory.gaps.push(format!("Its earlier revision {} cannot be read.", revision.number)),
            }
        }
        Ok(())
    }
}
