//! The sparkle that Gemini draws into a corner of its pictures.

use super::Finding;
use super::doubt::{Doubt, Sifted};
use crate::error::Result;
use crate::file::Image;
use crate::pixels::geometry::{Affine, rounded};
use crate::traces::{drawn, sparkle};

pub fn check(image: &Image) -> Result<Finding> {
    let (luma, upright) = (image.luma()?, image.upright_size());
    let corner = sparkle::corner(upright);
    let to_stored = Affine::of_orientation(image.orientation(), image.header.size, upright).inverse();
    let stored = |region| to_stored.bounds(region, luma.size());
    let pixels = stored(corner).map(|region| luma.cropped(region).oriented(image.orientation()));
    let Some(mark) = pixels.and_then(|pixels| sparkle::find(&pixels, upright)) else {
        return Ok(Finding::not_found("Gemini's sparkle is not there."));
    };
    // Many programs draw a gray sparkle on their buttons.
    let is_on_a_screen = drawn::is_drawn(&luma) && stored(mark.region).is_some_and(|at| drawn::is_drawn_at(&luma, at));
    let innocent = ["A real photo that was only retouched with Gemini carries it too.", "Anyone can draw such a star."];
    Ok(Sifted::of([()], |()| is_on_a_screen.then_some(Doubt::Drawn))
        .finding("The corner has the half-transparent sparkle that Gemini puts on its pictures.", &innocent)
        .text("generator", Some("Gemini"))
        .number("outline_share", rounded(mark.share, 2))
        .at([mark.region]))
}
