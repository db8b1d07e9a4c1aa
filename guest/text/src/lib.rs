//! Makes text from a file safe to hand on: bounded, with nothing that steers a terminal.

/// Escapes control and bidirectional characters, and cuts the result to `limit` bytes.
pub fn clean(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for c in text.chars() {
        let steers = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
        if steers || c.is_control() && !matches!(c, '\t' | '\n' | '\r') {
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
