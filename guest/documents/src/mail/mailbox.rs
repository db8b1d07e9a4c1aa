//! A mailbox. Its messages stay where they are, so it may be larger than any one part.

use super::mime::has_lone_returns;
use crate::api::{Kind, Result};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use image_forensics_core::containers::document::{HEAD_BYTES, after_separator};

const PIECE: usize = 1 << 20;

/// This says where a message's separating line starts, and where the message itself does.
struct Start {
    line: u64,
    message: u64,
}

/// Not every writer escapes a line of text that starts with "From ", so a separator is one that a message follows.
/// `text` starts at that line.
fn start_at(text: &[u8], line: u64) -> Option<Start> {
    let head = &text[..text.len().min(HEAD_BYTES)];
    Some(Start { line, message: line + (head.len() - after_separator(head)?.len()) as u64 })
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let mark: &[u8] = if has_lone_returns(&bytes.read(0, HEAD_BYTES)) { b"\rFrom " } else { b"\nFrom " };
    let mut starts = Vec::from_iter(start_at(&bytes.read(0, HEAD_BYTES), 0));
    for at in (0..bytes.length).step_by(PIECE) {
        let piece = bytes.read(at, PIECE + HEAD_BYTES);
        let lines = memchr::memmem::find_iter(&piece, mark).filter(|&offset| offset < PIECE);
        starts.extend(lines.filter_map(|offset| start_at(&piece[offset + 1..], at + offset as u64 + 1)));
        budget.allow_members(starts.len())?;
    }
    // Blank lines before the first separator make it turn up twice.
    starts.dedup_by_key(|start| start.message);
    let mut mailbox = Files::new("MBOX");
    for (at, start) in starts.iter().enumerate() {
        let end = starts.get(at + 1).map_or(bytes.length, |next| next.line);
        let message = bytes.slice(start.message, end.saturating_sub(start.message));
        mailbox.add("m", File::new(Kind::Member, None, message), budget)?;
    }
    Ok(mailbox)
}
