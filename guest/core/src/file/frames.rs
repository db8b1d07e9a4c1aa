//! The frames and pages of an opened file.

use super::{Image, naming};
use crate::api::examining::Role;
use crate::api::{Failure, Input, Size};
use crate::codecs::{self, ExtraCodecs, Header, mode_of};
use crate::containers::{self, Blocks, Format, Layout, MOTION_VIDEO};
use crate::error::{Result, malformed};
use crate::pixels::{Orientation, Raster};
use std::ops::Range;

impl Image {
    /// Frames and pages count from 0. A later one keeps the file's metadata, unless it is a whole JPEG of its own.
    pub fn open_frame(input: Input, number: u32, extra: ExtraCodecs) -> Result<Self> {
        let mut image = Self::open(input, extra)?;
        if number == 0 {
            return Ok(image);
        } else if number >= image.header.frames {
            let count = image.header.frames;
            return Err(Failure::InvalidArgument(format!("There is no such frame: the file has {count}.")));
        } else if image.format == Format::Jpeg {
            return image.stored_frame(number as usize);
        }
        let missing = || Err(naming(image.format)(malformed("the frame is missing")));
        let pixels = image.later_frames(number as usize)?.next().unwrap_or_else(missing)?;
        image.show(number, pixels);
        Ok(image)
    }

    fn show(&mut self, number: u32, pixels: Raster) {
        let orientation = Some(Orientation::UPRIGHT);
        self.header = Header { size: pixels.size(), mode: mode_of(pixels.channels), orientation, ..self.header };
        (self.frame, self.role, self.cache.frame) = (number, Role::OneFrame, Some(pixels.into()));
    }

    /// A later frame as an image without bytes or metadata.
    pub fn bare_frame(&self, number: u32, pixels: Raster) -> Self {
        let input = Input { max_pixels: self.input.max_pixels, ..Input::new(Vec::new()) };
        let mut frame = Self::new(input, self.format, self.codec, Header::still(0, 0, ""), Blocks::default());
        frame.layout = Layout::default().into();
        frame.show(number, pixels);
        frame
    }

    fn stored_frame(&self, number: usize) -> Result<Self> {
        let bytes = containers::jpeg::frame(self.bytes(), number).unwrap_or_default().into();
        let frame = Self::open(Input { max_pixels: self.input.max_pixels, ..Input::new(bytes) }, |_| None)?;
        Ok(Self { role: Role::OneFrame, ..frame })
    }

    /// The frames from number `first`, which is at least 1: upright, and in colour.
    pub fn later_frames(&self, first: usize) -> Result<codecs::Frames<'_>> {
        self.check_size()?;
        if self.format == Format::Jpeg {
            return Ok(Box::new((first..self.header.frames as usize).map(|n| self.stored_frame(n)?.upright())));
        }
        let frames = self.codec.frames(self.bytes(), first, self.max_pixels()).map_err(naming(self.format))?;
        Ok(Box::new(frames.map(|frame| frame.map_err(naming(self.format)))))
    }

    pub fn is_later_frame(&self) -> bool {
        self.cache.frame.is_some()
    }

    /// The numbers of the later frames that are pictures of their own. None if one frame was chosen.
    pub fn further_frames(&self) -> impl Iterator<Item = u32> + use<> {
        let count = if self.role == Role::Whole { self.header.frames } else { 1 };
        let auxiliary = if count > 1 { self.codec.auxiliary_frames(self.bytes()) } else { Vec::new() };
        (1..count).filter(move |number| auxiliary.binary_search(number).is_err())
    }

    /// Gives the further frames with their pixels.
    pub fn further_pictures(&self) -> Result<impl Iterator<Item = Result<(u32, Raster)>>> {
        let mut decoded = self.further_frames().next().map(|_| self.later_frames(1)).transpose()?;
        let mut next = 1;
        Ok(self.further_frames().map(move |number| {
            let passed = number - std::mem::replace(&mut next, number + 1);
            let pixels = decoded.as_mut().and_then(|frames| frames.nth(passed as usize));
            Ok((number, pixels.unwrap_or_else(|| Err(naming(self.format)(malformed("a frame is missing"))))?))
        }))
    }

    /// Gives the upright size of each frame from the first. None for one whose header cannot be read.
    pub fn frame_sizes(&self) -> impl Iterator<Item = Option<Size>> + use<> {
        let sizes = self.codec.frame_sizes(self.bytes());
        let alike = sizes.is_empty().then_some(Some(self.upright_size()));
        sizes.into_iter().chain(alike.into_iter().cycle())
    }

    /// Says where a motion photo has its video.
    pub fn motion_video(&self) -> Option<Range<usize>> {
        let video = self.layout().parts.iter().find(|part| part.name == MOTION_VIDEO)?;
        Some(video.offset..video.offset + video.length)
    }

    /// Says where archives, documents and the like follow the image.
    pub fn appended_files(&self) -> impl Iterator<Item = Range<usize>> {
        let foreign = self.layout().parts.iter().filter(|part| part.role == containers::Role::Foreign);
        foreign.map(|part| part.offset..part.offset + part.length)
    }

    pub fn has_parts(&self) -> bool {
        let carries_files = || self.motion_video().is_some() || self.appended_files().next().is_some();
        self.further_frames().next().is_some() || self.role == Role::Whole && carries_files()
    }
}

/// Gives the note for a result about two files that leaves their later frames aside.
pub fn first_frames_note(a: &Image, b: &Image) -> Option<String> {
    let has_more = [a, b].iter().any(|image| image.further_frames().next().is_some());
    has_more.then(|| "Of a file with several frames or pages, this result describes the first alone.".into())
}
