//! The text of an Office Open XML or OpenDocument file, as lines of phrases. A table's row is one line.

use image_forensics_text::bills::Wording;
use roxmltree::{Document, Node};

/// An invoice's markup is far shorter. A longer member is a book or a data set, and is not read.
pub const MAX_MEMBER_BYTES: u64 = 4 << 20;
pub const SHARED_STRINGS: &str = "xl/sharedStrings.xml";
/// Markup is never nested this deep.
const MAX_DEPTH: usize = 64;

pub fn holds_text(member: &str) -> bool {
    let starts =
        ["word/document", "word/header", "word/footer", "xl/worksheets/sheet", "ppt/slides/slide", "content", "styles"];
    member.ends_with(".xml") && starts.iter().any(|start| member.starts_with(start))
}

fn all_text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|piece| piece.text()).collect()
}

/// A spreadsheet keeps its texts in one list, which its cells point into.
pub fn shared_strings(xml: &str) -> Vec<String> {
    Document::parse(xml)
        .map(|tree| tree.root_element().children().filter(Node::is_element).map(all_text).collect())
        .unwrap_or_default()
}

/// Writes a tab between phrases, and a line feed between lines.
struct Writer<'a> {
    text: String,
    shared: &'a [String],
}

impl Writer<'_> {
    /// A cell stores a number without its format, and one with a fraction is nearly always money.
    fn add_cell(&mut self, cell: Node) {
        let value: String = cell.children().filter(|child| child.tag_name().name() != "f").map(all_text).collect();
        let shared = value
            .parse()
            .ok()
            .filter(|_| cell.attribute("t") == Some("s"))
            .and_then(|place: usize| self.shared.get(place));
        let money =
            value.parse::<f64>().ok().filter(|number| number.fract() != 0.0).map(|number| format!("{number:.2}"));
        self.text.extend([shared.or(money.as_ref()).unwrap_or(&value), "\t"]);
    }

    fn add(&mut self, node: Node, is_in_row: bool, depth: usize) {
        let name = node.tag_name().name();
        match name {
            "" => self.text.push_str(node.text().filter(|_| node.is_text()).unwrap_or_default()),
            "c" => self.add_cell(node),
            "s" => self.text.push(' '),
            "tab" | "br" | "line-break" => self.text.push('\t'),
            // These hold a field's formula, deleted text, a place, and a second form of a drawing.
            "instrText" | "delText" | "tracked-changes" | "posOffset" | "Fallback" => {}
            _ if depth < MAX_DEPTH => {
                let is_row = ["tr", "row", "table-row"].contains(&name);
                node.children().for_each(|child| self.add(child, is_in_row || is_row, depth + 1));
                if is_row || name == "p" || name == "h" {
                    self.text.push(if is_in_row && !is_row { '\t' } else { '\n' });
                }
            }
            _ => {}
        }
    }
}

pub fn add_member(xml: &str, shared: &[String], wording: &mut Wording) {
    let mut writer = Writer { text: String::new(), shared };
    if let Ok(tree) = Document::parse(xml) {
        writer.add(tree.root_element(), false, 0);
    }
    for line in writer.text.lines() {
        wording.add_line(&Vec::from_iter(line.split('\t').map(|phrase| phrase.split_whitespace().collect())));
    }
}
