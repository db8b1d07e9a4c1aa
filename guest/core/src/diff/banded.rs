//! Compares two pictures that are too large to hold, a band at a time. Rows and blocks that moved are not sought.

use super::align::Alignment;
use super::marks::Marks;
use super::paint;
use super::pair::{Pair, Sides};
use super::rows::{RowId, Rows};
use super::{Counts, counts};
use crate::api::diffing::DiffOptions;
use crate::api::{PairFailure, Size};
use crate::error::{Result, of_input};
use crate::pixels::Raster;

/// Rows that a pixel's mark depends on, above it and below.
const CONTEXT: usize = 4;
const BAND: usize = 128;

/// Pixel against pixel.
pub struct InPlace {
    /// These leave out the faint ones that compression alone may have caused.
    pub marks: Marks,
    /// This counts those too.
    pub counts: Counts,
    /// The first image, faded, if a picture is wanted.
    pub rows: Rows,
    pub background: Vec<RowId>,
}

/// Moves a window of rows on, so that it has the last `kept` and then these.
fn slide(window: &mut Raster, kept: usize, next: &Raster) {
    let kept = kept.min(window.height);
    window.data.drain(..(window.height - kept) * window.stride());
    window.data.extend(&next.data);
    window.height = kept + next.height;
}

/// Unless the marks are to be shown, it only counts them.
pub fn compare(mut sides: Sides, options: &DiffOptions, size: Size, is_shown: bool) -> Result<InPlace, PairFailure> {
    let (width, height) = (sides.rows().width, size.height as usize);
    let mut outcome =
        InPlace { marks: Marks::new(size), counts: [0; 3], rows: Rows::new(width, 1), background: Vec::new() };
    let (mut windows, unmasked) = (
        sides.sources.each_ref().map(|source| Raster::filled(source.width, 0, source.channels, 0)),
        DiffOptions { ignore_regions: Vec::new(), ..*options },
    );
    for top in (0..height).step_by(BAND) {
        let (first, mut rows, mut ids) = (top.saturating_sub(CONTEXT), sides.rows(), [Vec::new(), Vec::new()]);
        for (side, (source, window)) in sides.sources.iter_mut().zip(&mut windows).enumerate() {
            let next = source.next_band(if top == 0 { BAND + CONTEXT } else { BAND }).map_err(of_input(side as u8))?;
            slide(window, source.height.min(top + CONTEXT).saturating_sub(first), &next);
            (0..window.height).for_each(|y| rows.push(window.row(y), window.channels, &mut ids[side]));
        }
        let (band_rows, sizes) = (top - first..(top + BAND).min(height) - first, windows.each_ref().map(Raster::size));
        let pair = Pair { rows, ids, sizes, options: &unmasked, is_lossy: sides.is_lossy, judged: Default::default() };
        let mut marks = pair.plain(Size { height: sizes[0].height.max(sizes[1].height), ..size });
        marks.keep(band_rows.clone(), first, &options.ignore_regions);
        outcome.counts.iter_mut().zip(counts(&marks)).for_each(|(total, more)| *total += more);
        if !is_shown {
            continue;
        }
        if pair.is_lossy {
            pair.drop_noise(&mut marks, &Alignment::by_offset(None, pair.ids[0].len(), pair.ids[1].len()), &[]);
        }
        for y in band_rows
            .clone()
            .filter(|&y| memchr::memchr_iter(0, &marks.rows[y]).count() < marks.rows[y].len())
            .collect::<Vec<_>>()
        {
            outcome.marks.rows[first + y] = std::mem::take(&mut marks.rows[y]);
        }
        let mut shades = vec![0; width];
        for &id in band_rows.filter_map(|y| pair.ids[0].get(y)).filter(|_| options.preview || options.full_picture) {
            paint::fade(pair.rows.get(id), pair.rows.channels, &mut shades);
            outcome.rows.push(&shades, 1, &mut outcome.background);
        }
    }
    Ok(outcome)
}
