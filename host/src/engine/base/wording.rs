//! Small helpers for our own sentences. The guests compile this file too.

/// "1 row", "2 rows".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Counts what was not examined, of which some may be whole files and some parts.
pub fn count_of_gaps(number: usize) -> String {
    if number == 1 { "1 file or part".into() } else { format!("{number} files or parts") }
}

/// "a, b and c".
pub fn listed<T: AsRef<str>>(items: &[T]) -> String {
    match &items.iter().map(T::as_ref).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        few => few.concat(),
    }
}

/// A title as it stands within a sentence.
pub fn in_sentence(title: &str) -> String {
    let keeps_capital = title.starts_with("Content") || title.chars().nth(1).is_some_and(char::is_uppercase);
    let mut letters = title.chars();
    letters
        .next()
        .filter(|_| !keeps_capital)
        .map_or(title.into(), |first| first.to_lowercase().chain(letters).collect())
}
