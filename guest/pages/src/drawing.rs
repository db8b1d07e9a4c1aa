//! Draws a page, and names what it leaves out.

use crate::annotations;
use crate::api::drawing::DrawnPage;
use crate::api::{Result, Tile};
use crate::document::{Document, Sheet};
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning, RenderContent};
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings, render_into};
use image_forensics_core::codecs::encode;
use image_forensics_core::pixels::Raster;
use image_forensics_pdf::file::File;
use image_forensics_pdf::mending::{is_read_to_the_end, with_plain_numbers};
use image_forensics_pdf::objects::{is_dynamic_form, streams_in};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

type Omissions = Arc<Mutex<BTreeSet<&'static str>>>;

pub const DYNAMIC_FORM: &str = "The pages only stand in for an XFA form, which we do not draw.";

/// Gives a page's content, and whether all its streams could be unpacked. The library would keep it for good.
pub fn content(sheet: Sheet) -> (Vec<u8>, bool) {
    let (mut content, mut is_whole) = (Vec::new(), true);
    for stream in streams_in(sheet.page.raw().get("Contents")) {
        match stream.decoded_data() {
            Ok(data) => content.extend(data.iter().chain(b"\n")),
            Err(_) => is_whole &= stream.raw_data().trim_ascii().is_empty(),
        }
    }
    (content, is_whole)
}

fn noting(omissions: &Omissions, layers: RenderContent) -> InterpreterSettings {
    let omissions = omissions.clone();
    let note = move |warning| {
        omissions.lock().expect("there is one thread").insert(match warning {
            InterpreterWarning::UnsupportedFont => "text in a font that cannot be read",
            InterpreterWarning::ImageDecodeFailure => "a picture that cannot be decoded",
            // An unticked box has no appearance for its state, and `annotations` names all others.
            _ => return,
        });
    };
    InterpreterSettings { warning_sink: Arc::new(note), render_content: layers, ..InterpreterSettings::default() }
}

fn paint(sheet: Sheet, scale: f64, settings: &InterpreterSettings) -> Raster {
    let (size, area) = (sheet.size_at(scale), sheet.area());
    // The page fills its last row and column of pixels too.
    let to_pixels =
        Affine::scale_non_uniform(f64::from(size.width) / area.width(), f64::from(size.height) / area.height());
    let transform = to_pixels * sheet.transform();
    let mut context = RenderContext::new(size.width as u16, size.height as u16);
    // Hinting would move letters by parts of a pixel, and otherwise for each subset of a font.
    let look = RenderSettings { hinting: false, force_image_interpolation: true, ..RenderSettings::default() };
    render_into(sheet.page, &RenderCache::new(), settings, &look, &mut context, transform);
    if let Some(stand_in) =
        annotations::stand_in(sheet).filter(|_| settings.render_content.contains(RenderContent::ANNOTATIONS))
    {
        for page in stand_in.pages().iter() {
            render_into(page, &RenderCache::new(), settings, &look, &mut context, transform);
        }
    }
    context.flush();
    let mut pixmap = Pixmap::new(context.width(), context.height());
    let on_white = RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..RasterizerSettings::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    let mut page = Raster::filled(size.width as usize, size.height as usize, 3, 0);
    for (to, from) in page.data.as_chunks_mut().0.iter_mut().zip(pixmap.data()) {
        *to = [from.r, from.g, from.b];
    }
    page
}

/// Gives the pixels of these layers of a page, at its usual size.
pub fn pixels(sheet: Sheet, layers: RenderContent) -> Raster {
    paint(sheet, sheet.scale(), &noting(&Omissions::default(), layers))
}

/// The library draws only from a file, so mended content goes into an update of our own.
fn with_content(file: &File, sheet: Sheet, content: &[u8]) -> Option<Pdf> {
    let (mut bytes, mut table) = (file.bytes().to_vec(), String::new());
    // The update would have to be encrypted too.
    if image_forensics_core::bytes::contains(&bytes, b"/Encrypt") {
        return None;
    }
    for (place, stream) in streams_in(sheet.page.raw().get("Contents")).iter().enumerate() {
        let (id, data) = (stream.obj_id(), if place == 0 { content } else { b" " });
        table += &format!("{} 1\n{:010} {:05} n \n", id.obj_number, bytes.len() + 1, id.gen_number);
        let head = format!("\n{} {} obj <</Length {}>> stream\n", id.obj_number, id.gen_number, data.len());
        bytes.extend([head.as_bytes(), data, b"\nendstream endobj\n"].concat());
    }
    let (root, previous, start) = (file.latest.xref().root_id(), file.last_table()?, bytes.len());
    let trailer = format!("<</Root {} {} R /Prev {previous}>>", root.obj_number, root.gen_number);
    bytes.extend(format!("xref\n{table}trailer {trailer}\nstartxref\n{start}\n%%EOF\n").bytes());
    Pdf::new(bytes).ok()
}

/// Gives the page, and what is missing from it.
fn paint_whole(document: &Document, sheet: Sheet, scale: f64) -> (Raster, Vec<&'static str>) {
    let (omissions, (content, mut is_whole)) = (Omissions::default(), content(sheet));
    let mut mended_file = None;
    if let Some(mended) = with_plain_numbers(&content) {
        mended_file = with_content(&document.file, sheet, &mended);
        is_whole &= mended_file.is_some() && is_read_to_the_end(&mended);
    }
    let mended = mended_file.as_ref().and_then(|file| Sheet::of(file, sheet.number));
    let page = paint(mended.unwrap_or(sheet), scale, &noting(&omissions, RenderContent::all()));
    let mut omissions = omissions.lock().expect("there is one thread");
    omissions.extend(annotations::undrawn(sheet).iter().map(annotations::kind));
    omissions.extend((!is_whole).then_some("content that is damaged"));
    (page, omissions.iter().copied().collect())
}

pub fn draw(document: &Document, number: u32) -> Result<DrawnPage> {
    let sheet = document.sheet(number)?;
    let (page, missing) = paint_whole(document, sheet, sheet.scale());
    let named = (!missing.is_empty()).then(|| format!("Not drawn on page {number}: {}.", missing.join(", ")));
    let omissions = named.into_iter().chain(is_dynamic_form(sheet.file).then(|| DYNAMIC_FORM.into())).collect();
    Ok(DrawnPage { picture: encode::lossless(&page), omissions })
}

pub fn thumbnail(document: &Document, number: u32, max_side: u32) -> Result<Tile> {
    let sheet = document.sheet(number)?;
    let scale = sheet.scale().min(f64::from(max_side) / sheet.area().width().max(sheet.area().height()));
    let (page, _) = paint_whole(document, sheet, scale);
    Ok(Tile { id: 0, size: page.size(), pixels: page.data })
}
