//! Records what a page draws, in its order, without painting it: letters, opaque patches and pictures.

use crate::document::Sheet;
use crate::{annotations, drawing};
use hayro::hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, RenderContent, SoftMask, interpret, interpret_page,
};
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::object::{ObjectIdentifier, Stream};
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape, Vec2};
use image_forensics_pdf::mending::{is_read_to_the_end, with_plain_numbers};

/// A page of small print has 10,000 letters, and a map ten times as many.
const MAX_MARKS: usize = 400_000;
/// A patch with a side of fewer points is a line, and hides no letter.
const MIN_PATCH_SIDE: f64 = 3.0;
/// Capitals and digits are this high, for a font size of 1.
pub const CAPITAL_HEIGHT: f64 = 0.7;
/// A letter whose font does not tell its meaning becomes one of these private characters.
pub const UNKNOWN_LETTERS: std::ops::Range<u32> = 0xf_0000..0x10_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Page,
    /// This is a note, a stamp or a shape that was laid over the page.
    Annotation,
    Field,
}

#[derive(Clone)]
pub struct Letter {
    pub character: char,
    pub origin: Point,
    /// It leads to where the next letter would start.
    pub advance: Vec2,
    /// Text that runs to the right has 0 degrees.
    pub degrees: i16,
    pub size: f64,
    pub area: Rect,
    pub colour: Option<[u8; 3]>,
    pub layer: Layer,
    /// All marks of a page are numbered together.
    pub order: usize,
}

/// An opaque rectangle, which hides whatever was drawn there before.
pub struct Patch {
    pub area: Rect,
    /// A picture has none.
    pub colour: Option<[u8; 3]>,
    /// This says whether a line of another colour is drawn around it.
    pub has_border: bool,
    pub layer: Layer,
    pub order: usize,
}

pub struct Picture {
    pub area: Rect,
    /// An inline image has none.
    pub object: Option<ObjectIdentifier>,
    pub layer: Layer,
    pub order: usize,
}

#[derive(Default)]
pub struct Marks {
    pub letters: Vec<Letter>,
    pub patches: Vec<Patch>,
    pub pictures: Vec<Picture>,
    /// These are never painted. Text recognition lays them over a scan.
    pub invisible_letters: Vec<Letter>,
    /// It is true if some of the page could not be read, or is over the limit.
    pub is_partial: bool,
}

/// This is what the clips and groups around a mark do to it.
#[derive(Clone, Copy)]
struct Surroundings {
    clip: Rect,
    /// It is false under a clip that is no rectangle, and in a group that lets the ground through.
    keeps_opacity: bool,
    is_visible: bool,
}

struct Recorder {
    marks: Marks,
    surroundings: Vec<Surroundings>,
    layer: Layer,
    /// An annotation's marks within these areas are those of a form field.
    fields: Vec<Rect>,
    order: usize,
}

/// Gives its bounds if an outline is a rectangle, perhaps with round corners.
fn as_rectangle(outline: &[PathEl]) -> Option<Rect> {
    let bounds = (outline.len() <= 24).then(|| outline.bounding_box())?;
    let closed = BezPath::from_iter(outline.iter().copied().chain([PathEl::ClosePath]));
    (0.85..1.01).contains(&(closed.area().abs() / bounds.area())).then_some(bounds)
}

/// Gives the rectangles that a path fills. Outlines that overlap may be a frame and its hole, and count for nothing.
fn rectangles(path: &BezPath) -> Vec<Rect> {
    /// A path with more outlines is lettering or a drawing.
    const MAX_OUTLINES: usize = 64;
    let outlines: Vec<_> = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))).collect();
    if outlines.len() > MAX_OUTLINES {
        return Vec::new();
    }
    let bounds: Vec<_> = outlines.iter().map(|outline| outline.bounding_box()).collect();
    let is_alone = |area: &Rect| {
        bounds.iter().filter(|other| other.intersect(*area).area() > 0.5 * other.area().min(area.area())).count() == 1
    };
    outlines.into_iter().filter_map(as_rectangle).filter(is_alone).collect()
}

fn opaque_colour(props: &DrawProps) -> Option<[u8; 3]> {
    let Paint::Color(colour) = &props.paint else { return None };
    let [colour @ .., opacity] = colour.to_rgba().to_rgba8();
    (opacity >= 250 && props.soft_mask.is_none() && props.blend_mode == BlendMode::Normal).then_some(colour)
}

