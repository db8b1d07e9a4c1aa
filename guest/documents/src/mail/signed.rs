//! What S/MIME wraps a signed message or document in, as `smime.p7m` (RFC 5652). The signature is not verified.

use crate::api::{Kind, Result, damaged, encrypted};
use crate::bytes::Bytes;
use crate::files::{File, Files};
use crate::limits::Budget;
use asn1_rs::{Any, FromBer};

/// This is the identifier 1.2.840.113549.1.7.2. The other kinds of content that mail has are encrypted.
const SIGNED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
/// A string may be stored as pieces of pieces. Writers use one level.
const MAX_DEPTH: usize = 4;

fn children(mut rest: &[u8]) -> Option<Vec<Any<'_>>> {
    let mut all = Vec::new();
    while !rest.is_empty() {
        let (after, child) = Any::from_ber(rest).ok()?;
        all.push(child);
        rest = after;
    }
    Some(all)
}

fn child(within: &[u8], place: usize) -> Option<&[u8]> {
    Some(children(within)?.get(place)?.data)
}

fn join_pieces(pieces: &[u8], depth: usize, out: &mut Vec<u8>) -> Option<()> {
    for piece in children(pieces).filter(|_| depth < MAX_DEPTH)? {
        if piece.header.is_constructed() {
            join_pieces(piece.data, depth + 1, out)?;
        } else {
            out.extend(piece.data);
        }
    }
    Some(())
}

/// It is empty for a signature that is sent beside its message, as `smime.p7s` is.
fn signed_bytes(content_info: &[u8]) -> Option<Vec<u8>> {
    let signed_data = child(child(content_info, 1)?, 0)?;
    let (encapsulated, mut bytes) = (children(child(signed_data, 2)?)?, Vec::new());
    join_pieces(encapsulated.get(1).map_or(&[], |content| content.data), 0, &mut bytes)?;
    Some(bytes)
}

pub fn open(bytes: &Bytes, budget: &Budget) -> Result<Files> {
    let (file, broken) = (budget.load(bytes)?, || damaged("signed message", "it is damaged or cut short"));
    let content_info = Any::from_ber(&file).map_err(|_| broken())?.1.data;
    if child(content_info, 0) != Some(SIGNED_DATA) {
        return Err(encrypted("e-mail"));
    }
    let (content, mut signed) = (signed_bytes(content_info).ok_or_else(broken)?, Files::new("P7M"));
    if !content.is_empty() {
        signed.add("", File::new(Kind::Member, None, content), budget)?;
    }
    Ok(signed)
}
