//! The pixel diff, in its own form and in that of `mcp-image-compare-server`.

use super::Tools;
use super::reply::{Call, Reply};
use crate::error::{Error, Result};
use crate::sandbox::api::diffing::{DiffOptions, Difference, ShiftKind};
use crate::sandbox::api::{Region, case_name};
use crate::source::Source;
use crate::source::locator::Locator;
use crate::source::output::{Destination, Kind};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest diff picture that the sandbox may hand back.
const MAX_PICTURE_BYTES: usize = 512 << 20;

pub struct DiffRequest {
    pub threshold: f64,
    pub include_aa: bool,
    pub ignore_regions: Vec<Region>,
    pub align: bool,
    pub preview: bool,
    pub output: Option<PathBuf>,
}

fn percent(found: &Difference) -> f64 {
    (1e6 * found.diff_pixels as f64 / found.total_pixels.max(1) as f64).round() / 1e4
}

pub fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn summary(found: &Difference) -> String {
    let (a, b) = (found.size_a, found.size_b);
    let mut parts = Vec::new();
    if (a.width, a.height) != (b.width, b.height) {
        parts.push(format!("The size changed from {} x {} to {} x {}.", a.width, a.height, b.width, b.height));
    }
    parts.extend(
        found.offset.map(|offset| format!("The whole image moved {} px right and {} px down.", offset.x, offset.y)),
    );
    match found.shifts[..] {
        [] => {}
        [shift] => {
            let (what, way) = if shift.kind == ShiftKind::Inserted { ("inserted", "down") } else { ("removed", "up") };
            parts.push(format!("{} {what} at y = {} moved what follows {way}.", count(shift.height, "row"), shift.y));
        }
        _ => parts.push(format!("{} bands of rows were inserted or removed.", found.shift_count)),
    }
    let is_aligned = found.offset.is_some() || found.shift_count > 0;
    parts.push(match found.regions.first().map(|region| region.area) {
        Some(Region { x, y, width, height }) => {
            let (lead, which) = (
                if is_aligned { "Apart from that, " } else { "" },
                if found.region_count > 1 { "; the largest is" } else { ":" },
            );
            format!("{lead}{} changed{which} {width} x {height} at ({x}, {y}).", count(found.region_count, "region"))
        }
        None if is_aligned => "Nothing else differs.".into(),
        None => "No pixel differs by more than the threshold.".into(),
    });
    if found.alpha_pixels > 0 {
        parts.push(format!("Opacity alone differs in {}.", count(found.alpha_pixels, "pixel")));
    }
    parts.join(" ")
}

impl Tools {
    /// Diffs, and writes the full picture if there is a place for it.
    async fn run_diff(
        &self,
        pair: [&Arc<Source>; 2],
        options: DiffOptions,
        destination: Option<&Destination>,
    ) -> Result<Difference> {
        if !(0.0..=1.0).contains(&options.threshold) {
            return Err(Error::invalid("The threshold must be from 0 to 1.")
                .with("field", "threshold")
                .with("value", options.threshold));
        }
        let mut found = self
            .analyse_pixels(pair, false, move |store, guest, [a, b]| {
                store.set_hostcall_fuel(MAX_PICTURE_BYTES);
                guest.forensics_image_diffing().call_diff(store, &a.input()?, &b.input()?, &options)
            })
            .await?;
        if let Some((destination, picture)) = destination.zip(found.full_picture.take()) {
            tokio::task::block_in_place(|| destination.write(&picture.bytes))?;
        }
        Ok(found)
    }

    pub fn png_destination(&self, field: &'static str, path: &Path, inputs: &[&Source]) -> Result<Destination> {
        self.outputs
            .destination(&self.sources.allowlist, path, Kind::Png, inputs)
            .map_err(|error| Locator::file(field, path).blame(error))
    }

