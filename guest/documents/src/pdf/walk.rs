//! Finds what a PDF's pages draw, in their order. A picture that is drawn again is found once.

use super::picture::Picture;
use super::{info, streams};
use crate::api::{Excess, Kind, Limit, Member, Problem, Result};
use crate::container::Taken;
use crate::limits::Budget;
use hayro_syntax::content::TypedIter;
use hayro_syntax::content::ops::TypedInstruction;
use hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Of forms within forms, and of the tree of attachments. Real files have under ten levels.
const MAX_DEPTH: usize = 48;

pub enum Source {
    Object(ObjectIdentifier),
    /// It lies in a page's content, which is not kept.
    Inline(Result<Taken>),
}

#[derive(Default)]
pub struct Inventory {
    parts: Vec<(Member, Source)>,
    by_id: HashMap<String, usize>,
    unread_pages: BTreeSet<u32>,
}

struct Walk<'a> {
    inventory: Inventory,
    budget: &'a Budget,
    seen: HashSet<ObjectIdentifier>,
    seen_inline: HashSet<String>,
    page: u32,
    on_page: u32,
    attachments: u32,
}

impl Inventory {
    pub fn in_file(file: &hayro_syntax::Pdf, budget: &Budget) -> Result<Self> {
        let (inventory, seen, seen_inline) = Default::default();
        let mut walk = Walk { inventory, budget, seen, seen_inline, page: 0, on_page: 0, attachments: 0 };
        for page in file.pages().iter() {
            (walk.page, walk.on_page) = (walk.page + 1, 0);
            walk.page(page)?;
        }
        let root = file.xref().get::<Dict>(file.xref().root_id());
        if let Some(tree) = root.and_then(|root| root.get::<Dict>("Names")?.get::<Dict>("EmbeddedFiles")) {
            walk.attachments(&tree, 0)?;
        }
        Ok(walk.inventory)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.parts.iter().map(|(member, _)| member)
    }

    pub fn get(&self, id: &str) -> Option<&(Member, Source)> {
        self.parts.get(*self.by_id.get(id)?)
    }

    pub fn gaps(&self) -> Vec<String> {
        let gap = |first| {
            let count = self.unread_pages.len();
            format!("Pictures may be missing: the content of {count} of the pages cannot be read, from page {first}.")
        };
        self.unread_pages.first().map(gap).into_iter().collect()
    }
}

/// The one stream, or each of an array or a dictionary of them.
fn streams_in(object: Option<Object>) -> Vec<Stream> {
    match object {
        Some(Object::Stream(stream)) => vec![stream],
        Some(Object::Array(streams)) => streams.filter_iter().collect(),
        Some(Object::Dict(states)) => states.keys().filter_map(|state| states.get(state)).collect(),
        _ => Vec::new(),
    }
}

/// Those among the items of an array.
fn dictionaries<'a>(holder: &Dict<'a>, key: &str) -> Vec<Dict<'a>> {
    holder.get::<Array>(key).map(|items| items.filter_iter().collect()).unwrap_or_default()
}

impl Walk<'_> {
    fn add(&mut self, member: Member, source: Source) -> Result<()> {
        self.inventory.by_id.insert(member.id.clone(), self.inventory.parts.len());
        self.inventory.parts.push((member, source));
        self.budget.allow_members(self.inventory.parts.len())
    }

    fn add_picture(&mut self, source: Source) -> Result<()> {
        self.on_page += 1;
        let id = format!("p{}.{}", self.page, self.on_page);
        self.add(Member { page: Some(self.page), ..Member::new(id, Kind::Embedded) }, source)
    }

    fn add_attachment(&mut self, file: &Dict, page: Option<u32>) -> Result<()> {
        let stream =
            file.get::<Dict>("EF").and_then(|streams| streams.get::<Stream>("UF").or_else(|| streams.get("F")));
        let Some(id) = stream.map(|stream| stream.obj_id()).filter(|&id| self.seen.insert(id)) else { return Ok(()) };
        let name = ["UF", "F"].iter().find_map(|key| file.get::<hayro_syntax::object::String>(key));
        self.attachments += 1;
        let member = Member::new(format!("a{}", self.attachments), Kind::Attachment);
        self.add(
            Member { page, ..member.named(name.map(|text| info::text(text.as_bytes())).as_deref()) },
            Source::Object(id),
        )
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

    fn page(&mut self, page: &Page) -> Result<()> {
        self.content(&streams_in(page.raw().get("Contents")), page.resources(), 0)?;
        for note in dictionaries(page.raw(), "Annots") {
            for look in streams_in(note.get::<Dict>("AP").and_then(|looks| looks.get("N"))) {
                self.draw(&look, page.resources(), 0)?;
            }
            if let Some(file) = note.get::<Dict>("FS") {
                self.add_attachment(&file, Some(self.page))?;
            }
        }
        Ok(())
    }

    /// An image, a form or a pattern.
    fn draw<'a>(&mut self, object: &Stream<'a>, outer: &Resources<'a>, depth: usize) -> Result<()> {
        if !self.seen.insert(object.obj_id()) {
            return Ok(());
        } else if object.dict().get::<Name>("Subtype").is_some_and(|kind| kind.as_str() == "Image") {
            return self.add_picture(Source::Object(object.obj_id()));
        }
        let inner = object.dict().get("Resources").map(Resources::new);
        self.content(std::slice::from_ref(object), inner.as_ref().unwrap_or(outer), depth + 1)
    }

    fn inline(&mut self, image: &Stream, resources: &Resources) -> Result<()> {
        let picture = Picture::new(image, Some(resources), self.budget);
        if !self.seen_inline.insert(picture.digest()) {
            return Ok(());
        }
        let taken = picture.take();
        if let Ok(Taken::Decoded(pixels, _)) = &taken {
            self.budget.spend(pixels.data.len() as u64)?;
        }
        self.add_picture(Source::Inline(taken))
    }

    /// An instruction may run on from one stream into the next.
    fn joined(&mut self, pieces: &[Stream], depth: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        for piece in pieces {
            match streams::data(piece, self.budget) {
                Ok(data) if depth < MAX_DEPTH => content.extend(data.iter().chain(b"\n")),
                Err(all @ Problem::OverLimit(Excess { limit: Limit::UnpackedBytes, .. })) => return Err(all),
                _ => _ = self.inventory.unread_pages.insert(self.page),
            }
        }
        Ok(content)
    }

    fn content(&mut self, pieces: &[Stream], resources: &Resources, depth: usize) -> Result<()> {
        let content = self.joined(pieces, depth)?;
        let mut instructions = TypedIter::new(&content);
        while let Some(instruction) = instructions.next() {
            let drawn = match instruction {
                TypedInstruction::XObject(object) => resources.get_x_object(object.0),
                TypedInstruction::NonStrokeColorNamed(fill) => {
                    fill.1.and_then(|name| resources.get_pattern(name)?.into_stream())
                }
                TypedInstruction::InlineImage(image) => self.inline(image.0, resources).map(|()| None)?,
                _ => None,
            };
            if let Some(object) = &drawn {
                self.draw(object, resources, depth)?;
            }
        }
        Ok(())
    }
}
