//! Reads the lines of a hash list as people keep them: bare, prefixed, as `sha256sum` prints them, or as CSV.

use crate::engine::file::Algorithm::{self, Md5, Pdq, Phash, Sha1, Sha256};
use std::borrow::Cow;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// Hashes that have the length of one of ours, and would silently never match.
const FOREIGN: [&str; 9] = ["ahash", "dhash", "whash", "blockhash", "sha512", "sha384", "sha224", "photodna", "tmk"];
/// Of a word in a title or a header. A longer run of hex digits was meant as a hash.
const MAX_INNOCENT_DIGITS: usize = 11;

/// What a word or a column's name says of the hash that goes with it.
#[derive(Clone, Copy, PartialEq)]
enum Named {
    Ours(Algorithm),
    Foreign,
    AnyHash,
}

fn named(text: &str) -> Option<Named> {
    /// "HASH_VIDEO_MD5" and "Perceptual hash (pHash)" fit.
    const MAX_LENGTH: usize = 30;
    const FILLERS: [&str; 13] = [
        "hash",
        "hashes",
        "hex",
        "value",
        "digest",
        "sum",
        "checksum",
        "photo",
        "image",
        "video",
        "file",
        "perceptual",
        "",
    ];
    let plain = Some(text)
        .filter(|text| text.len() <= MAX_LENGTH)?
        .to_lowercase()
        .replace("sha-", "sha")
        .replace("sha_", "sha");
    let mut words = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !FILLERS.contains(word));
    match (words.next().map(|word| word.trim_end_matches("sum")), words.next()) {
        (None, _) => ["hash", "digest", "checksum"].iter().any(|word| plain.contains(word)).then_some(Named::AnyHash),
        (Some(word), None) if FOREIGN.contains(&word) => Some(Named::Foreign),
        (Some(word), None) => {
            [Md5, Sha1, Sha256, Phash, Pdq].into_iter().find(|algorithm| algorithm.name() == word).map(Named::Ours)
        }
        _ => None,
    }
}

/// Split at commas, semicolons, tabs and bars outside double quotes.
fn fields(line: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_separator = move |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && SEPARATORS.contains(&c)
    };
    line.split(is_separator).map(|field| field.trim().trim_start_matches("=\"").trim_matches('"').trim()).collect()
}

/// Says whether a line ends within a quoted cell. An inch mark in the middle of a cell opens none.
fn ends_in_quotes(line: &str) -> bool {
    let opens_cell =
        || line.rsplit(SEPARATORS).find(|piece| piece.contains('"')).is_some_and(|piece| piece.starts_with('"'));
    line.matches('"').count() % 2 == 1 && opens_cell()
}

/// Gives each line with its number. A spreadsheet's cell with line breaks in it keeps its row together.
pub fn numbered(text: &str) -> impl Iterator<Item = (Cow<'_, str>, u32)> {
    /// A quote that is still open after these was a slip.
    const MAX_FURTHER: usize = 20;
    let mut lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    std::iter::from_fn(move || {
        let (line, number) = lines.next()?;
        let closing =
            || lines.clone().take(MAX_FURTHER).position(|(following, _)| following.matches('"').count() % 2 == 1);
        let further = ends_in_quotes(line).then(closing).flatten().map_or(0, |at| at + 1);
        Some((lines.by_ref().take(further).fold(Cow::from(line), |row, (more, _)| row + " " + more), number))
    })
}

/// The algorithms that a hash of these digits can be.
fn fitting(word: &str) -> Option<(&str, &'static [Algorithm])> {
    let digits = word.trim_matches(['\'', '\\']).trim_start_matches("0x").trim_start_matches("0X");
    let algorithms: &[_] = match digits.len() {
        16 => &[Phash],
        32 => &[Md5],
        40 => &[Sha1],
        64 => &[Pdq, Sha256],
        _ => return None,
    };
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some((digits, algorithms))
}

/// A hash within one field.
struct Find<'a> {
    digits: &'a str,
    algorithms: &'static [Algorithm],
    name: Option<Named>,
    /// The rest of the field.
    label: &'a str,
}

fn find<'a>(field: &'a str) -> Option<Find<'a>> {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, ':' | '=');
    let of = |word: &'a str, name, label: &'a str| {
        let label = label.trim_matches(is_gap).trim_start_matches(['*', '#', '(']).trim_end_matches(')').trim();
        fitting(word).map(|(digits, algorithms)| Find { digits, algorithms, name, label })
    };
    let split = |text: &'a str| text.split_once(is_gap).map_or((text, ""), |(a, b)| (a, b.trim_start_matches(is_gap)));
    let (first, rest) = split(field);
    of(first, None, rest).or_else(|| {
        let ((second, label), (front, last)) = (split(rest), field.rsplit_once(is_gap)?);
        match named(first) {
            None => of(last, None, front),
            name => of(second, name, label).or_else(|| of(last, name, front.get(first.len()..)?)),
        }
    })
}

