//! Turns a failure that a guest reports into our own error.

use super::api::Failure;
use crate::engine::base::{Code, Error, Size};
use crate::engine::sandbox::{Engine, Lift};

/// The components have this limit of their own, which `wit/types.wit` states.
const MAX_SIDE: u64 = 1_000_000;

impl Engine {
    fn too_large(&self, size: Size) -> Error {
        let (what, max_pixels) = (format!("At {size} the image has"), self.config.max_pixels);
        match size.width.max(size.height).into() {
            side if side > MAX_SIDE => {
                Error::over_fixed_limit(&format!("{what} a side of {side} pixels"), side, MAX_SIDE)
            }
            _ => Error::over_limit(&what, size.pixels(), max_pixels, "pixels", "IMAGE_FORENSICS_MAX_PIXELS"),
        }
    }

    /// A failure that breaks the contract itself is reported as such.
    pub(crate) fn explain(&self, failure: Failure) -> Error {
        let text = Lift::<String>::lift;
        let lifted = match failure {
            Failure::Unsupported(what) => {
                text(what).map(|what| Error::invalid(what).with(|details| details.is_unsupported = true))
            }
            Failure::TooManyPixels(size) => size.lift().map(|size| self.too_large(size)),
            Failure::InvalidArgument(why) => text(why).map(Error::invalid),
            Failure::Malformed(why) => text(why).map(|why| Error::new(Code::ParseError, why)),
            Failure::NeedsExtended(why) | Failure::Other(why) => text(why).map(Error::internal),
        };
        lifted.unwrap_or_else(|breach| breach)
    }
}
