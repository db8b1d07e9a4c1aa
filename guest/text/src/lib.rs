//! Makes text from a file safe to hand on: bounded, with nothing that steers a terminal. `bills` finds the sums in it.

pub mod bills;

// The packaged host has no guest sources, so the files that both compile lie on its side.
#[path = "../../../host/src/engine/base/hidden.rs"]
mod hidden;
#[path = "../../../host/src/engine/base/wording.rs"]
pub mod wording;

/// Escapes the characters that are unsafe, and cuts the result to `limit` bytes.
pub fn clean(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if hidden::is_unsafe_in_text(c) {
            out.extend(c.escape_unicode());
        } else {
            out.push(c);
        }
        if out.len() > limit {
            out.truncate(out.floor_char_boundary(limit - '…'.len_utf8()));
            out.push('…');
            break;
        }
    }
    out
}
