//! Finds the hashes in a line of a list. The rule is one: every run of 16, 32, 40 or 64 hex digits is a hash of each
//! kind that has this length, whatever surrounds it. Something that is no hash then simply never matches.

use crate::engine::file::Algorithm::{self, Md5, Pdq, Phash, Sha1, Sha256};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// These kinds have hashes that we do not compute, some of which have the length of one of ours.
const FOREIGN_KINDS: [&str; 7] = ["ahash", "dhash", "whash", "blockhash", "sha512", "sha3", "photodna"];
/// The last group of a UUID has twelve digits. A longer run was meant as a hash.
const MAX_INNOCENT_DIGITS: usize = 12;

fn algorithms_of(digits: &str) -> &'static [Algorithm] {
    match digits.len() {
        16 => &[Phash],
        32 => &[Md5],
        40 => &[Sha1],
        64 => &[Pdq, Sha256],
        _ => &[],
    }
}

fn hex_runs(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_ascii_hexdigit()).filter(|run| !run.is_empty())
}

pub fn hashes(line: &str) -> impl Iterator<Item = (Algorithm, &str)> {
    hex_runs(line).flat_map(|digits| algorithms_of(digits).iter().map(move |&algorithm| (algorithm, digits)))
}

/// Gives each line with its number. Old Macs end one with a carriage return alone.
pub fn numbered(text: &str) -> impl Iterator<Item = (&str, u32)> {
    text.lines().flat_map(|line| line.split('\r')).zip(1..)
}

/// Says whether a line seems meant to hold a hash that it does not. Beside a hash, that takes a long run of digits of
/// another length. Without one, it is enough that the line has a digit and nothing but a hash or a number could be spelled so.
pub fn is_mangled(line: &str) -> bool {
    /// Base64 of the shortest digest has this many letters.
    const MIN_BASE64: usize = 22;
    let is_cut = |run: &str| run.len() > MAX_INNOCENT_DIGITS && algorithms_of(run).is_empty();
    if hashes(line).next().is_some() {
        return hex_runs(line).any(|run| is_cut(run) && run.contains(char::is_alphabetic));
    }
    let is_base64 =
        |word: &str| word.len() >= MIN_BASE64 && word.contains(char::is_numeric) && word.contains(char::is_uppercase);
    let is_bare = line.contains(char::is_numeric)
        && line.chars().all(|letter| letter.is_ascii_hexdigit() || " :-".contains(letter));
    // A spreadsheet takes a hash of decimal digits for a number, and saves it as 1.23E+15.
    is_bare
        || line.contains("E+")
        || hex_runs(line).any(is_cut)
        || line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/".contains(letter)).any(is_base64)
}

/// Gives a kind of hash that the list names and that we do not compute.
pub fn foreign_kind(text: &str) -> Option<&'static str> {
    /// A header or the first prefixes name it.
    const HEAD_BYTES: usize = 4096;
    let head = text[..text.floor_char_boundary(HEAD_BYTES)].to_lowercase().replace("sha-", "sha");
    let words: Vec<_> = head.split(|letter: char| !letter.is_alphanumeric()).collect();
    FOREIGN_KINDS.into_iter().find(|kind| words.contains(kind))
}

/// Gives a cell without its hashes, and without the name of their kind.
fn without_hashes(cell: &str) -> String {
    let is_hash = |word: &&str| {
        hashes(word).any(|(_, digits)| word.trim_matches(|c: char| !c.is_alphanumeric()).ends_with(digits))
    };
    let is_kind = |word: &&str| {
        let plain = word.replace(['-', ':'], "");
        [Md5, Sha1, Sha256, Phash, Pdq].iter().any(|algorithm| plain.eq_ignore_ascii_case(algorithm.name()))
    };
    let words: Vec<_> =
        cell.split_whitespace().filter(|word| !is_hash(word) && !is_kind(word) && *word != "=").collect();
    words.join(" ")
}

/// Gives what else a line says, tidied for a reader. No hash depends on this.
pub fn label(line: &str) -> String {
    let mut is_quoted = false;
    let is_separator = move |letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && SEPARATORS.contains(&letter)
    };
    let cells = line.split(is_separator).map(|cell| without_hashes(cell.trim().trim_matches('"')));
    // `sha256sum` marks a binary file with a star.
    let cells: Vec<_> =
        cells.map(|cell| cell.trim_start_matches('*').replace("\"\"", "\"")).filter(|cell| !cell.is_empty()).collect();
    cells.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `$N` stands for N hex digits.
    fn spelled(line: &str) -> String {
        [16, 31, 32, 40, 64].iter().fold(line.into(), |line, &n| line.replace(&format!("${n}"), &"aB3".repeat(22)[..n]))
    }

    #[test]
    fn each_form_of_line_gives_its_algorithms_and_label() {
        for (line, expected) in [
            ("$64", "pdq+sha256 "),
            ("sha-256:$64 old case", "pdq+sha256 old case"),
            ("$32  *my photo.jpg", "md5 my photo.jpg"),
            ("SHA1 (a b.jpg) = $40", "sha1 (a b.jpg)"),
            ("a.jpg 0x$16", "phash a.jpg"),
            ("#1002,$32", "md5 #1002"),
            ("//nas/a.jpg;$32;$40", "md5+sha1 //nas/a.jpg"),
            ("dent, left door;$32", "md5 dent, left door"),
            ("7;\"$32\";\"a; \"\"b\"\" c\"", "md5 7, a; \"b\" c"),
        ] {
            let line = spelled(line);
            let algorithms: Vec<_> = hashes(&line).map(|(algorithm, _)| algorithm.name()).collect();
            assert_eq!(format!("{} {}", algorithms.join("+"), label(&line)), expected);
            assert!(!is_mangled(&line), "{line}");
        }
    }

    #[test]
    fn nothing_around_a_hash_can_lose_it() {
        let mut rng = fastrand::Rng::with_seed(28);
        let surroundings =
            ["#", "//", "\"", "'", ",", ";", "\t", " ", "=", "md5:", "0x", "{", "dhash ", "é", "_", "\\x"];
        for _ in 0..2000 {
            let mut noise =
                || (0..rng.usize(1..6)).map(|_| surroundings[rng.usize(..surroundings.len())]).collect::<String>();
            let line = spelled(&format!("{}$40 {}$32 {}", noise(), noise(), noise()));
            assert_eq!(hashes(&line).map(|(algorithm, _)| algorithm).collect::<Vec<_>>(), [Sha1, Md5], "{line}");
        }
    }

    #[test]
    fn what_would_never_match_is_a_bad_line_and_a_title_is_not() {
        for line in ["$31", "$32,$31", "1.23457E+15", "12ab", "rL0Y20zC+Fzt72VPzMSk2A==", "ab 12 cd 34"] {
            assert!(is_mangled(&spelled(line)), "{line}");
        }
        for line in ["Known images, 2024", "name,SHA-256,MD5", "# checked on 3 May", "$32,1700000000000", "  },", ""] {
            assert!(!is_mangled(&spelled(line)), "{line}");
        }
    }
}
