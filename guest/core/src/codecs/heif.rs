//! The HEIF container, which HEIC and AVIF share.

use super::Want;
use super::yuv::Planes;
use crate::api::{Region, Size, Tile};
use crate::bytes::{be32, slice, up_to};
use crate::containers::{Blocks, Layout, MOTION_VIDEO, Part};
use crate::error::{Result, malformed, unsupported};
use crate::pixels::{Orientation, Raster};
use heifer_isobmff::boxes::{ColorInfo, Property};
use heifer_isobmff::{BoxIter, HeifFile};
use std::collections::BTreeMap;

/// Decodes one coded item of at most so many pixels.
pub type CodedItem = fn(&Container, u32, u64) -> Result<Planes>;

pub struct Container<'a> {
    pub file: HeifFile<'a>,
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { file: HeifFile::parse(bytes).map_err(malformed)? })
    }

    pub fn properties(&self, id: u32) -> impl Iterator<Item = &Property> {
        self.file.item_properties(id).into_iter().flatten()
    }

    pub fn coded_size(&self, id: u32) -> Result<Size> {
        let (width, height) =
            self.file.image_size(id).map_err(malformed)?.ok_or_else(|| malformed("an image declares no size"))?;
        Ok(Size { width, height })
    }

    fn auxiliaries(&self, id: u32) -> impl Iterator<Item = (u32, &str)> {
        self.file.referencing_items(id, b"auxl").into_iter().filter_map(|item| {
            self.properties(item)
                .find_map(|p| if let Property::AuxiliaryType(urn) = p { Some((item, urn.as_str())) } else { None })
        })
    }

    pub fn alpha_item(&self) -> Option<u32> {
        let is_alpha = |urn: &str| urn.ends_with("auxid:1") || urn.ends_with("auxiliary:alpha");
        self.auxiliaries(self.file.primary_id).find(|(_, urn)| is_alpha(urn)).map(|(item, _)| item)
    }

    /// The primary item's turns and mirrors, as one.
    pub fn orientation(&self) -> Orientation {
        self.properties(self.file.primary_id).filter_map(turn).fold(Orientation::UPRIGHT, Orientation::then)
    }

    /// The matrix coefficients of an item, and whether its range is full.
    fn colour(&self, id: u32) -> Option<(u16, bool)> {
        self.properties(id).find_map(|p| match *p {
            Property::Color(ColorInfo::Nclx { matrix, full_range, .. }) => Some((matrix, full_range)),
            _ => None,
        })
    }
}

pub struct Decoding<'a> {
    container: &'a Container<'a>,
    coded: CodedItem,
    smooth: bool,
    want: Want,
    limit: u64,
    ready: BTreeMap<u32, &'a Tile>,
}

impl<'a> Decoding<'a> {
    pub fn new(container: &'a Container<'a>, coded: CodedItem, smooth: bool, want: Want) -> Result<Self> {
        let limit = container.coded_size(container.file.primary_id)?.pixels().saturating_mul(2).max(1 << 22);
        Ok(Self { container, coded, smooth, want, limit, ready: BTreeMap::new() })
    }

    /// These tiles are not decoded again, unless they are gray and colour is wanted.
    pub fn with_ready(self, tiles: &'a [Tile]) -> Self {
        let serves = |tile: &&Tile| self.want == Want::Luma || tile.pixels.len() as u64 != tile.size.pixels();
        Self { ready: tiles.iter().filter(serves).map(|tile| (tile.id, tile)).collect(), ..self }
    }

    /// The primary item with its alpha, before it is cropped or turned.
    pub fn primary(&self) -> Result<Raster> {
        let colour = self.item(self.container.file.primary_id, None, 0)?;
        let Some(alpha) = self.container.alpha_item().filter(|_| self.want != Want::Luma) else { return Ok(colour) };
        let alpha = crate::pixels::resize::resize(
            &self.item(alpha, None, 0)?.into_luma(),
            colour.width,
            colour.height,
            crate::pixels::resize::Filter::Triangle,
        );
        let mut raster = colour.with_channels(4);
        raster.data.as_chunks_mut::<4>().0.iter_mut().zip(alpha.data).for_each(|(pixel, alpha)| pixel[3] = alpha);
        Ok(raster)
    }

    /// One of the items that the primary item is derived from.
    pub fn tile(&self, id: u32) -> Result<Tile> {
        let raster = self.item(id, self.container.colour(self.container.file.primary_id), 1)?;
        Ok(Tile { id, size: raster.size(), pixels: raster.data })
    }

