//! The annotations that bring no appearance of their own, which the library passes over.

use crate::document::Sheet;
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self, Dict, Name};
use hayro::kurbo::Rect;
use image_forensics_pdf::objects::{dictionaries, holder_of, streams_in, text_of};

/// An annotation with one of these flags is not shown on a screen.
const HIDDEN: u32 = 1 << 1 | 1 << 5;
/// A field with this flag shows only dots.
const PASSWORD: u32 = 1 << 13;

fn subtype(annotation: &Dict) -> String {
    annotation.get::<Name>("Subtype").map(|name| name.as_str().into()).unwrap_or_default()
}

pub fn is_field(annotation: &Dict) -> bool {
    subtype(annotation) == "Widget"
}

fn is_shown(annotation: &Dict) -> bool {
    annotation.get::<u32>("F").unwrap_or(0) & HIDDEN == 0
}

fn has_appearance(annotation: &Dict) -> bool {
    !streams_in(annotation.get::<Dict>("AP").and_then(|looks| looks.get("N"))).is_empty()
}

/// Gives its place in the page's own coordinates.
pub fn area(annotation: &Dict) -> Option<Rect> {
    Some(annotation.get::<object::Rect>("Rect")?.to_kurbo().abs())
}

pub fn shown<'a>(sheet: Sheet<'a>) -> Vec<Dict<'a>> {
    dictionaries(sheet.page.raw(), "Annots").into_iter().filter(is_shown).collect()
}

/// Gives the text of a filled field, or of a note that is written on the page.
fn written_text(annotation: &Dict) -> Option<String> {
    let is_secret = holder_of(annotation, "Ff").get::<u32>("Ff").is_some_and(|flags| flags & PASSWORD != 0);
    let text = match subtype(annotation).as_str() {
        "Widget" if !is_secret => text_of(&holder_of(annotation, "V"), "V"),
        "FreeText" => text_of(annotation, "Contents"),
        _ => None,
    };
    text.filter(|text| !text.trim().is_empty())
}

/// The stand-in is written in Latin-1.
fn is_writable(text: &str) -> bool {
    text.chars().all(|character| u8::try_from(character).is_ok())
}

fn text_instructions(text: &str, area: Rect) -> String {
    /// This is the size that viewers choose for a field of a usual height.
    const LARGEST: f64 = 11.0;
    let lines: Vec<_> = text.split(['\r', '\n']).filter(|line| !line.is_empty()).collect();
    let size = LARGEST.min(area.height() / lines.len() as f64 / 1.15);
    let baseline = if lines.len() == 1 { area.center().y - 0.3 * size } else { area.y1 - size };
    let shown =
        |line: &&str| format!("<{}> Tj T* ", hex::encode(Vec::from_iter(line.chars().map(|letter| letter as u8))));
    let (left, bottom, width, height) = (area.x0, area.y0, area.width(), area.height());
    format!(
        "q {left:.2} {bottom:.2} {width:.2} {height:.2} re W n BT /F {size:.2} Tf {:.2} TL {:.2} {baseline:.2} Td {}ET Q\n",
        1.15 * size,
        left + 2.0,
        lines.iter().map(shown).collect::<String>()
    )
}

/// Many programs fill a field or write a note and leave its look to the viewer. Gives a PDF whose one page holds those
/// texts, in the coordinates of this page.
pub fn stand_in(sheet: Sheet) -> Option<Pdf> {
    let bare = shown(sheet).into_iter().filter(|annotation| !has_appearance(annotation));
    let instructions = |annotation: Dict| {
        Some(text_instructions(&written_text(&annotation).filter(|text| is_writable(text))?, area(&annotation)?))
    };
    let content = Some(bare.filter_map(instructions).collect::<String>()).filter(|content| !content.is_empty())?;
    let object::Rect { x0, y0, x1, y1 } = sheet.page.intersected_crop_box();
    let file = format!(
        "%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj\n2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj\n\
        3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [{x0:.2} {y0:.2} {x1:.2} {y1:.2}] /Contents 4 0 R /Resources <</Font <</F \
        <</Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>> >> >> >> endobj\n\
        4 0 obj <</Length {}>> stream\n{content}\nendstream endobj\ntrailer <</Root 1 0 R>>\n",
        content.len()
    );
    Pdf::new(file.into_bytes()).ok()
}

/// Gives the annotations that a viewer shows and we do not, or not whole: a note's text opens only on a click.
pub fn undrawn<'a>(sheet: Sheet<'a>) -> Vec<Dict<'a>> {
    let is_undrawn = |annotation: &Dict| match subtype(annotation).as_str() {
        "Link" | "Popup" => false,
        "Text" => true,
        _ if has_appearance(annotation) => false,
        "Widget" => {
            let is_ticked = holder_of(annotation, "V").get::<Name>("V").is_some_and(|state| state.as_str() != "Off");
            is_ticked || written_text(annotation).is_some_and(|text| !is_writable(&text))
        }
        _ => written_text(annotation).is_none_or(|text| !is_writable(&text)),
    };
    shown(sheet).into_iter().filter(is_undrawn).collect()
}

/// Names an annotation's kind in our own words.
pub fn kind(annotation: &Dict) -> &'static str {
    match subtype(annotation).as_str() {
        "Widget" => "a form field",
        "Text" | "FreeText" => "a note",
        "Highlight" | "Underline" | "Squiggly" | "StrikeOut" | "Caret" => "a mark on the text",
        "Ink" | "Line" | "Square" | "Circle" | "Polygon" | "PolyLine" => "a drawn shape",
        "Stamp" => "a stamp",
        "Redact" => "a redaction that is not applied",
        "FileAttachment" => "the icon of an attachment",
        _ => "an annotation",
    }
}
