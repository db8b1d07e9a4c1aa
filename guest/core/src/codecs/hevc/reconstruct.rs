//! Builds a picture from the blocks that the parser hands over.

use super::deblock::{Cell, Grid, chroma_qp};
use super::offsets;
use super::plane::Plane;
use super::predict::{Block, Neighbours};
use super::residual::Residuals;
use crate::codecs::yuv::Planes;
use heifer_hevc_dec::params::{Pps, Sps};
use heifer_hevc_dec::slice::SliceHeader;
use heifer_hevc_dec::syntax::{CodingUnit, SaoParams, Sink, TransformBlock};

pub struct Reconstruction<'a> {
    sps: &'a Sps,
    pps: &'a Pps,
    slice: &'a SliceHeader,
    planes: [Plane; 3],
    /// For every four columns of each plane, the rows that are done. A column is always filled from the top.
    done: [Vec<usize>; 3],
    grid: Grid,
    neighbours: Neighbours,
    residuals: Residuals,
}

impl<'a> Reconstruction<'a> {
    pub fn new(sps: &'a Sps, pps: &'a Pps, slice: &'a SliceHeader) -> Self {
        let (width, height) = (sps.pic_width_in_luma_samples as usize, sps.pic_height_in_luma_samples as usize);
        let planes = [1, 2, 2].map(|by| Plane::new(width / by, height / by));
        let grid = Grid {
            cells: vec![Cell::default(); width / 8 * (height / 8)],
            columns: width / 8,
            beta_offset: 2 * i32::from(slice.slice_beta_offset_div2),
            limit_offset: 2 * i32::from(slice.slice_tc_offset_div2),
        };
        let (done, list) = (
            planes.each_ref().map(|plane| vec![0; plane.width / 4]),
            pps.scaling_list.as_ref().or(sps.scaling_list.as_ref()),
        );
        Self { sps, pps, slice, planes, done, grid, neighbours: Neighbours::new(), residuals: Residuals::new(list) }
    }

    /// 8.6.1.
    fn qp(&self, block: &TransformBlock) -> usize {
        let chroma = |a: i8, b: i8| chroma_qp((block.qp_y + i32::from(a) + i32::from(b)).clamp(0, 57));
        let qp = match block.c_idx {
            0 => block.qp_y,
            1 => chroma(self.pps.pps_cb_qp_offset, self.slice.slice_cb_qp_offset),
            _ => chroma(self.pps.pps_cr_qp_offset, self.slice.slice_cr_qp_offset),
        };
        qp.clamp(0, 51) as usize
    }

    #[inline(always)]
    fn predict<const N: usize>(&mut self, coded: &TransformBlock) {
        let (component, x, y) = (usize::from(coded.c_idx), coded.x as usize, coded.y as usize);
        let (plane, done) = (&mut self.planes[component], &mut self.done[component]);
        let above = if y == 0 {
            0
        } else {
            N + 4 * done[(x + N) / 4..].iter().take(N / 4).take_while(|&&rows| rows >= y).count()
        };
        let beside = if x == 0 { 0 } else { done[x / 4 - 1].saturating_sub(y).min(2 * N) };
        done[x / 4..][..N / 4].fill(y + N);
        let block = Block {
            at: plane.at(x, y),
            mode: coded.intra_mode,
            is_luma: component == 0,
            known: [above, beside],
            may_smooth_strongly: self.sps.strong_intra_smoothing_enabled_flag,
        };
        self.neighbours.predict::<N>(plane, &block);
        if component == 0 && (x | y) % 8 == 0 {
            let (Grid { cells, columns, .. }, first) = (&mut self.grid, y / 8 * (plane.width / 8) + x / 8);
            for along in 0..N.div_ceil(8) {
                (cells[first + along * *columns].edges[0], cells[first + along].edges[1]) = (true, true);
            }
        }
    }

    /// Filtered and cropped. None if that leaves nothing.
    pub fn finish(mut self, offsets: &[SaoParams]) -> Option<Planes> {
        if !self.slice.slice_deblocking_filter_disabled_flag {
            self.grid.filter(&mut self.planes, [self.pps.pps_cb_qp_offset, self.pps.pps_cr_qp_offset].map(i32::from));
        }
        for (component, plane) in self.planes.iter_mut().enumerate() {
            offsets::apply(plane, component, offsets, 1 << self.sps.log2_ctb_size >> component.min(1));
        }
        let (crop @ [left, right, top, bottom], vui) =
            (self.sps.conf_win_offsets.map(|offset| offset as usize), self.sps.vui.as_ref());
        let [luma, blue, red] = &self.planes;
        let (blue, red) = (blue.cropped(crop)?, red.cropped(crop)?);
        Some(Planes {
            width: luma.width - 2 * (left + right),
            height: luma.height - 2 * (top + bottom),
            depth: 8,
            planes: [luma.cropped(crop.map(|offset| 2 * offset))?, blue, red],
            subsampled: (true, true),
            // 2 is "unspecified".
            matrix: vui.map_or(2, |usability| usability.matrix_coeffs.into()),
            full_range: vui.is_some_and(|usability| usability.video_full_range_flag),
        })
    }
}

impl Sink for Reconstruction<'_> {
    #[inline(never)]
    fn transform_block(&mut self, block: &TransformBlock) {
        match block.log2_size {
            2 => self.predict::<4>(block),
            3 => self.predict::<8>(block),
            4 => self.predict::<16>(block),
            _ => self.predict::<32>(block),
        }
        if let Some(levels) = block.coeffs {
            let (qp, plane) = (self.qp(block), &mut self.planes[usize::from(block.c_idx)]);
            self.residuals.add(plane, plane.at(block.x as usize, block.y as usize), block, levels, qp);
        }
    }

    fn coding_unit(&mut self, unit: &CodingUnit) {
        let (x, y, side) = (unit.x as usize / 8, unit.y as usize / 8, 1 << unit.log2_size >> 3);
        for first in (y..y + side).map(|y| y * self.grid.columns + x) {
            for cell in &mut self.grid.cells[first..first + side] {
                cell.qp = unit.qp_y as i8;
            }
        }
    }
}
