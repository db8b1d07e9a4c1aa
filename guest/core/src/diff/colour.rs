//! How bright a pixel is, and how far two are apart: YIQ on white (Kotsarenko and Ramos, 2010), as in pixelmatch 6.

pub type Pixel = [u8; 4];

#[inline(always)]
pub fn on_white([r, g, b, a]: Pixel) -> [f64; 3] {
    let blended = |level: u8| 255.0 + (f64::from(level) - 255.0) * (f64::from(a) / 255.0);
    if a == 255 { [r.into(), g.into(), b.into()] } else { [blended(r), blended(g), blended(b)] }
}

#[inline]
pub fn brightness([r, g, b]: [f64; 3]) -> f64 {
    r * 0.298_895_31 + g * 0.586_622_47 + b * 0.114_482_23
}

#[inline]
pub fn distance(p: Pixel, q: Pixel) -> f64 {
    let yiq = |rgb @ [r, g, b]: [f64; 3]| {
        (
            brightness(rgb),
            r * 0.595_977_99 - g * 0.274_176_10 - b * 0.321_801_89,
            r * 0.211_470_17 - g * 0.522_617_11 + b * 0.311_146_94,
        )
    };
    let (p, q) = (yiq(on_white(p)), yiq(on_white(q)));
    let (y, i, q) = (p.0 - q.0, p.1 - q.1, p.2 - q.2);
    0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q
}

/// Orders pixels as `brightness` does. Whole numbers are compared without a branch.
#[inline(never)]
pub fn rank(pixel: u32) -> u64 {
    (brightness(on_white(pixel.to_le_bytes())) * (1u64 << 52) as f64) as u64
}

/// Does the same for opaque pixels, no two of which have the same rank.
#[inline(always)]
pub fn opaque_rank(pixel: u32) -> u64 {
    let [red, green, blue, _] = pixel.to_le_bytes();
    29_889_531 * u64::from(red) + 58_662_247 * u64::from(green) + 11_448_223 * u64::from(blue)
}