    fn item(&self, id: u32, inherited: Option<(u16, bool)>, depth: u8) -> Result<Raster> {
        let (file, size) = (&self.container.file, self.container.coded_size(id)?);
        if depth > 2 || size.pixels() > self.limit {
            return Err(malformed("its derived images are nested too deeply or are too large"));
        } else if let Some(tile) = self.ready.get(&id) {
            let channels = if tile.pixels.len() as u64 == size.pixels() { 1 } else { 3 };
            let raster =
                Raster::from_decoder(size.width as usize, size.height as usize, channels, tile.pixels.clone())?;
            return Ok(if self.want == Want::Luma { raster.into_luma() } else { raster });
        }
        let (colour, sources) = (self.container.colour(id).or(inherited), file.referenced_items(id, b"dimg"));
        let raster = match (&file.item(id).map_err(malformed)?.item_type.0, sources) {
            (b"iden", &[source]) => self.item(source, colour, depth + 1)?,
            (b"grid", [_, ..]) => {
                let columns = usize::from(file.grid(id).map_err(malformed)?.columns).max(1);
                let mut canvas = None;
                for (i, &source) in sources.iter().enumerate() {
                    let tile = self.item(source, colour, depth + 1)?;
                    let canvas = canvas.get_or_insert_with(|| {
                        Raster::filled(size.width as usize, size.height as usize, tile.channels, 0)
                    });
                    let (x, y) = (i % columns * tile.width, i / columns * tile.height);
                    if tile.channels != canvas.channels || x >= canvas.width || y >= canvas.height {
                        return Err(malformed("a tile does not fit its grid"));
                    }
                    canvas.paste(&tile, x, y);
                }
                canvas.expect("the grid has a tile")
            }
            (b"hvc1" | b"av01", _) => {
                let mut planes = (self.coded)(self.container, id, self.limit)?;
                (planes.matrix, planes.full_range) = colour.unwrap_or((planes.matrix, planes.full_range));
                // Tile by tile, the colours never leave the cache.
                let raster = planes.to_raster(self.smooth);
                if self.want == Want::Luma { raster.into_luma() } else { raster }
            }
            _ => {
                return Err(unsupported(
                    "a HEIF file whose image is an overlay, or is coded with neither HEVC nor AV1",
                ));
            }
        };
        match size.whole().intersection(raster.size().whole()) {
            _ if raster.size() == size => Ok(raster),
            Some(both) if both == size.whole() => Ok(raster.cropped(both)),
            _ => Err(malformed("a coded image is smaller than it is declared")),
        }
    }
}

pub fn turn(property: &Property) -> Option<Orientation> {
    match *property {
        Property::Rotation(quarters_anticlockwise) => Some([1, 8, 3, 6][usize::from(quarters_anticlockwise & 3)]),
        Property::Mirror(top_to_bottom) => Some(if top_to_bottom { 4 } else { 2 }),
        _ => None,
    }
    .map(Orientation::from_tag)
}

/// The part of an image of `size` that a clean aperture keeps.
pub fn aperture(property: &Property, size: Size) -> Option<Region> {
    let &Property::CleanAperture { width, height, horiz_offset, vert_offset } = property else { return None };
    let span = |full: u32, length: (u32, u32), offset: (i32, u32)| {
        let length = (f64::from(length.0) / f64::from(length.1)).round();
        (((f64::from(full) - length) / 2.0 + f64::from(offset.0) / f64::from(offset.1)) as u32, length as u32)
    };
    let ((x, width), (y, height)) = (span(size.width, width, horiz_offset), span(size.height, height, vert_offset));
    Region { x, y, width, height }.intersection(size.whole())
}

pub fn blocks(bytes: &[u8]) -> Blocks {
    let Ok(Container { file }) = Container::open(bytes) else { return Blocks::default() };
    let primary = file.primary_id;
    // Some writers leave out the reference that ties metadata to the image.
    let described = file.referencing_items(primary, b"cdsc");
    let data = |wanted: &dyn Fn(&heifer_isobmff::Item) -> bool| {
        let item = file.items.iter().filter(|item| wanted(item)).min_by_key(|item| !described.contains(&item.id))?;
        file.item_data(item.id).ok().map(Vec::from)
    };
    Blocks {
        exif: data(&|item| &item.item_type.0 == b"Exif"),
        xmp: data(&|item| item.content_type.as_deref() == Some("application/rdf+xml")).into_iter().collect(),
        icc: file.icc_profile(primary).ok().flatten().map(Vec::from),
        ..Blocks::default()
    }
}

/// The top-level boxes of any ISO base media file, as type and content.
pub fn boxes(bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    BoxIter::new(bytes).map_while(Result::ok).map(|parsed| (parsed.header.box_type.0, parsed.content))
}

pub fn layout(bytes: &[u8]) -> Layout {
    let offset_of = |content: &[u8]| content.as_ptr().addr() - bytes.as_ptr().addr();
    let is_named = |kind: &[u8]| kind.iter().all(|b| b.is_ascii_alphanumeric() || *b == b' ');
    let whole: Vec<_> = boxes(bytes).take_while(|(kind, _)| is_named(kind)).collect();
    let end = whole.last().map_or(0, |(_, content)| offset_of(content) + content.len());
    let is_cut = matches!(slice(bytes, end + 4, 4), Some(b"mdat" | b"meta" | b"moov")) && be32(bytes, end).is_some();
    let mut layout = Layout::ending_at(bytes, (!is_cut).then_some(end));
    let part = |name, offset, length| Part { name, offset, length, role: crate::containers::Role::Expected };
    for (_, video) in whole.iter().filter(|(kind, content)| kind == b"mpvd" && up_to(content, 4, 4) == b"ftyp") {
        layout.parts.push(part(MOTION_VIDEO, offset_of(video), video.len()));
    }
    let Ok(container) = Container::open(bytes) else { return layout };
    for (item, urn) in container.auxiliaries(container.file.primary_id) {
        let name = match urn {
            _ if urn.contains("gainmap") => "an HDR gain map",
            _ if urn.ends_with("auxid:2") || urn.contains("depth") => "a depth map",
            _ if urn.contains("matte") => "a segmentation matte",
            _ => continue,
        };
        let tiles = container.file.referenced_items(item, b"dimg");
        let items = if tiles.is_empty() { &[item] } else { tiles };
        let extents =
            || items.iter().filter_map(|&id| container.file.item(id).ok()?.location.as_ref()).flat_map(|l| &l.extents);
        let length = extents().fold(0u64, |sum, extent| sum.saturating_add(extent.length));
        layout.parts.push(part(name, extents().map(|e| e.offset).min().unwrap_or(0) as usize, length as usize));
    }
    layout
}
