//! Maps of a picture's light and colour, after Krawetz, "A Picture's Worth" (2007).

use crate::pixels::Raster;

/// Multiplies each level, and folds the result back at black and at white, so that no false edge arises.
pub fn level_sweep(mut luma: Raster, gain: u8) -> Raster {
    for level in &mut luma.data {
        *level = 255 - (u32::from(*level) * u32::from(gain) % 510).abs_diff(255) as u8;
    }
    luma
}

/// Gives the direction of the slope as red and green, and its steepness as blue.
pub fn gradient(luma: &Raster) -> Raster {
    /// A slope of this many levels over two pixels shows half strength, which keeps mere noise gray.
    const HALF_STRENGTH: f32 = 6.0;
    let mut out = Raster::filled(luma.width, luma.height, 3, 0);
    for y in 0..luma.height {
        let [above, row, below] = [y.saturating_sub(1), y, (y + 1).min(luma.height - 1)].map(|y| luma.row(y));
        for (x, pixel) in out.row_mut(y).as_chunks_mut::<3>().0.iter_mut().enumerate() {
            let across = f32::from(row[(x + 1).min(luma.width - 1)]) - f32::from(row[x.saturating_sub(1)]);
            let down = f32::from(below[x]) - f32::from(above[x]);
            let steepness = (across * across + down * down).sqrt();
            let [red, green, blue] = [across, down, steepness].map(|slope| slope / (steepness + HALF_STRENGTH));
            *pixel = [128.0 + 127.0 * red, 128.0 + 127.0 * green, 255.0 * blue].map(|level| level as u8);
        }
    }
    out
}

type Vector = [f32; 3];

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Gives the direction in which the points spread most, by the power method.
fn main_axis(points: &[Vector], start: Vector) -> Vector {
    /// Colours lie close to a line, so each round gains a digit or more.
    const ROUNDS: usize = 30;
    let scatter = [0, 1, 2]
        .map(|a| [0, 1, 2].map(|b| points.iter().map(|point| point[a] * point[b]).sum::<f32>() / points.len() as f32));
    (0..ROUNDS).fold(start, |axis, _| {
        let next = scatter.map(|row| dot(row, axis));
        let length = dot(next, next).sqrt();
        if length > 1e-6 { next.map(|part| part / length) } else { axis }
    })
}

/// These are the second and the third principal component of a picture's colours.
pub struct ColourAxes {
    mean: Vector,
    /// Each is scaled so that its spread fills the levels.
    axes: [Vector; 2],
}

impl ColourAxes {
    /// Gives None for a gray picture.
    pub fn of(picture: &Raster) -> Option<Self> {
        /// So many pixels settle the axes.
        const SAMPLES: usize = 50_000;
        /// One standard deviation gets this many levels, so that three of them reach each end.
        const LEVELS: f32 = 42.0;
        /// A spread under this many levels is only rounding, and is not made larger.
        const MIN_SPREAD: f32 = 1.0;
        if picture.is_gray() {
            return None;
        }
        let pixels =
            picture.data.chunks_exact(picture.channels).step_by((picture.width * picture.height / SAMPLES) | 1);
        let mut points: Vec<Vector> = pixels.map(|pixel| [0, 1, 2].map(|channel| pixel[channel].into())).collect();
        let count = points.len() as f32;
        let mean = [0, 1, 2].map(|channel| points.iter().map(|point| point[channel]).sum::<f32>() / count);
        points.iter_mut().for_each(|point| *point = [0, 1, 2].map(|channel| point[channel] - mean[channel]));
        // Each search starts from where that component usually lies, which also settles its sign.
        let [_, second, third] = [[0.58, 0.58, 0.58], [0.71, 0.0, -0.71], [-0.41, 0.82, -0.41]].map(|start| {
            let axis = main_axis(&points, start);
            let spread = (points.iter().map(|&point| dot(point, axis).powi(2)).sum::<f32>() / count).sqrt();
            for point in &mut points {
                let along = dot(*point, axis);
                *point = [0, 1, 2].map(|channel| point[channel] - along * axis[channel]);
            }
            axis.map(|part| part * LEVELS / spread.max(MIN_SPREAD))
        });
        Some(Self { mean, axes: [second, third] })
    }

    /// Takes a picture of three channels.
    pub fn show(&self, mut picture: Raster) -> Raster {
        for pixel in picture.data.as_chunks_mut::<3>().0 {
            let point = [0, 1, 2].map(|channel| f32::from(pixel[channel]) - self.mean[channel]);
            let [second, third] = self.axes.map(|axis| dot(point, axis));
            *pixel = [second, third, -second].map(|along| (128.0 + along) as u8);
        }
        picture
    }
}