fn characters(glyph: &Glyph) -> String {
    let text = match glyph.as_unicode() {
        Some(BfString::Char(character)) => character.into(),
        Some(BfString::String(text)) => text,
        None => String::new(),
    };
    match text.as_str() {
        "ﬀ" => "ff".into(),
        "ﬁ" => "fi".into(),
        "ﬂ" => "fl".into(),
        "ﬃ" => "ffi".into(),
        "" | "\0" | "\u{fffd}" => {
            char::from_u32(UNKNOWN_LETTERS.start + glyph.char_code() % 0xfffe).into_iter().collect()
        }
        _ => text,
    }
}

fn with_stream<T>(image: &Image, read: impl FnOnce(&Stream) -> T) -> T {
    match image {
        Image::Stencil(stencil) => read(stencil.stream()),
        Image::Raster(raster) => read(raster.stream()),
    }
}

impl Recorder {
    fn around(&self) -> Surroundings {
        self.surroundings[self.surroundings.len() - 1]
    }

    fn leave(&mut self) {
        self.surroundings.truncate(self.surroundings.len().max(2) - 1);
    }

    /// Gives the next mark's number and layer, unless the page has too many.
    fn next(&mut self, area: Rect) -> Option<(usize, Layer)> {
        self.order += 1;
        self.marks.is_partial |= self.order > MAX_MARKS;
        let is_field = self.layer == Layer::Annotation && self.fields.iter().any(|field| field.contains(area.center()));
        (self.order <= MAX_MARKS).then_some((self.order, if is_field { Layer::Field } else { self.layer }))
    }

    fn add_patch(&mut self, area: Rect, colour: Option<[u8; 3]>) {
        let area = area.intersect(self.around().clip);
        if self.around().keeps_opacity
            && area.width().min(area.height()) >= MIN_PATCH_SIDE
            && let Some((order, layer)) = self.next(area)
        {
            self.marks.patches.push(Patch { area, colour, has_border: false, layer, order });
        }
    }

    fn add_stroke(&mut self, path: &BezPath, width: f64, colour: [u8; 3]) {
        let bounds = path.bounding_box();
        let is_around = |patch: &&mut Patch| {
            let (outer, inner) =
                (patch.area.inflate(width + 1.0, width + 1.0), bounds.inflate(width + 1.0, width + 1.0));
            outer.contains_rect(bounds) && inner.contains_rect(patch.area)
        };
        if let Some(patch) = self.marks.patches.last_mut().filter(is_around) {
            patch.has_border |= patch.colour != Some(colour);
        } else if bounds.height() <= width {
            // A broad pen hides text as a box does.
            self.add_patch(bounds.inflate(0.0, width / 2.0), Some(colour));
        }
    }

    fn add_glyph(&mut self, glyph: &PositionedGlyph, transform: Affine, colour: Option<[u8; 3]>, is_painted: bool) {
        /// The library gives glyphs in thousandths of their font's size.
        const EM: f64 = 1000.0;
        let (width, height) = match &**glyph {
            Glyph::Outline(outline) => (outline.advance_width().map_or(EM / 2.0, f64::from), EM),
            // Such a font may have any units, so an odd width tells its size.
            Glyph::Type3(drawn) => match drawn.advance_width().map_or(0.0, f64::from) {
                width @ (..=1.0 | 100.0..=1500.0) => (width, EM),
                width => (width, 2.0 * width),
            },
        };
        let (text, transform) = (characters(glyph), transform * glyph.transform());
        let width = width / text.chars().count() as f64;
        let [a, b, c, d, ..] = transform.as_coeffs();
        for (character, place) in text.chars().zip(0..) {
            let left = f64::from(place) * width;
            let area = transform.transform_rect_bbox(Rect::new(left, 0.0, left + width, CAPITAL_HEIGHT * height));
            let Some((order, layer)) = self.around().clip.contains(area.center()).then(|| self.next(area)).flatten()
            else {
                continue;
            };
            let (origin, advance) = (transform * Point::new(left, 0.0), Vec2::new(a, b) * width);
            let (degrees, size) = (b.atan2(a).to_degrees().round() as i16, c.hypot(d) * height);
            let letters = if is_painted { &mut self.marks.letters } else { &mut self.marks.invisible_letters };
            letters.push(Letter { character, origin, advance, degrees, size, area, colour, layer, order });
        }
    }
}

