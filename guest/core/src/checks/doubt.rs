//! The innocent causes that keep a pixel finding from being strong.
//!
//! A strong finding needs both the evidence and these causes ruled out, region by region.

use super::Finding;
use crate::api::Region;
use crate::api::inspection::Weight;
use crate::file::Image;
use crate::pixels::Raster;
use crate::traces::drawn;

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Drawn,
    InMargin,
    LocatesNothing,
    Repeats,
    Small,
    Faint,
}

impl Doubt {
    fn sentence(self) -> &'static str {
        match self {
            Self::Drawn => "It lies on a screen, a page or a design, whose parts repeat and have separate histories.",
            Self::InMargin => "It lies in the margin, where logos, captions and date stamps are added.",
            Self::LocatesNothing => "It concerns most of the picture, and so locates nothing.",
            Self::Repeats => {
                "Its surroundings or its light suggest things that really repeat, such as bricks or cartons."
            }
            Self::Small => "It is too small to rule out chance.",
            Self::Faint => "The rest of the picture does not show clearly enough what the region should look like.",
        }
    }

    /// The doubt that the place of a region raises. `luma` and `region` are of the pixels as stored.
    pub fn of_place(image: &Image, luma: &Raster, region: Region) -> Option<Self> {
        /// Of the picture. What differs from so large a region is the smaller rest.
        const MOST: f64 = 0.6;
        if region.area() as f64 > MOST * luma.size().pixels() as f64 {
            Some(Self::LocatesNothing)
        } else if drawn::is_drawn_at(luma, region) {
            Some(Self::Drawn)
        } else {
            is_in_margin(image, region).then_some(Self::InMargin)
        }
    }
}

/// Whether a region lies in the strip along the top or the bottom of the upright picture. Its middle counts, since a
/// check's box reaches a few blocks beyond what was changed.
fn is_in_margin(image: &Image, region: Region) -> bool {
    /// Of the height. An agent's logo or two lines of caption have their middle in it.
    const STRIP: f32 = 0.12;
    let height = image.upright_size().height as f32;
    image.upright_region(region).is_some_and(|upright| !(STRIP..1.0 - STRIP).contains(&(upright.centre()[1] / height)))
}

/// This is what a check located, without what is in doubt unless all of it is.
pub struct Sifted<T> {
    pub kept: Vec<T>,
    /// That of the first, if all are in doubt.
    doubt: Option<Doubt>,
}

impl<T> Sifted<T> {
    pub fn of(items: impl IntoIterator<Item = T>, doubt_of: impl Fn(&T) -> Option<Doubt>) -> Self {
        let judged = items.into_iter().map(|item| (doubt_of(&item), item));
        let (firm, doubted): (Vec<_>, Vec<_>) = judged.partition(|(doubt, _)| doubt.is_none());
        let kept = if firm.is_empty() { doubted } else { firm };
        Self {
            doubt: kept.first().and_then(|(doubt, _)| *doubt),
            kept: kept.into_iter().map(|(_, item)| item).collect(),
        }
    }

    /// A finding that is strong, or else weak with the reason.
    pub fn finding(&self, summary: &str, innocent: &[&str]) -> Finding {
        match self.doubt {
            None => Finding::with_weight(Weight::Strong, summary, innocent),
            Some(doubt) => Finding::with_weight(Weight::Weak, format!("{summary} {}", doubt.sentence()), innocent),
        }
    }
}
