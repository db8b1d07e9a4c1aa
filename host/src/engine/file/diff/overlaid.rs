//! What was changed in a copy, besides what copying changes.

use crate::engine::base::{Input, Result, Size};
use crate::engine::file::{ChangedRegion, Transform};
use crate::engine::sandbox::{Engine, Lane, Lift, ensure};

/// This is what differs between a picture and its copy.
pub struct Overlaid {
    pub transform: Transform,
    /// They lie in the copy, and the largest comes first.
    pub regions: Vec<ChangedRegion>,
    /// This is the size of the copy.
    pub size: Size,
}

impl Engine {
    /// Lays `a` over its copy `b`, allowing for tone and compression. It gives None if no map between them is found.
    pub(crate) fn lay_over(&self, a: &Input, b: &Input) -> Result<Option<Overlaid>> {
        self.analyse(Lane::Decoding, |session| {
            let [first, second] = session.open_pair([a, b])?;
            let Some(overlaid) = session.examining.call_overlay(&mut *session.store, first, second)?? else {
                return Ok(None);
            };
            let (transform, regions): (_, Vec<ChangedRegion>) =
                ((overlaid.transform, overlaid.homography).lift()?, overlaid.regions.lift()?);
            let size = session.facts(second, b)?.upright_size();
            ensure(size.holds_all(regions.iter().map(|changed| &changed.area)))?;
            Ok(Some(Overlaid { transform, regions, size }))
        })
    }
}