impl<'a> Device<'a> for Recorder {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(colour) = opaque_colour(&props) else { return };
        let path = props.transform * path;
        match mode {
            DrawMode::Fill(_) | DrawMode::FillAndStroke(..) => {
                rectangles(&path).into_iter().for_each(|area| self.add_patch(area, Some(colour)))
            }
            DrawMode::Stroke(pen) => {
                self.add_stroke(&path, f64::from(pen.line_width) * props.transform.determinant().abs().sqrt(), colour)
            }
            DrawMode::Invisible => {}
        }
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let is_clear = matches!(&props.paint, Paint::Color(colour) if colour.to_rgba().to_rgba8()[3] == 0);
        let is_painted = !matches!(mode, DrawMode::Invisible) && !is_clear && self.around().is_visible;
        let colour = opaque_colour(&props).filter(|_| self.around().keeps_opacity);
        for glyph in run.glyphs() {
            self.add_glyph(glyph, props.transform, colour, is_painted);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let whole =
            props.transform.transform_rect_bbox(Rect::new(0.0, 0.0, image.width().into(), image.height().into()));
        let area = whole.intersect(self.around().clip);
        let Some((order, layer)) = self.next(area) else { return };
        self.marks.pictures.push(Picture {
            area,
            object: with_stream(&image, |stream| stream.dict().obj_id()),
            layer,
            order,
        });
        let has_mask = with_stream(&image, |stream| {
            ["SMask", "Mask", "SMaskInData"].iter().any(|key| stream.dict().contains_key(key))
        });
        let is_upright = props.transform.determinant().abs() * f64::from(image.width()) * f64::from(image.height())
            >= 0.9 * whole.area();
        if matches!(image, Image::Raster(_)) && !has_mask && is_upright {
            self.add_patch(area, None);
        }
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let (around, is_rectangle) = (self.around(), rectangles(&clip.path).len() == 1);
        let (clip, keeps_opacity) =
            (around.clip.intersect(clip.path.bounding_box()), around.keeps_opacity && is_rectangle);
        self.surroundings.push(Surroundings { clip, keeps_opacity, ..around });
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        let around = self.around();
        let keeps_opacity = around.keeps_opacity && opacity >= 0.98 && mask.is_none() && blend == BlendMode::Normal;
        self.surroundings.push(Surroundings {
            keeps_opacity,
            is_visible: around.is_visible && opacity > 0.0,
            ..around
        });
    }

    fn pop_clip(&mut self) {
        self.leave();
    }

    fn pop_transparency_group(&mut self) {
        self.leave();
    }
}

fn context<'a>(sheet: Sheet<'a>, placed_as: Sheet, cache: &InterpreterCache<'a>, layers: RenderContent) -> Context<'a> {
    let settings = InterpreterSettings { render_content: layers, ..InterpreterSettings::default() };
    Context::new(placed_as.transform(), placed_as.area(), cache, sheet.page.xref(), settings)
}

/// Plays a page without its annotations to a device. Returns whether all of it could be read.
pub fn play<'a>(sheet: Sheet<'a>, cache: &InterpreterCache<'a>, device: &mut impl Device<'a>) -> bool {
    let (content, is_whole) = drawing::content(sheet);
    let mended = with_plain_numbers(&content);
    let instructions = TypedIter::new(mended.as_ref().unwrap_or(&content));
    interpret(instructions, sheet.page.resources(), &mut context(sheet, sheet, cache, RenderContent::PAGE), device);
    is_whole && mended.is_none_or(|mended| is_read_to_the_end(&mended))
}

/// Reads the pages of one revision, and keeps their fonts from one to the next.
#[derive(Default)]
pub struct Reader<'a> {
    cache: InterpreterCache<'a>,
    page_count: usize,
}

impl<'a> Reader<'a> {
    pub fn marks(&mut self, sheet: Sheet<'a>) -> Marks {
        /// A file that was joined from many has new fonts on every page, which would fill the memory.
        const PAGES_PER_CACHE: usize = 50;
        self.page_count += 1;
        if self.page_count.is_multiple_of(PAGES_PER_CACHE) {
            self.cache = InterpreterCache::new();
        }
        let fields = annotations::shown(sheet).into_iter().filter(annotations::is_field);
        let fields = fields
            .filter_map(|field| Some(sheet.transform().transform_rect_bbox(annotations::area(&field)?)))
            .collect();
        let surroundings = vec![Surroundings { clip: sheet.area(), keeps_opacity: true, is_visible: true }];
        let mut recorder = Recorder { marks: Marks::default(), surroundings, layer: Layer::Page, fields, order: 0 };
        let is_whole = play(sheet, &self.cache, &mut recorder);
        recorder.layer = Layer::Annotation;
        interpret_page(sheet.page, &mut context(sheet, sheet, &self.cache, RenderContent::ANNOTATIONS), &mut recorder);
        for stand_in in annotations::stand_in(sheet).iter().flat_map(Sheet::all) {
            let mut context = context(stand_in, sheet, &InterpreterCache::new(), RenderContent::PAGE);
            interpret_page(stand_in.page, &mut context, &mut recorder);
        }
        Marks { is_partial: recorder.marks.is_partial || !is_whole, ..recorder.marks }
    }
}
