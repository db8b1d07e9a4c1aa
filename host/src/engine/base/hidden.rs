//! The one definition of unsafe text. The guests compile this file too: they escape what it names, and the host's
//! lifting refuses any result that still holds it.

use unicode_general_category::{GeneralCategory, get_general_category};

/// Says whether a character can steer a terminal, reorder a line, or hide words from a person that a model still reads.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, Unassigned};
    // Persian and Indic spelling and emoji need the two joiners.
    if matches!(c, '\u{200c}' | '\u{200d}') {
        return false;
    }
    // Variation selectors are marks, but their supplement can spell out whole bytes.
    ('\u{e0100}'..='\u{e01ef}').contains(&c)
        || matches!(get_general_category(c), Control | Format | LineSeparator | ParagraphSeparator | Unassigned)
}

/// Says whether a character must be escaped in a file's text, which may have tabs and several lines.
pub fn is_unsafe_in_text(c: char) -> bool {
    is_hidden(c) && !matches!(c, '\t' | '\n' | '\r')
}