pub enum Line<'a> {
    /// The line is blank, a comment, a title or a header.
    Other,
    /// The line has these hashes with their digits, and this label.
    Hashes(Vec<(Algorithm, &'a str)>, String),
    Bad(&'static str),
}

#[derive(Default)]
pub struct Reader {
    /// What the header calls each column, if it names any hash.
    columns: Vec<Option<Named>>,
    has_begun: bool,
}

impl Reader {
    fn without_hash<'a>(&mut self, line: &str, fields: &[&str]) -> Line<'a> {
        let columns: Vec<_> = fields.iter().map(|field| named(field)).collect();
        let is_mangled = line.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() > MAX_INNOCENT_DIGITS)
            || line.contains("E+");
        let is_header = columns.iter().any(Option::is_some) && (!self.has_begun || columns == self.columns);
        match (is_mangled, is_header) {
            (false, true) => self.columns = columns,
            (false, false) if !self.has_begun => {}
            _ => return Line::Bad("it holds no hash of 16, 32, 40 or 64 hex digits"),
        }
        Line::Other
    }

    /// Under a header only the columns of hashes count, as a name or an id may look like one.
    fn finds<'a>(&self, fields: &[&'a str]) -> Vec<Option<Find<'a>>> {
        let mut finds: Vec<_> = fields.iter().map(|field| find(field)).collect();
        let column = |at: usize| self.columns.get(at).copied().flatten();
        let is_named = |at: usize| column(at).is_some_and(|name| name != Named::Foreign);
        let is_id = |hash: &Find| hash.digits.len() == 16 && hash.digits.bytes().all(|byte| byte.is_ascii_digit());
        if finds.iter().enumerate().any(|(at, hash)| hash.is_some() && is_named(at)) {
            for (_, hash) in finds.iter_mut().enumerate().filter(|(at, _)| !is_named(*at)) {
                *hash = None;
            }
        } else if finds.iter().flatten().any(|hash| !is_id(hash)) {
            for hash in finds.iter_mut() {
                hash.take_if(|hash| is_id(hash));
            }
        }
        for (at, hash) in finds.iter_mut().enumerate() {
            if let Some(hash) = hash {
                hash.name = hash.name.or(column(at).filter(|&name| name != Named::AnyHash));
            }
        }
        finds
    }

    pub fn read<'a>(&mut self, line: &'a str) -> Line<'a> {
        let line = line.trim().trim_start_matches('\u{feff}');
        let fields = fields(line);
        if fields.iter().all(|field| field.is_empty())
            || ["#", "//", "```"].iter().any(|mark| fields[0].starts_with(mark))
        {
            return Line::Other;
        }
        let finds = self.finds(&fields);
        if finds.iter().all(Option::is_none) {
            return self.without_hash(line, &fields);
        }
        self.has_begun = true;
        let (mut labels, mut kind, mut hashes) = (Vec::new(), None, Vec::new());
        for (field, hash) in fields.iter().zip(&finds) {
            match (hash, hash.is_none().then(|| named(field)).flatten()) {
                (Some(hash), _) => labels.push(hash.label),
                (None, None | Some(Named::AnyHash)) => labels.push(field),
                (None, name) => kind = name,
            }
        }
        for Find { digits, algorithms, name, .. } in finds.into_iter().flatten() {
            match name.or(kind) {
                Some(Named::Foreign) => return Line::Bad("its kind of hash is not PDQ, pHash, MD5, SHA-1 or SHA-256"),
                Some(Named::Ours(algorithm)) if algorithms.contains(&algorithm) => hashes.push((algorithm, digits)),
                Some(Named::Ours(_)) => return Line::Bad("its hash is not as long as that kind is"),
                _ => hashes.extend(algorithms.iter().map(|&algorithm| (algorithm, digits))),
            }
        }
        labels.retain(|label| !label.is_empty());
        Line::Hashes(hashes, labels.join(", ").replace("\"\"", "\""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `$N` stands for N hex digits.
    fn read(text: &str) -> Vec<String> {
        let text = [16, 31, 32, 40, 64]
            .iter()
            .fold(text.to_owned(), |text, &n| text.replace(&format!("${n}"), &"aB3".repeat(22)[..n]));
        let mut reader = Reader::default();
        let shown = |(line, _): (Cow<str>, _)| match reader.read(&line) {
            Line::Other => None,
            Line::Bad(_) => Some("bad".into()),
            Line::Hashes(all, label) => {
                Some(format!("{} {label}", all.iter().map(|hash| hash.0.name()).collect::<Vec<_>>().join("+")))
            }
        };
        numbered(&text).filter_map(shown).collect()
    }

    #[test]
    fn each_form_of_line_gives_its_algorithm_and_label() {
        for (text, expected) in [
            ("$64", "pdq+sha256 "),
            ("PDQ $64", "pdq "),
            ("sha-256:$64 old case", "sha256 old case"),
            ("$64,cat.jpg", "pdq+sha256 cat.jpg"),
            ("$32  *my photo.jpg", "md5 my photo.jpg"),
            ("SHA1 (a b.jpg) = $40", "sha1 a b.jpg"),
            ("a.jpg 0x$16", "phash a.jpg"),
            ("1234567890123456;HASH_PDQ;\"$64\";\"a; \"\"b\"\" c\"", "pdq 1234567890123456, a; \"b\" c"),
            (
                "Known images\n\nname,SHA-256,MD5,dhash\n$32,$64,$32,x\n,,,\n# done",
                "sha256+md5 aB3aB3aB3aB3aB3aB3aB3aB3aB3aB3aB, x",
            ),
            ("```csv\nnote,md5\n\"two\r\nlines\",$32\n```", "md5 two lines"),
            ("hash\ttype\n$64\tsha256", "sha256 "),
        ] {
            assert_eq!(read(text), [expected], "{text}");
        }
    }

    #[test]
    fn what_would_never_match_is_a_bad_line() {
        for text in ["$31", "pdq $32", "dhash $16", "1.23457E+15", "md5\n$40"] {
            assert_eq!(read(text), ["bad"], "{text}");
        }
        assert_eq!(read("$32,5\" print\n$40,7\" print").len(), 2);
        assert_eq!(read("$32\noops"), ["md5 ", "bad"]);
    }
}
