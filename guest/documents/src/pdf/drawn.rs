//! Follows a page's content, and notes each picture with the place where it is drawn.

use super::picture::{Picture, Traits};
use super::streams;
use crate::api::{Excess, Limit, Problem, Result};
use crate::container::Taken;
use crate::limits::Budget;
use hayro_syntax::content::{Instruction, UntypedIter};
use hayro_syntax::object::{Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};

use image_forensics_pdf::mending::with_plain_numbers;
use image_forensics_pdf::objects::{MAX_DEPTH, dictionaries, streams_in};
use kurbo::Affine;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone)]
pub enum Source {
    Object(ObjectIdentifier),
    /// It lies in a page's content, which is not kept.
    Inline(Rc<Result<Taken>>),
}

#[derive(Clone, Copy)]
pub struct State {
    /// It maps an image's unit square to points on the upright page, from its top left corner.
    pub matrix: Affine,
    /// A stencil is painted in this colour.
    pub colour: [u8; 3],
}

/// One drawing of a picture.
#[derive(Clone)]
pub struct Drawn {
    pub source: Source,
    pub traits: Traits,
    pub state: State,
    /// It is false for a picture that was drawn before, on this page or an earlier one.
    pub is_new: bool,
}

/// Reads the pages of one revision in turn. A form that is drawn again is not read again.
pub struct Reader<'a> {
    budget: &'a Budget,
    seen: HashSet<ObjectIdentifier>,
    inline: HashMap<String, Source>,
    drawn: Vec<Drawn>,
    is_whole: bool,
}

/// This is what one page draws, in its order.
pub struct PagePictures {
    pub drawn: Vec<Drawn>,
    /// It is false if some of the content could not be read.
    pub is_whole: bool,
}

/// Colour spaces are told apart by their number of components, which is near enough for the ink of a scan.
fn colour(components: &[f64]) -> Option<[u8; 3]> {
    let levels = match *components {
        [gray] => [gray; 3],
        [red, green, blue] => [red, green, blue],
        [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|ink| 1.0 - ink - black),
        _ => return None,
    };
    Some(levels.map(|level| (level * 255.0).round() as u8))
}

fn numbers(instruction: &Instruction) -> Vec<f64> {
    instruction.operands().filter_map(|operand| Some(operand.clone().into_number()?.as_f64())).collect()
}

impl<'a> Reader<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, seen: HashSet::new(), inline: HashMap::new(), drawn: Vec::new(), is_whole: true }
    }

    pub fn page(&mut self, page: &Page) -> Result<PagePictures> {
        let state = State { matrix: Affine::new(page.initial_transform(true).as_coeffs()), colour: [0; 3] };
        self.content(&streams_in(page.raw().get("Contents")), page.resources(), state, 0)?;
        for note in dictionaries(page.raw(), "Annots") {
            for look in streams_in(note.get::<Dict>("AP").and_then(|looks| looks.get("N"))) {
                self.draw(&look, page.resources(), state, 0)?;
            }
        }
        Ok(PagePictures {
            drawn: std::mem::take(&mut self.drawn),
            is_whole: std::mem::replace(&mut self.is_whole, true),
        })
    }

    /// Draws an image, a form or a pattern.
    fn draw<'p>(&mut self, object: &Stream<'p>, outer: &Resources<'p>, mut state: State, depth: usize) -> Result<()> {
        let is_new = self.seen.insert(object.obj_id());
        if object.dict().get::<Name>("Subtype").is_some_and(|kind| kind.as_str() == "Image") {
            self.drawn.push(Drawn {
                source: Source::Object(object.obj_id()),
                traits: Traits::of(object),
                state,
                is_new,
            });
        } else if is_new {
            state.matrix *= object.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
            let inner = object.dict().get("Resources").map(Resources::new);
            self.content(std::slice::from_ref(object), inner.as_ref().unwrap_or(outer), state, depth + 1)?;
        }
        Ok(())
    }

    fn draw_inline(&mut self, image: &Stream, resources: &Resources, state: State) -> Result<()> {
        let picture = Picture::new(image, Some(resources), self.budget);
        let digest = picture.digest();
        let is_new = !self.inline.contains_key(&digest);
        if is_new {
            let taken = picture.take();
            if let Ok(Taken::Decoded(pixels, _)) = &taken {
                self.budget.spend(pixels.data.len() as u64)?;
            }
            self.inline.insert(digest.clone(), Source::Inline(taken.into()));
        }
        self.drawn.push(Drawn { source: self.inline[&digest].clone(), traits: Traits::of(image), state, is_new });
        Ok(())
    }

    /// An instruction may run on from one stream into the next.
    fn joined(&mut self, pieces: &[Stream], depth: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        for piece in pieces {
            match streams::data(piece, self.budget) {
                Ok(data) if depth < MAX_DEPTH => content.extend(data.iter().chain(b"\n")),
                Err(all @ Problem::OverLimit(Excess { limit: Limit::UnpackedBytes, .. })) => return Err(all),
                _ => self.is_whole = false,
            }
        }
        Ok(with_plain_numbers(&content).unwrap_or(content))
    }

    fn content(&mut self, pieces: &[Stream], resources: &Resources, mut state: State, depth: usize) -> Result<()> {
        let (content, mut saved) = (self.joined(pieces, depth)?, Vec::new());
        let mut instructions = UntypedIter::new(&content);
        while let Some(instruction) = instructions.next() {
            let mut drawn = None;
            match (&instruction.operator[..], instruction.operands().last()) {
                (b"q", _) => saved.push(state),
                (b"Q", _) => state = saved.pop().unwrap_or(state),
                (b"cm", _) => state.matrix *= numbers(&instruction).try_into().map_or(Affine::IDENTITY, Affine::new),
                (b"Do", Some(Object::Name(name))) => drawn = resources.get_x_object(name),
                (b"scn", Some(Object::Name(name))) => drawn = resources.get_pattern(name).and_then(Object::into_stream),
                (b"g" | b"rg" | b"k" | b"sc" | b"scn", _) => {
                    state.colour = colour(&numbers(&instruction)).unwrap_or(state.colour)
                }
                (b"BI", Some(Object::Stream(image))) => self.draw_inline(image, resources, state)?,
                _ => {}
            }
            if let Some(object) = &drawn {
                self.draw(object, resources, state, depth)?;
            }
        }
        Ok(())
    }
}
