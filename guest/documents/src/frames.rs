//! An image as a container: its frames or pages, its motion video and what is appended to it, or a RAW file's previews.

use crate::api::{Kind, Listing, Member, Result, Size, damaged, no_such_part};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Taken, place};
use crate::limits::Budget;
use image_forensics_core::api::Input;
use image_forensics_core::codecs::raw::{self, Coding};
use image_forensics_core::codecs::{self, Want};
use image_forensics_core::containers::{self, Format, document::HEAD_BYTES};
use image_forensics_core::file::Image;
use image_forensics_core::pixels::Raster;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

const DECODED: &str = "This part was decoded into a PNG: the format, the digest and the lack of metadata are ours.";

pub fn image(bytes: &Bytes, frame: u32, budget: &Budget) -> Result<Image> {
    let input = Input { max_pixels: Some(budget.limits.max_pixels), ..Input::new(budget.load(bytes)?) };
    Ok(Image::open_frame(input, frame, image_forensics_codecs::codec)?)
}

pub fn open(bytes: Bytes, budget: Rc<Budget>, is_nested: bool) -> Result<Rc<dyn Container>> {
    Format::sniff(&bytes.read(0, HEAD_BYTES))?;
    let file = budget.load(&bytes)?;
    if let Some(format) = containers::raw::kind(&file) {
        return Ok(Rc::new(Previews { format, file, budget }));
    }
    drop(file);
    let image = image(&bytes, 0, &budget)?;
    let count = if image.format == Format::Psd { 1 } else { image.header.frames.max(1) as usize };
    budget.allow_members(count)?;
    let sizes = image.frame_sizes().take(count).collect();
    Ok(Rc::new(Frames { bytes, sizes, is_nested, playing: Playing::new(image, |_| RefCell::default()) }))
}

/// The number of the frame that the decoder gives next, and the decoder.
type Position<'a> = RefCell<Option<(usize, codecs::Frames<'a>)>>;

self_cell::self_cell! {
    /// An animation's frame is drawn over the earlier ones, so the decoder is kept from one frame to the next.
    struct Playing {
        owner: Image,
        #[not_covariant]
        dependent: Position,
    }
}

struct Frames {
    bytes: Bytes,
    sizes: Vec<Option<Size>>,
    is_nested: bool,
    playing: Playing,
}

impl Frames {
    fn image(&self) -> &Image {
        self.playing.borrow_owner()
    }

    fn decode(&self, number: usize) -> Result<Raster> {
        self.playing.with_dependent(|image, position| {
            let (next, mut frames) = match position.take().filter(|(next, _)| *next <= number) {
                Some(position) => position,
                None => (number, image.later_frames(number)?),
            };
            let pixels = frames.nth(number - next).ok_or_else(|| damaged("frame", "it is missing"))??;
            position.replace(Some((number + 1, frames)));
            Ok(pixels)
        })
    }
}

impl Container for Frames {
    fn format(&self) -> &'static str {
        self.image().format_name()
    }

    fn list(&self) -> Result<Listing> {
        let further: Vec<_> = self.image().further_frames().collect();
        let member = |number: u32| {
            let kind = match number {
                0 if further.is_empty() => Kind::Image,
                1.. if further.binary_search(&number).is_err() => Kind::Auxiliary,
                _ if self.image().format == Format::Tiff => Kind::Page,
                _ => Kind::Frame,
            };
            Member { page: (kind == Kind::Page).then_some(number + 1), ..Member::new(format!("f{}", number + 1), kind) }
        };
        let frames = (self.is_nested.into()..self.sizes.len() as u32).map(member);
        let video = self.image().motion_video().map(|_| Member::new("v", Kind::Video));
        let appended =
            (1..=self.image().appended_files().count()).map(|number| Member::new(format!("x{number}"), Kind::Member));
        Ok(Listing::of(self.format(), frames.chain(video).chain(appended).collect()))
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let stored =
            |range: &Range<usize>| Taken::Stored(self.bytes.slice(range.start as u64, range.len() as u64), None);
        if id == "v" {
            return self.image().motion_video().as_ref().map(stored).ok_or_else(no_such_part);
        } else if id.starts_with('x') {
            let appended: Vec<_> = self.image().appended_files().collect();
            return Ok(stored(&appended[place(id, "x", appended.len())?]));
        }
        match place(id, "f", self.sizes.len())? {
            number @ 1.. if self.image().format == Format::Jpeg => {
                let stored = containers::jpeg::frame(self.image().bytes(), number);
                Ok(Taken::Stored(stored.ok_or_else(|| damaged("frame", "it is missing"))?.to_vec().into(), None))
            }
            number => Ok(Taken::Frame(self.bytes.clone(), number as u32)),
        }
    }

    fn take_alone(&self, id: &str) -> Result<Taken> {
        match self.take(id)? {
            Taken::Frame(_, number @ 1..) => Ok(Taken::Decoded(self.decode(number as usize)?, DECODED)),
            other => Ok(other),
        }
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        match self.take(id)? {
            Taken::Frame(_, number) if self.sizes.len() > 1 || self.image().has_parts() => {
                let size = self.sizes[number as usize].ok_or_else(|| damaged("frame", "its header is damaged"))?;
                Ok(Glimpse::of_picture(self.format(), size, None))
            }
            other => Ok(other.glimpse()),
        }
    }
}

struct Previews {
    format: &'static str,
    file: Vec<u8>,
    budget: Rc<Budget>,
}

impl Container for Previews {
    fn format(&self) -> &'static str {
        self.format
    }

    fn list(&self) -> Result<Listing> {
        let members = (1..=raw::previews(&self.file).len()).map(|number| Member::new(number, Kind::Preview)).collect();
        Ok(Listing::of(self.format, members))
    }

    fn take(&self, id: &str) -> Result<Taken> {
        let previews = raw::previews(&self.file);
        let preview = &previews[place(id, "", previews.len())?];
        match preview.coding {
            Coding::Jpeg(jpeg) => Ok(Taken::Stored(jpeg.to_vec().into(), None)),
            Coding::Page(_) => {
                self.budget.allow_pixels(preview.header.size)?;
                Ok(Taken::Decoded(preview.decode(Want::Colour, &mut Vec::new())?, DECODED))
            }
        }
    }
}
