//! Pictures for a person or a model to look at. A view is a row of the table, and a method of `Scene`.

mod light;
mod maps;
mod marks;

use crate::api::examining::Tuning;
use crate::api::viewing::{View, ViewOptions};
use crate::api::{Failure, Region};
use crate::codecs::Want;
use crate::codecs::encode::{self, MAX_SIDE};
use crate::error::Result;
use crate::file::Image;
use crate::pixels::dct::BLOCK;
use crate::pixels::layout::{fitted, panel_side, sheet, stretched};
use crate::pixels::{Raster, draw};

const DEFAULT_QUALITY: u8 = 90;
/// Fixed, so that a smooth picture gives a dark map.
const NOISE_GAIN: u8 = 24;

/// A band of 32 levels then runs from black to white.
const SWEEP_GAIN: u8 = 8;

struct Kind {
    name: &'static str,
    draw: fn(&mut Scene) -> Result<Raster>,
    /// `{gain}` and `{quality}` stand for the values used.
    how_to_read: &'static str,
    how_it_misleads: &'static str,
}

const VIEWS: [Kind; 9] = [
    Kind {
        name: "plain",
        draw: |scene| scene.picture(scene.side),
        how_to_read: "The image upright and in sRGB, with transparency on white. A region is enlarged without smoothing, so each \
            square is one pixel.",
        how_it_misleads: "A large image is reduced and may be recompressed for display: zoom with a region before \
            judging fine detail.",
    },
    Kind {
        name: "findings",
        draw: marks::findings,
        how_to_read: "Numbered red boxes mark what the checks located, and a tint the area that was detected. Copied \
            regions come in pairs, such as 1a and 1b.",
        how_it_misleads: "A box marks a statistical trace, not an intent, and its edges are approximate. No box does \
            not mean no edit.",
    },
    Kind {
        name: "thumbnail",
        draw: |scene| scene.previews(),
        how_to_read: "The embedded thumbnail is on the left, then any larger preview, and the image on the right. Look \
            for things that only one of them shows.",
        how_it_misleads: "Thumbnails are small, often have black bars or other colours, and most editors replace them \
            on saving.",
    },
    Kind {
        name: "ela",
        draw: |scene| scene.error_levels(),
        how_to_read: "Error levels: how much each pixel changes when saved again at JPEG quality {quality}, times \
            {gain}. Compare like with like: edges with edges, flat areas with flat areas.",
        how_it_misleads: "Edges, fine texture and saturated colours are always bright, and resaving evens everything \
            out. Brightness is not evidence of editing.",
    },
    Kind {
        name: "noise",
        draw: |scene| scene.noise(),
        how_to_read: "Fine noise: each pixel's distance from the local median, times {gain}. Look for an area much \
            smoother or grainier than similar surfaces nearby.",
        how_it_misleads: "Noise varies with light, focus and texture, and phones smooth skies and faces by themselves. \
            A difference is not evidence of editing.",
    },
    Kind {
        name: "ghost",
        draw: |scene| scene.ghosts(),
        how_to_read: "JPEG ghosts: the change on saving again at the quality that each panel names. An area once \
            saved at a panel's quality is darker there than in the panels on both sides.",
        how_it_misleads: "Flat areas look alike in every panel, and everything darkens as the quality rises. A ghost \
            only shows if the old grid still lines up.",
    },
    Kind {
        name: "level_sweep",
        draw: |scene| scene.level_sweep(),
        how_to_read: "Level sweep: contrast times {gain}, folded so that each band of levels runs from black to white and \
            the next one back. Look for an edge or a patch that breaks the contours of a smooth surface.",
        how_it_misleads: "JPEG blocks, banding in a sky and a phone's own processing all become sharp edges here. A contour \
            is not evidence of editing.",
    },
    Kind {
        name: "gradient",
        draw: |scene| scene.gradient(),
        how_to_read: "Luminance gradient: red where it gets brighter to the right, green where it gets brighter downwards, \
            and blue for steepness. Surfaces that face the same way under one light have like colours.",
        how_it_misleads: "Paint, texture, shadows and a second lamp change the colours as much as a pasted object does. It \
            does not measure the direction of the light.",
    },
    Kind {
        name: "pca",
        draw: |scene| scene.principal_components(),
        how_to_read: "Principal components of the colours, without the first, which is mostly brightness. The second runs \
            from blue to red, and the third from purple to green. Look for a patch whose tint or grain differs.",
        how_it_misleads: "Any object of a rare colour stands out, and JPEG stores colour in coarse blocks. The colours of \
            two pictures cannot be compared.",
    },
];

