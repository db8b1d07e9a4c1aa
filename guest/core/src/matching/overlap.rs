//! Lays one thumbnail over the other and judges, patch by patch, whether they show the same thing.
//!
//! Matching features prove little: two screenshots share their chrome and two news stills their
//! caption. So drawn patches are counted apart from photographic ones, and the photograph decides.

use super::fingerprint::Fingerprint;
use crate::api::Region;
use crate::pixels::resize::{scaled_size, shrink};
use crate::pixels::{Correlation, geometry::Affine};

const PATCH: usize = 6;
/// Standard deviation, in gray levels, below which a patch shows nothing.
const DETAIL: f32 = 1.6;

#[derive(Default)]
pub struct Overlap {
    /// Detailed patches that agree and that do not.
    photographed: [u32; 2],
    drawn: [u32; 2],
    /// Patches where one image shows a drawing and the other a photograph.
    overlaid: u32,
    /// The share of each image that the other covers.
    pub coverage: [f32; 2],
    /// Around the patches that agree, in the first image's working frame.
    pub shared: Option<Region>,
}

impl Overlap {
    /// `map` goes from the working frame of `a` to that of `b`.
    pub fn of(a: &Fingerprint, b: &Fingerprint, map: Affine) -> Self {
        if !(0.15..7.0).contains(&map.scale()) {
            return Self::default();
        }
        // The finer thumbnail is reduced to the other's detail.
        let reduce = |print: &Fingerprint, factor: f32| {
            let (width, height) = scaled_size(&print.thumbnail, factor.min(1.0).into());
            shrink(&print.thumbnail, width, height)
        };
        let (first, second) = (reduce(a, map.scale()), reduce(b, 1.0 / map.scale()));
        let to_working = Affine::stretch(first.size(), a.working);
        let onto = to_working.then(map).then(Affine::stretch(b.working, second.size()));
        let is_drawn = |print: &Fingerprint, at| {
            print.graphic.sample(Affine::stretch(print.working, print.graphic.size()).apply(at)) > 0.2
        };
        let (mut overlap, mut covered) = (Self::default(), 0.0);
        for (left, top) in
            (0..first.height).step_by(PATCH).flat_map(|y| (0..first.width).step_by(PATCH).map(move |x| (x, y)))
        {
            let area = Region::between(left, top, (left + PATCH).min(first.width), (top + PATCH).min(first.height));
            let mut patch = Correlation::default();
            for (x, y) in (top..area.edges()[3]).flat_map(|y| (left..area.edges()[2]).map(move |x| (x, y))) {
                let there = onto.apply([x as f32 + 0.5, y as f32 + 0.5]);
                if second.contains(there) {
                    patch.add(first.row(y)[x].into(), second.sample(there));
                }
            }
            covered += patch.count as f32;
            let [here, there] = patch.deviations();
            if patch.count < (PATCH * PATCH / 2) as f64 || here.max(there) < DETAIL {
                continue;
            }
            let centre =
                to_working.apply([left as f32 + area.width as f32 / 2.0, top as f32 + area.height as f32 / 2.0]);
            let agrees = patch.coefficient() > 0.75 && here.max(there) < 3.0 * here.min(there);
            let is_clipped = patch.means().iter().any(|&mean| mean > 250.0);
            match (is_drawn(a, centre), is_drawn(b, map.apply(centre))) {
                (true, true) => overlap.drawn[usize::from(!agrees)] += 1,
                (true, false) | (false, true) if agrees => overlap.drawn[0] += 1,
                (true, false) | (false, true) => overlap.overlaid += 1,
                // A bar, or a highlight that brightening has burnt out, hides the other's detail.
                _ if !agrees && (is_clipped || here.min(there) < 0.3) => overlap.overlaid += 1,
                _ => overlap.photographed[usize::from(!agrees)] += 1,
            }
            if let Some(area) = to_working.bounds(area, a.working).filter(|_| agrees) {
                overlap.shared = Some(overlap.shared.map_or(area, |shared| shared.union(area)));
            }
        }
        overlap.coverage =
            [covered / first.size().pixels() as f32, covered * onto.scale().powi(2) / second.size().pixels() as f32];
        overlap
    }

    fn agreeing(&self) -> u32 {
        self.photographed[0] + self.drawn[0]
    }

    fn detailed(&self) -> u32 {
        self.agreeing() + self.photographed[1] + self.drawn[1] + self.overlaid
    }

    pub fn agreement(&self) -> Option<f32> {
        (self.detailed() > 0).then(|| self.agreeing() as f32 / self.detailed() as f32)
    }

    pub fn is_copy(&self) -> bool {
        let ([alike, unlike], agreement) = (self.photographed, self.agreement().unwrap_or(0.0));
        let is_large = self.coverage[0].max(self.coverage[1]) >= 0.25 && self.agreeing() >= 10;
        // Where there is hardly any photograph, the drawing is the picture and nearly all must agree.
        is_large
            && if alike + unlike >= 8 {
                alike >= 2 * unlike && agreement >= 0.45 && alike > self.drawn[1]
            } else {
                agreement >= 0.9
            }
    }

    pub fn is_whole(&self) -> bool {
        self.coverage[0].min(self.coverage[1]) >= 0.95 && self.agreement().unwrap_or(0.0) >= 0.9
    }
}
