//! What the targets of `documents.wasm` share.

use image_forensics_documents::api::{Content, Kind, Limits};
use image_forensics_documents::tree::Tree;

const LIMITS: Limits = Limits {
    max_depth: 3,
    max_members: 64,
    max_part_bytes: 1 << 20,
    max_unpacked_bytes: 4 << 20,
    max_pixels: 1 << 14,
    // No frame is listed, so that the libraries' video decoders stay out of it.
    max_key_frames: 0,
};

fn walk(tree: &Tree, id: &str) {
    let Ok(listing) = tree.members(id) else { return };
    for member in listing.members {
        assert!(member.id.starts_with(id) && member.seconds.is_none_or(f64::is_finite));
        match (member.kind != Kind::KeyFrame).then(|| tree.examine(&member.id)) {
            Some(Ok(Content::Container)) => walk(tree, &member.id),
            Some(Ok(Content::Picture(facts))) if facts.is_stored || member.kind == Kind::Embedded => {
                let _ = tree.extract(&member.id, false);
            }
            _ => {}
        }
    }
}

/// Lists and describes a file at every depth.
pub fn open(file: Vec<u8>) {
    let tree = Tree::new(file.into(), LIMITS);
    let _ = (tree.describe(), tree.examine(""));
    walk(&tree, "");
}