/// What is being drawn, and what the drawing has to report.
struct Scene<'a> {
    image: &'a Image,
    /// Of the upright image.
    region: Region,
    is_zoomed: bool,
    side: usize,
    tuning: Tuning,
    boxes: Option<Vec<Region>>,
}

impl Scene<'_> {
    fn colour(&self) -> Result<Raster> {
        self.image.decode(Want::Colour).map(Raster::on_white)
    }

    /// The decoding is kept, so that further regions of one image cost little.
    fn cut_colour(&self) -> Result<Raster> {
        Ok(self.image.pixels(Want::Colour)?.cropped(self.stored_region()).on_white())
    }

    /// The region, in the pixels as stored.
    fn stored_region(&self) -> Region {
        let size = self.image.header.size;
        self.image.to_upright().inverse().bounds(self.region, size).unwrap_or(size.whole())
    }

    fn cut(&self, stored: Raster) -> Raster {
        if self.region.area() == stored.size().pixels() { stored } else { stored.cropped(self.stored_region()) }
    }

    fn upright(&self, cut: Raster, side: usize) -> Raster {
        fitted(cut, side, self.is_zoomed).oriented(self.image.orientation())
    }

    fn shown(&self, stored: Raster, side: usize) -> Raster {
        self.upright(self.cut(stored), side)
    }

    /// As a viewer shows it.
    fn picture(&self, side: usize) -> Result<Raster> {
        let cut = if self.is_zoomed { self.cut_colour()? } else { self.colour()? };
        Ok(self.image.in_srgb(self.upright(cut, side)))
    }

    fn previews(&self) -> Result<Raster> {
        let decode = |preview: &Image| preview.decode(Want::Colour).ok().filter(|_| !preview.has_filler());
        let previews: Vec<_> = self.image.previews().iter().filter_map(decode).collect();
        if previews.is_empty() {
            return Err(Failure::InvalidArgument("The file has no readable thumbnail or preview.".into()));
        }
        let main = self.picture(panel_side(self.side, previews.len() + 1))?;
        let side = main.width.max(main.height);
        // A preview is taken to be in the image's colours, so that like pixels look alike.
        let beside = |preview: Raster| {
            self.image.in_srgb(stretched(&preview.on_white(), side)).oriented(self.image.orientation())
        };
        let panels: Vec<_> =
            previews.into_iter().map(beside).chain([main]).map(|panel| panel.with_channels(3)).collect();
        Ok(sheet(&panels, panels.len()))
    }

    fn error_levels(&mut self) -> Result<Raster> {
        let quality = *self.tuning.quality.get_or_insert(DEFAULT_QUALITY);
        let levels = self.cut(maps::error_levels(self.colour()?, quality)?);
        let gain = *self.tuning.gain.get_or_insert_with(|| maps::fitting_gain(&levels));
        Ok(self.upright(maps::amplified(levels, gain), self.side))
    }

    fn noise(&mut self) -> Result<Raster> {
        let gain = *self.tuning.gain.get_or_insert(NOISE_GAIN);
        Ok(self.shown(maps::amplified(maps::noise(&self.luma()?), gain), self.side))
    }

    fn level_sweep(&mut self) -> Result<Raster> {
        let gain = *self.tuning.gain.get_or_insert(SWEEP_GAIN);
        Ok(light::level_sweep(self.upright(self.cut_colour()?.into_luma(), self.side), gain))
    }

    /// Slopes are taken upright, and before any enlargement, whose steps would be all that they show.
    fn gradient(&self) -> Result<Raster> {
        let luma = fitted(self.cut_colour()?.into_luma(), self.side, false).oriented(self.image.orientation());
        Ok(fitted(light::gradient(&luma), self.side, self.is_zoomed))
    }

    fn principal_components(&self) -> Result<Raster> {
        let axes = light::ColourAxes::of(&*self.image.pixels(Want::Colour)?);
        let axes = axes.ok_or_else(|| Failure::InvalidArgument("The picture has no colours to take apart.".into()))?;
        Ok(axes.show(self.upright(self.cut_colour()?, self.side).with_channels(3)))
    }

    fn luma(&self) -> Result<Raster> {
        let has_alpha = self.image.header.mode.ends_with('A') || self.image.header.mode == "P";
        Ok(self.image.decode(if has_alpha { Want::Colour } else { Want::Luma })?.on_white().into_luma())
    }

    fn ghosts(&self) -> Result<Raster> {
        let [left, top, right, bottom] = self.stored_region().edges();
        let on_grid = Region::between(left / BLOCK * BLOCK, top / BLOCK * BLOCK, right, bottom);
        let luma = if self.is_zoomed { self.luma()?.cropped(on_grid) } else { self.luma()? };
        let side = panel_side(self.side, 3);
        let labelled = |(panel, quality): (&Raster, u8)| {
            let mut panel = stretched(panel, side).oriented(self.image.orientation());
            draw::label(&mut panel, [0, 0], &format!("quality {quality}"));
            panel
        };
        let panels: Vec<_> = maps::ghosts(&luma, side).iter().zip(maps::GHOST_QUALITIES).map(labelled).collect();
        Ok(sheet(&panels, 3))
    }
}

