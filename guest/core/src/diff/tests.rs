use super::*;
use crate::api::diffing::ShiftKind;
use crate::api::{Input, Region};
use crate::pixels::{Raster, raster::noise};

fn image(raster: &Raster) -> Image {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, raster.width as u32, raster.height as u32);
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][raster.channels - 1]);
    encoder.write_header().unwrap().write_image_data(&raster.data).unwrap();
    Image::open(Input::new(bytes), |_| None).unwrap()
}

fn run(a: &Raster, b: &Raster, threshold: f64, include_aa: bool) -> Difference {
    let options = DiffOptions {
        threshold,
        include_aa,
        ignore_regions: vec![],
        align: true,
        stretch: false,
        full_picture: true,
        preview: true,
    };
    diff(&image(a), &image(b), &options).unwrap().difference
}

/// The method with no skipping, sharing or early exits.
fn plain_count(a: &Raster, b: &Raster, threshold: f64, include_aa: bool) -> u64 {
    let yiq = |image: &Raster, (x, y): (usize, usize)| {
        let pixel = image.rgba(x, y).map(f64::from);
        let [r, g, b] = [0, 1, 2].map(|c| 255.0 + (pixel[c] - 255.0) * (pixel[3] / 255.0));
        [
            r * 0.29889531 + g * 0.58662247 + b * 0.11448223,
            r * 0.59597799 - g * 0.27417610 - b * 0.32180189,
            r * 0.21147017 - g * 0.52261711 + b * 0.31114694,
        ]
    };
    let around = |(x, y): (usize, usize)| -> Vec<(usize, usize)> {
        let near = |v: usize, end: usize| v.saturating_sub(1)..(v + 2).min(end);
        near(x, a.width).flat_map(|x| near(y, a.height).map(move |y| (x, y))).filter(|&at| at != (x, y)).collect()
    };
    let many = |at, alike: &dyn Fn((usize, usize)) -> bool| {
        around(at).into_iter().filter(|&n| alike(n)).count() + usize::from(around(at).len() < 8) > 2
    };
    let is_even =
        |at: (usize, usize)| [a, b].iter().all(|image| many(at, &|n| image.rgba(n.0, n.1) == image.rgba(at.0, at.1)));
    let is_smoothing = |image: &Raster, at| {
        let slope = |n| yiq(image, at)[0] - yiq(image, n)[0];
        let extreme = |sign: f64| {
            around(at)
                .into_iter()
                .filter(|&n| sign * slope(n) > 0.0)
                .reduce(|p, q| if sign * slope(q) > sign * slope(p) { q } else { p })
        };
        !many(at, &|n| slope(n) == 0.0)
            && extreme(1.0).zip(extreme(-1.0)).is_some_and(|(p, q)| is_even(p) || is_even(q))
    };
    let differs = |&at: &(usize, usize)| {
        let [y, i, q] = [0, 1, 2].map(|c| yiq(a, at)[c] - yiq(b, at)[c]);
        0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q > 35215.0 * threshold * threshold
            && (include_aa || !is_smoothing(a, at) && !is_smoothing(b, at))
    };
    (0..a.height).flat_map(|y| (0..a.width).map(move |x| (x, y))).filter(differs).count() as u64
}

#[test]
fn fast_path_equals_the_plain_method() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut counted = 0;
    for _ in 0..150 {
        let (width, height, channels) = (rng.usize(1..70), rng.usize(1..24), rng.usize(1..=4));
        let mut scribble = |mut raster: Raster| {
            for _ in 0..12 {
                let mut patch = Raster::filled(rng.usize(1..20), rng.usize(1..5), channels, 0);
                patch.data = noise(1, 1, channels, &mut rng).data.repeat(patch.width * patch.height);
                raster.paste(&patch, rng.usize(0..width), rng.usize(0..height));
            }
            raster
        };
        let a = scribble(Raster::filled(width, height, channels, 255));
        let b = scribble(a.clone()).with_channels(if height % 2 == 0 { 4 } else { channels });
        let (threshold, include_aa) = ([0.0, 0.05, 0.1, 0.4][rng.usize(..4)], rng.bool());
        let expected = plain_count(&a, &b, threshold, include_aa);
        assert_eq!(run(&a, &b, threshold, include_aa).diff_pixels, expected);
        counted += expected;
    }
    assert!(counted > 1000);
}

#[test]
fn an_inserted_or_removed_band_is_one_shift() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..30 {
        let short = noise(40, 200, 3, &mut rng);
        let (y, height) = (rng.usize(0..=200), rng.usize(1..30));
        let mut tall = Raster { height: 200 + height, ..short.clone() };
        tall.data.splice(y * 120..y * 120, noise(40, height, 3, &mut rng).data);
        for (a, b, kind) in [(&short, &tall, ShiftKind::Inserted), (&tall, &short, ShiftKind::Removed)] {
            let difference = run(a, b, 0.1, false);
            let shifts: Vec<_> = difference.shifts.iter().map(|s| (s.kind, s.y as usize, s.height as usize)).collect();
            assert_eq!((shifts, difference.region_count), (vec![(kind, y, height)], 0));
        }
    }
}

#[test]
fn a_moved_image_is_an_offset() {
    let page = noise(140, 120, 3, &mut fastrand::Rng::with_seed(7));
    let view =
        |x: i32, y: i32| page.cropped(Region { x: (10 - x) as u32, y: (10 - y) as u32, width: 120, height: 100 });
    for (x, y) in [(3, 0), (-2, 5), (0, 4), (0, -4), (7, -1)] {
        let difference = run(&view(0, 0), &view(x, y), 0.1, false);
        assert_eq!(
            (difference.offset.map(|o| (o.x, o.y)), difference.region_count, difference.shift_count),
            (Some((x, y)), 0, 0)
        );
    }
}

#[test]
fn bands_give_what_the_whole_gives() {
    let mut rng = fastrand::Rng::with_seed(11);
    for (heights, channels) in [([300, 300], [3, 3]), ([130, 390], [4, 1]), ([258, 127], [2, 3])] {
        let [a, b] = [0, 1].map(|side| {
            let mut picture = noise(40 + 3 * side, heights[side], channels[side], &mut rng);
            picture
                .data
                .iter_mut()
                .for_each(|level| *level = [0, 120, 130, 255, 255, 255, 255, 255][usize::from(*level / 32)]);
            picture
        });
        let jpeg = crate::codecs::jpeg::encode(&a.clone().on_white(), 80, libjpeg_turbo_rs::Subsampling::S420).unwrap();
        let options = DiffOptions {
            threshold: 0.1,
            include_aa: false,
            ignore_regions: vec![Region::between(5, 120, 30, 135)],
            align: false,
            stretch: false,
            full_picture: true,
            preview: true,
        };
        let (lossy, a, b) = (Image::open(Input::new(jpeg), |_| None).unwrap(), image(&a), image(&b));
        for (a, b) in [(&a, &b), (&a, &lossy)] {
            let [banded, whole] = [0, usize::MAX].map(|max_bytes| diff_within(a, b, &options, max_bytes).unwrap());
            assert!(banded == whole && whole.faint_pixels > 0, "{heights:?}");
        }
    }
}
