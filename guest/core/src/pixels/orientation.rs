//! The ways that a picture can be turned and mirrored.

use crate::api::Size;

/// One of the eight turns and mirrors, numbered as EXIF numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation(u8);

impl Orientation {
    pub const UPRIGHT: Self = Self(1);

    /// Undefined values mean upright, as they do to viewers.
    pub fn from_tag(value: u32) -> Self {
        if (1..=8).contains(&value) { Self(value as u8) } else { Self::UPRIGHT }
    }

    pub fn tag(self) -> u8 {
        self.0
    }

    /// This is the reverse of `steps`.
    pub fn from_steps(steps: (bool, bool, bool)) -> Self {
        Self::all().find(|orientation| orientation.steps() == steps).expect("the eight orientations have all steps")
    }

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (1..=8).map(Self)
    }

    /// Says whether to exchange the axes, and then whether to reverse the new x and the new y.
    pub fn steps(self) -> (bool, bool, bool) {
        (self.0 >= 5, matches!(self.0, 2 | 3 | 6 | 7), matches!(self.0, 3 | 4 | 7 | 8))
    }

    pub fn is_mirrored(self) -> bool {
        matches!(self.0, 2 | 4 | 5 | 7)
    }

    /// This orientation followed by `next`.
    pub fn then(self, next: Self) -> Self {
        let ((swap, x, y), (next_swap, next_x, next_y)) = (self.steps(), next.steps());
        let (x, y) = if next_swap { (y, x) } else { (x, y) };
        Self::from_steps((swap != next_swap, x != next_x, y != next_y))
    }

    pub fn size(self, size: Size) -> Size {
        if self.steps().0 { Size { width: size.height, height: size.width } } else { size }
    }
}
