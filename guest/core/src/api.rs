//! The types of `wit/`, which are also the core's own result types.

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "analysis",
        pub_export_macro: true,
        default_bindings_module: "image_forensics_core::api::bindings",
        additional_derives: [PartialEq],
    });
}

pub use bindings::exports::forensics::image::{
    diffing, examining, hashing, inspection, matching, metadata, relating, reporting, tiling, viewing,
};
pub use bindings::forensics::image::types::{Failure, Input, PairFailure, Picture, Region, Size, Tile};

impl Input {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, extension: None, content_type: None, max_pixels: None, tiles: None }
    }
}

/// libpng's limit too. Resampling needs tables as long as a side, which for one vast row are far larger than its pixels.
pub const MAX_SIDE: u32 = 1_000_000;

impl Size {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width: width as u32, height: height as u32 }
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Says whether an image of this size may be decoded.
    pub fn is_within(self, max_pixels: u64) -> bool {
        self.pixels() <= max_pixels && self.width.max(self.height) <= MAX_SIDE
    }

    pub fn whole(self) -> Region {
        Region { x: 0, y: 0, width: self.width, height: self.height }
    }
}

impl Region {
    /// Makes one from its edges; `right` and `bottom` are exclusive.
    pub fn between(left: usize, top: usize, right: usize, bottom: usize) -> Self {
        Self { x: left as u32, y: top as u32, width: (right - left) as u32, height: (bottom - top) as u32 }
    }

    /// Left, top, right and bottom.
    pub fn edges(self) -> [usize; 4] {
        [self.x, self.y, self.x.saturating_add(self.width), self.y.saturating_add(self.height)].map(|v| v as usize)
    }

    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Gives its pixels, row by row.
    pub fn places(self) -> impl Iterator<Item = (usize, usize)> {
        let [left, top, right, bottom] = self.edges();
        (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y)))
    }

    pub fn corners(self) -> [[f32; 2]; 4] {
        let [left, top, right, bottom] = self.edges().map(|edge| edge as f32);
        [[left, top], [right, top], [left, bottom], [right, bottom]]
    }

    pub fn centre(self) -> [f32; 2] {
        [self.x as f32 + self.width as f32 / 2.0, self.y as f32 + self.height as f32 / 2.0]
    }

    pub fn holds(self, [x, y]: [f32; 2]) -> bool {
        let [left, top, right, bottom] = self.edges().map(|edge| edge as f32);
        (left..right).contains(&x) && (top..bottom).contains(&y)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let (a, b) = (self.edges(), other.edges());
        let [left, top, right, bottom] = [a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])];
        (left < right && top < bottom).then(|| Self::between(left, top, right, bottom))
    }

    pub fn union(self, other: Self) -> Self {
        let (a, b) = (self.edges(), other.edges());
        Self::between(a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3]))
    }

    /// Adds a margin all round, as far as `within` allows.
    pub fn grown(self, margin: usize, within: Size) -> Self {
        let [left, top, right, bottom] = self.edges();
        let (right, bottom) =
            ((right + margin).min(within.width as usize), (bottom + margin).min(within.height as usize));
        Self::between(left.saturating_sub(margin), top.saturating_sub(margin), right, bottom)
    }
}