    pub async fn diff(&self, call: &Call, a: &Locator, b: &Locator, request: DiffRequest) -> Result<Reply> {
        let DiffRequest { threshold, include_aa, ignore_regions, align, preview, output } = request;
        let (a, b) = self.open_pair(call, a, b).await?;
        let destination = output.map(|path| self.png_destination("output_path", &path, &[&a, &b])).transpose()?;
        let options = DiffOptions {
            threshold,
            include_aa,
            ignore_regions,
            align,
            stretch: false,
            full_picture: destination.is_some(),
            preview,
        };
        let found = self.run_diff([&a, &b], options, destination.as_ref()).await?;
        let regions = found.regions.iter().map(|region| {
            let Region { x, y, width, height } = region.area;
            json!({ "x": x, "y": y, "width": width, "height": height, "pixels": region.pixels })
        });
        let shifts = found.shifts.iter().map(
            |shift| json!({ "kind": case_name(shift.kind), "y": shift.y, "y_a": shift.y_a, "height": shift.height }),
        );
        let data = json!({
            "summary": summary(&found),
            "different": found.diff_pixels + found.alpha_pixels > 0,
            "diff_pixels": found.diff_pixels,
            "total_pixels": found.total_pixels,
            "percent_diff": percent(&found),
            "alpha_pixels": found.alpha_pixels,
            "size_a": found.size_a,
            "size_b": found.size_b,
            "regions": Value::from_iter(regions),
            "region_count": found.region_count,
            "shifts": Value::from_iter(shifts),
            "shift_count": found.shift_count,
            "offset": found.offset,
            "picture_shows": found.preview_regions,
            "output_path": destination.map(|destination| destination.path.to_string_lossy().into_owned()),
            "warnings": found.warnings,
        });
        Ok(Reply { picture: found.preview, ..Reply::about(&[&a, &b], data) })
    }

    /// The path form of `compare_images`.
    pub async fn compare_paths(
        &self,
        call: &Call,
        [a, b]: &[Locator; 2],
        output: Option<PathBuf>,
        threshold: f64,
        include_aa: bool,
    ) -> Result<Value> {
        let (a, b) = self.open_pair(call, a, b).await?;
        let fresh = || self.outputs.fresh_path("diff");
        let destination = self.png_destination("diff_output_path", &output.unwrap_or_else(fresh), &[&a, &b])?;
        let options = DiffOptions {
            threshold,
            include_aa,
            ignore_regions: Vec::new(),
            align: false,
            stretch: true,
            full_picture: true,
            preview: false,
        };
        let found = self.run_diff([&a, &b], options, Some(&destination)).await?;
        let (size_a, size_b, size) = (found.size_a, found.size_b, found.size);
        let mut message =
            vec![format!("{} of {} pixels differ ({} %).", found.diff_pixels, found.total_pixels, percent(&found))];
        if (size_a.width, size_a.height) != (size_b.width, size_b.height) {
            let sizes = [size_a, size_b, size].map(|size| format!("{}x{}", size.width, size.height));
            message.push(format!(
                "The sizes differ ({} and {}), so both images were resized: stretched to {}.",
                sizes[0], sizes[1], sizes[2]
            ));
        }
        if found.alpha_pixels > 0 {
            message.push(format!("Besides, opacity (alpha) alone differs in {}.", count(found.alpha_pixels, "pixel")));
        }
        message.extend(found.warnings.iter().cloned());
        Ok(json!({
            "success": true,
            "diffPixels": found.diff_pixels,
            "totalPixels": found.total_pixels,
            "percentDiff": percent(&found),
            "width": size.width,
            "height": size.height,
            "diffImagePath": destination.path.to_string_lossy(),
            "message": message.join(" "),
            "alphaPixels": found.alpha_pixels,
        }))
    }
}

/// The failure of the path form, which has no envelope.
pub fn path_form_failure(error: &Error) -> Value {
    let about =
        error.details.get("field").and_then(Value::as_str).map(|field| format!(" ({field})")).unwrap_or_default();
    json!({
        "success": false,
        "diffPixels": 0,
        "totalPixels": 0,
        "percentDiff": 0,
        "width": 0,
        "height": 0,
        "message": format!("The comparison failed{about}: {}", error.message),
        "error": error.message,
        "code": error.code,
        "details": error.details,
    })
}
