//! What a document's or a video's own metadata says of its history.

use crate::api::{Finding, Properties};
use image_forensics_core::checks::{ANY_ZONE, SAME_CLOCK, editor_in, is_named_in, span};
use image_forensics_core::metadata::Entry;
use image_forensics_core::metadata::time::Stamp;

/// These programs change a document or a video that exists. Those that write one anew are none of them.
const EDITORS: &str = "Acrobat Pro, Acrobat Standard, PDFescape, Sejda, iLovePDF, Smallpdf, PDF-XChange Editor, \
    PhantomPDF, Foxit PDF Editor, Nitro Pro, Nitro PDF Pro, PDFelement, Master PDF Editor, pdfFiller, DocHub, Soda PDF, \
    PDF Expert, PDFgear, PDF Candy, PDF Architect, PDFpen, Xodo, Infix, pikepdf, modified using iText, Premiere, \
    After Effects, Final Cut, iMovie, DaVinci Resolve, CapCut, InShot, KineMaster, Clipchamp, Filmora, Shotcut, \
    Kdenlive, HandBrake";

fn editor_named_by(text: &str) -> Option<&'static str> {
    // LibreOffice opens a PDF in this program, which gives no more of its name.
    let libre_office = (text == "Draw").then_some("LibreOffice Draw");
    EDITORS.split(", ").find(|name| is_named_in(text, name)).or_else(|| editor_in(text)).or(libre_office)
}

fn values<'a>(entries: &'a [Entry], name: &'a str) -> impl Iterator<Item = &'a str> {
    entries.iter().filter(move |entry| entry.name == name).map(|entry| entry.value.trim())
}

fn editing_software(entries: &[Entry], properties: &Properties) -> Finding {
    const INNOCENT: &str = "Joining, compressing, trimming and filling in leave the same trace, and some people make \
        their documents in such programs. It does not say what was changed.";
    let programs = ["Producer", "CreatorTool", "HistorySoftwareAgent"].iter().flat_map(|name| values(entries, name));
    let programs = programs.chain(properties.creator.as_deref()).chain(properties.producer.as_deref());
    let mut editors: Vec<_> = programs.filter_map(editor_named_by).collect();
    editors.sort_unstable();
    editors.dedup();
    let finding = if editors.is_empty() {
        Finding::not_found("The metadata names no editor that we know. Editors need not leave a trace.")
    } else {
        Finding::weak(format!("The metadata names {}.", editors.join(", ")), &[INNOCENT])
    };
    let finding = finding.text("creator", properties.creator.as_ref()).text("producer", properties.producer.as_ref());
    finding.text("last_modified_by", values(entries, "LastModifiedBy").next())
}

fn timestamps(entries: &[Entry], properties: &Properties) -> Finding {
    const INNOCENT: &str =
        "A clock was wrong, or the file was made from a template or another file and kept a date of that.";
    const AGREE: &str = "The dates do not contradict each other.";
    let [created, modified] = [&properties.created, &properties.modified].map(|date| Stamp::parse(date.as_ref()?));
    let age = modified.as_ref().zip(created.as_ref()).and_then(|(modified, created)| modified.since(created));
    let in_xmp = entries.iter().find(|entry| entry.name == "CreateDate" && entry.group.starts_with("XMP"));
    let apart = in_xmp.and_then(|entry| Stamp::parse(&entry.value)?.since(created.as_ref()?)).map(|(gap, _)| gap.abs());
    let finding = match (age, apart.filter(|&gap| gap > ANY_ZONE)) {
        (Some((gap, is_zoned)), _) if -gap > if is_zoned { SAME_CLOCK } else { ANY_ZONE } => {
            Finding::weak(format!("The file was modified {} before it was created.", span(gap)), &[INNOCENT])
        }
        (_, Some(gap)) => {
            Finding::weak(format!("The file has two dates of creation, {} apart.", span(gap)), &[INNOCENT])
                .text("xmp_created", in_xmp.map(|entry| &entry.value))
        }
        (Some((gap, _)), _) if gap > SAME_CLOCK => {
            Finding::not_found(format!("{AGREE} The file was last modified {} after it was created.", span(gap)))
        }
        (Some(_), _) => Finding::not_found(AGREE),
        (None, None) => Finding::not_applicable("The file has fewer than two dates to compare."),
    };
    finding.text("created", properties.created.as_ref()).text("modified", properties.modified.as_ref())
}

pub fn findings(entries: &[Entry], properties: &Properties) -> Vec<Finding> {
    vec![
        editing_software(entries, properties).named("editing_software", "Editing software"),
        timestamps(entries, properties).named("timestamps", "Contradicting dates"),
    ]
}
