//! Tells the text that is particular to one case, as an invoice is and a page of terms is not, and its sums from its words.

/// `wit/types.wit` states this.
const MAX_WORDS: usize = 5000;
/// A line of a sentence has more words than this, and a column or a total has fewer.
const MAX_WORDS_BESIDE_A_SUM: usize = 6;
/// With fewer words a page's own content is a picture, which is matched as one.
const MIN_WORDS: usize = 6;

const CURRENCY_SIGNS: [char; 12] = ['$', '€', '£', '¥', '￥', '₹', '₩', '₺', '₽', '₪', '円', '元'];
const CURRENCIES: &str = "eur usd gbp chf jpy cad aud nzd sek nok dkk pln czk huf inr cny brl mxn zar kr zł kč rs r";
/// A whole number at the end of a line with one of these words is a sum too.
const TOTALS: &str = "total subtotal sum amount due balance summe gesamt betrag montant importe totale totaal";
/// A line with one of these words tells when a copy was printed.
const PRINTED: &str = "printed reprinted gedruckt druckdatum imprimé impreso stampato afgedrukt";

fn is_among(word: &str, list: &str) -> bool {
    let word = word.trim_matches(|character: char| !character.is_alphanumeric()).to_lowercase();
    list.split(' ').any(|known| known == word)
}

fn is_currency(word: &str) -> bool {
    word.trim_matches(CURRENCY_SIGNS).is_empty() || is_among(word, CURRENCIES)
}

/// Gives the number in a word such as `$1,180.00`, `(12.50)` or `EUR45,-`, and whether a currency is written on it.
fn number_in(word: &str) -> Option<(&str, bool)> {
    let (start, end) = (word.find(|c: char| c.is_ascii_digit())?, word.rfind(|c: char| c.is_ascii_digit())? + 1);
    let around =
        [&word[..start], &word[end..]].map(|side| side.trim_matches(['(', ')', '-', '−', '+', ',', '.', '*', ':']));
    let is_number = word[start..end].chars().all(|c| c.is_ascii_digit() || ".,'’".contains(c));
    let is_money = around.iter().any(|side| !side.is_empty()) || word.ends_with(",-") || word.ends_with(".-");
    (is_number && around.iter().all(|side| is_currency(side))).then_some((&word[start..end], is_money))
}

/// Says whether a number has cents or groups of thousands, and is no date.
fn is_written_as_money(number: &str) -> bool {
    let groups: Vec<_> = number.split(['.', ',', '\'', '’']).map(str::len).collect();
    match groups[..] {
        [_, 2] => true,
        [1..=3, ref middle @ .., last @ (2 | 3)] => {
            middle.iter().all(|&length| length == 3 || length == 2 && last == 3)
        }
        _ => false,
    }
}

pub fn is_sum(word: &str) -> bool {
    number_in(word).is_some_and(|(number, has_currency)| has_currency || is_written_as_money(number))
}

fn is_sum_in(line: &[&str], at: usize) -> bool {
    let is_beside_currency = || line[at.saturating_sub(1)..line.len().min(at + 2)].iter().any(|word| is_currency(word));
    let is_total = || at + 1 == line.len() && line[at.saturating_sub(2)..at].iter().any(|word| is_among(word, TOTALS));
    is_sum(line[at]) || number_in(line[at]).is_some() && (is_beside_currency() || is_total())
}

fn digit_count(word: &str) -> usize {
    word.bytes().filter(u8::is_ascii_digit).count()
}

/// Gathers a text line by line.
#[derive(Default)]
pub struct Wording {
    words: Vec<u32>,
    sums: Vec<u32>,
    has_sum_apart: bool,
    has_date_or_number: bool,
}

impl Wording {
    /// Takes a line as its phrases, which are the stretches of words that stand together.
    pub fn add_line(&mut self, phrases: &[Vec<&str>]) {
        let line = phrases.concat();
        if line.iter().any(|word| is_among(word, PRINTED)) {
            return;
        }
        let has_sum = (0..line.len()).any(|at| is_sum_in(&line, at));
        let phrase_lengths = phrases.iter().flat_map(|phrase| std::iter::repeat_n(phrase.len(), phrase.len()));
        for (at, (word, phrase_length)) in line.iter().zip(phrase_lengths).enumerate() {
            // A quantity changes with its sum, and so do the thousands of one that is written with a space.
            let (is_sum, is_quantity) =
                (is_sum_in(&line, at), has_sum && word.len() <= 3 && digit_count(word) == word.len());
            let is_above_zero = word.contains(|digit| ('1'..='9').contains(&digit));
            self.has_sum_apart |= is_sum && is_above_zero && phrase_length <= MAX_WORDS_BESIDE_A_SUM;
            self.has_date_or_number |= !is_sum && digit_count(word) >= 4;
            let checksums = if is_sum || is_quantity { &mut self.sums } else { &mut self.words };
            checksums.extend((checksums.len() < MAX_WORDS).then(|| crc32fast::hash(word.as_bytes())));
        }
    }

    /// Gives the sorted checksums of its words and of its sums, if it is a bill.
    pub fn into_bill(mut self) -> Option<[Vec<u32>; 2]> {
        self.words.sort_unstable();
        self.sums.sort_unstable();
        (self.has_sum_apart && self.has_date_or_number && self.words.len() >= MIN_WORDS)
            .then_some([self.words, self.sums])
    }
}