fn check(tuning: Tuning) -> Result<Tuning> {
    let is_fit = [tuning.gain, tuning.quality].iter().flatten().all(|value| (1..=100).contains(value));
    if is_fit { Ok(tuning) } else { Err(Failure::InvalidArgument("Gain and quality run from 1 to 100.".into())) }
}

pub fn render(image: &Image, options: ViewOptions, tuning: Tuning) -> Result<View> {
    let unknown = || format!("The view must be one of {}.", VIEWS.each_ref().map(|view| view.name).join(", "));
    let kind =
        VIEWS.iter().find(|view| view.name == options.view).ok_or_else(unknown).map_err(Failure::InvalidArgument)?;
    let size = image.upright_size();
    let outside = || format!("The region lies outside the image, which is {} x {} upright.", size.width, size.height);
    let region = options.region.unwrap_or(size.whole()).intersection(size.whole());
    let mut scene = Scene {
        image,
        region: region.ok_or_else(outside).map_err(Failure::InvalidArgument)?,
        is_zoomed: options.region.is_some(),
        side: (options.max_side as usize).clamp(16, MAX_SIDE),
        tuning: check(tuning)?,
        boxes: options.boxes.filter(|_| kind.name == "findings"),
    };
    let raster = (kind.draw)(&mut scene)?;
    let [gain, quality] = [scene.tuning.gain, scene.tuning.quality].map(|used| used.unwrap_or(0).to_string());
    Ok(View {
        picture: if options.png { encode::lossless(&raster) } else { encode::bounded(&raster, scene.is_zoomed)? },
        region: scene.region,
        boxes: scene.boxes.unwrap_or_default(),
        how_to_read: kind.how_to_read.replace("{gain}", &gain).replace("{quality}", &quality),
        how_it_misleads: kind.how_it_misleads.into(),
        warnings: image.warnings(),
    })
}
