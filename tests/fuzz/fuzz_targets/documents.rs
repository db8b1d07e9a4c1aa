//! Every container's members and metadata. Of what they hold, only the pixels that we unpack ourselves are decoded.
#![no_main]

use image_forensics_documents::api::{Content, Kind, Limits};
use image_forensics_documents::tree::Tree;

const LIMITS: Limits = Limits {
    max_depth: 3,
    max_members: 64,
    max_part_bytes: 1 << 20,
    max_unpacked_bytes: 4 << 20,
    max_pixels: 1 << 14,
    max_key_frames: 4,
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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let tree = Tree::new(bytes.to_vec().into(), LIMITS);
    let _ = tree.describe();
    walk(&tree, "");
});
