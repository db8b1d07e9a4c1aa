//! The vote map of ZERO (Nikoukhah, Anger, Colom, Morel and Grompone von Gioi, IPOL 2021).
//!
//! JPEG zeroes DCT coefficients of the 8 x 8 blocks on its grid. So each pixel votes for the grid
//! of whichever of the 64 blocks that hold it has the most zeros.

use crate::pixels::Raster;
use crate::pixels::dct::{gains, scaled as dct};
use wide::{f32x4, i32x4};

/// No vote: a tie, the image's border, or a block that is constant along an axis.
pub const ABSTAIN: u8 = 0xff;

/// Each pixel's vote: `x + 8 y` of the grid's origin, or `ABSTAIN`.
pub fn votes(luma: &Raster) -> Raster {
    let (width, height) = (luma.width, luma.height);
    let mut votes = Raster::filled(width, height, 1, ABSTAIN);
    if width < 16 || height < 16 {
        return votes;
    }
    let (blocks, gains) = (width - 7, gains());
    let limits: [[f32x4; 8]; 8] = gains.map(|across| gains.map(|down| f32x4::splat(0.5 * across * down)));
    let mut line = vec![0f32; blocks.next_multiple_of(4) + 8];
    // The last eight rows' horizontal transforms, four blocks to a vector: [frequency][row].
    let mut spectra = vec![[[f32x4::ZERO; 8]; 8]; blocks.div_ceil(4)];
    let mut zeros = vec![0i32; blocks.next_multiple_of(4)];
    // For how many rows a block's eight columns have been level, and the same as the row above.
    let mut runs = vec![[0u8; 2]; blocks];
    // A block's key is its zeros, its grid, then whether it is constant. The maximum over a window
    // is taken with the grids in both orders: if the two disagree, there was a tie.
    let mut keys = [vec![0i16; blocks], vec![0i16; blocks]];
    let mut windows: [[Vec<i16>; 8]; 2] = std::array::from_fn(|_| std::array::from_fn(|_| vec![0; blocks - 7]));
    let mut best = [vec![0i16; blocks - 7], vec![0i16; blocks - 7]];
    for y in 0..height {
        let (row, above) = (luma.row(y), luma.row(y.saturating_sub(1)));
        line.iter_mut().zip(row).for_each(|(to, &v)| *to = v.into());
        for (i, (spectra, zeros)) in spectra.iter_mut().zip(zeros.as_chunks_mut::<4>().0).enumerate() {
            let near: &[f32; 11] = line[4 * i..].first_chunk().expect("the line is padded");
            let across =
                dct(std::array::from_fn(|x| f32x4::from_array([near[x], near[x + 1], near[x + 2], near[x + 3]])));
            let mut count = i32x4::ZERO;
            for (u, (rows, newest)) in spectra.iter_mut().zip(across).enumerate() {
                *rows = [rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], newest];
                for (v, coefficient) in dct(*rows).into_iter().enumerate() {
                    if u + v > 0 {
                        count -= bytemuck::cast::<_, i32x4>(coefficient.abs().simd_lt(limits[u][v]));
                    }
                }
            }
            *zeros = count.to_array();
        }
        let top = y.wrapping_sub(7);
        for (x, (run, (current, above))) in
            runs.iter_mut().zip(row.array_windows::<8>().zip(above.array_windows::<8>())).enumerate()
        {
            let (current, above) = (u64::from_le_bytes(*current), u64::from_le_bytes(*above));
            let extend = |run: u8, holds: bool| if holds { run.saturating_add(1) } else { 0 };
            *run = [extend(run[0], current == current.rotate_left(8)), extend(run[1], current == above)];
            let (key, grid) =
                ((zeros[x] as i16) << 7 | i16::from(run[0] >= 8 || run[1] >= 7), (x % 8 + top % 8 * 8) as i16);
            (keys[0][x], keys[1][x]) = (key | grid << 1, key | (63 - grid) << 1);
        }
        if y < 7 {
            continue;
        }
        for ((keys, windows), best) in keys.iter().zip(&mut windows).zip(&mut best) {
            highest(&mut windows[top % 8], std::array::from_fn(|x| &keys[x..]));
            highest(best, windows.each_ref().map(Vec::as_slice));
        }
        if top >= 7 {
            for (vote, (&first, &second)) in votes.row_mut(top)[7..].iter_mut().zip(best[0].iter().zip(&best[1])) {
                let is_sound = (first ^ second) & 0x7f == 0x7e && first & 1 == 0;
                *vote = if is_sound { (first >> 1 & 63) as u8 } else { ABSTAIN };
            }
        }
    }
    votes
}

fn highest(out: &mut [i16], lines: [&[i16]; 8]) {
    let [a, b, c, d, e, f, g, h] = lines.map(|line| &line[..out.len()]);
    for (i, to) in out.iter_mut().enumerate() {
        *to = a[i].max(b[i]).max(c[i].max(d[i])).max(e[i].max(f[i]).max(g[i].max(h[i])));
    }
}
