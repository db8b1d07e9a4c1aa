//! Digests of what a page is made of. They do not depend on how the file numbers its objects, so equal digests spare
//! drawing a page of two files, or of two revisions.

use crate::objects::{MAX_DEPTH, catalog, dictionaries, holder_of, xfa_streams};
use hayro_syntax::Pdf;
use hayro_syntax::object::{Dict, MaybeRef, Object, ObjectIdentifier};
use hayro_syntax::page::Page;
use sha2::{Digest as _, Sha256};
use std::collections::HashMap;

pub type Digest = [u8; 32];

const CONTENT_KEYS: [&str; 7] = ["Contents", "Resources", "MediaBox", "CropBox", "Rotate", "Group", "UserUnit"];
const ANNOTATION_KEYS: [&str; 13] =
    ["Subtype", "Rect", "F", "AP", "AS", "Contents", "V", "C", "IC", "QuadPoints", "InkList", "L", "Vertices"];
/// These lead out of what is drawn, and on to the whole file.
const LEFT_OUT_KEYS: [&str; 5] = ["Parent", "P", "Reference", "PieceInfo", "Metadata"];

pub struct Digests<'a> {
    file: &'a Pdf,
    known: HashMap<ObjectIdentifier, Digest>,
}

impl<'a> Digests<'a> {
    pub fn new(file: &'a Pdf) -> Self {
        Self { file, known: HashMap::new() }
    }

    fn of_object(&mut self, id: ObjectIdentifier, depth: usize) -> Digest {
        if let Some(known) = self.known.get(&id) {
            return *known;
        }
        // An object that leads back to itself meets this.
        self.known.insert(id, Digest::default());
        let digest = self.file.xref().get(id).map(|object| self.of_value(MaybeRef::NotRef(object), depth + 1));
        self.known.insert(id, digest.unwrap_or_default());
        digest.unwrap_or_default()
    }

    fn add_entries(&mut self, entries: &Dict, depth: usize, digest: &mut Sha256) {
        for (key, value) in entries.entries().filter(|(key, _)| !LEFT_OUT_KEYS.contains(&key.as_str())) {
            digest.update(&key[..]);
            digest.update(self.of_value(value, depth + 1));
        }
    }

    fn of_value(&mut self, value: MaybeRef<Object>, depth: usize) -> Digest {
        let mut digest = Sha256::new();
        match value {
            _ if depth > 4 * MAX_DEPTH => {}
            MaybeRef::Ref(reference) => return self.of_object(reference.into(), depth),
            MaybeRef::NotRef(Object::Dict(entries)) => self.add_entries(&entries, depth, &mut digest),
            MaybeRef::NotRef(Object::Stream(stream)) => {
                self.add_entries(stream.dict(), depth, &mut digest);
                digest.update(stream.raw_data());
            }
            MaybeRef::NotRef(Object::Array(items)) => {
                for item in items.raw_iter() {
                    digest.update(self.of_value(item, depth + 1));
                }
            }
            MaybeRef::NotRef(Object::String(string)) => digest.update(string.as_bytes()),
            MaybeRef::NotRef(plain) => digest.update(plain.to_string()),
        }
        digest.finalize().into()
    }

    fn add_keys(&mut self, node: &Dict, keys: &[&str], digest: &mut Sha256) {
        for key in keys {
            let value = holder_of(node, key).get_raw(key);
            digest.update(value.map(|value| self.of_value(value, 0)).unwrap_or_default());
        }
    }

    /// Gives the digest of an image or any other object.
    pub fn object(&mut self, id: ObjectIdentifier) -> Digest {
        self.of_object(id, 0)
    }

    /// This covers a page without its annotations, and the layers that are switched on.
    pub fn content(&mut self, page: &Page) -> Digest {
        let mut digest = Sha256::new();
        self.add_keys(page.raw(), &CONTENT_KEYS, &mut digest);
        self.add_keys(&catalog(self.file), &["OCProperties"], &mut digest);
        digest.finalize().into()
    }

    pub fn annotations(&mut self, annotations: &[Dict]) -> Digest {
        let mut digest = Sha256::new();
        for annotation in annotations {
            self.add_keys(annotation, &ANNOTATION_KEYS, &mut digest);
        }
        digest.finalize().into()
    }

    /// This covers a page with its annotations.
    pub fn page(&mut self, page: &Page) -> Digest {
        Sha256::digest([self.content(page), self.annotations(&dictionaries(page.raw(), "Annots"))].concat()).into()
    }

    pub fn xfa(&mut self) -> Vec<Digest> {
        xfa_streams(self.file).iter().map(|stream| self.object(stream.obj_id())).collect()
    }
}
