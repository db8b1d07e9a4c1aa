//! Cleans the service's text, which may echo the key or a path.

pub struct Redactor<'a> {
    /// The key, the path as given and its last component, in that order.
    pub secrets: [&'a str; 3],
}

fn ends_path(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ';'
}

fn starts_path(before: Option<char>, rest: &str) -> bool {
    let follows_word = before.is_some_and(|c| c.is_alphanumeric() || c == '_');
    match rest.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => !follows_word,
        [b'\\', b'\\', ..] => rest[2..].starts_with(|c| !ends_path(c)),
        [b'/', ..] => !follows_word && before != Some(':'),
        _ => false,
    }
}

impl Redactor<'_> {
    /// `limit` is in code points.
    pub fn clean(&self, text: &str, limit: usize) -> Option<String> {
        let spaced = text.replace(|c: char| c.is_ascii_control() && !"\t\n\r".contains(c), " ");
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        let text = secrets.fold(spaced.trim().to_owned(), |text, secret| text.replace(secret, "[redacted]"));
        let (mut out, mut at) = (String::new(), 0);
        while let Some(c) = text[at..].chars().next() {
            if starts_path(text[..at].chars().next_back(), &text[at..]) {
                out.push_str("[redacted-path]");
                at = text[at..].find(ends_path).map_or(text.len(), |length| at + length);
            } else {
                out.push(c);
                at += c.len_utf8();
            }
        }
        if out.chars().count() > limit {
            out = out.chars().take(limit - 1).chain(['…']).collect();
        }
        Some(out).filter(|out| !out.is_empty())
    }
}
