//! Numbered boxes on a picture.

use super::text;
use super::viewer::{Stop, tile};
use crate::{Region, Size, View, Weight};
use maud::{Markup, html};

/// A label covers this much of a picture on a phone. Labels nearer than that are set side by side.
const LABEL_PERCENT: f64 = 8.0;

/// This is the finding or the flag that some boxes belong to.
#[derive(Clone)]
pub struct Cause {
    pub check: String,
    pub title: String,
    pub summary: String,
    pub weight: Option<Weight>,
}

pub struct Mark {
    /// It is "1", or "2a" and "2b" for a pair.
    pub label: String,
    pub region: Region,
    pub cause: Cause,
    /// This is the first of its pair, if it is the second.
    partner: Option<Region>,
}

#[derive(Default)]
pub struct Marks {
    pub boxes: Vec<Mark>,
    /// These have no number, and each has the class that colours it.
    outlines: Vec<(&'static str, Region)>,
    /// These are the exact shapes of what was found.
    areas: Vec<(&'static str, Vec<Region>)>,
    count: usize,
}

pub fn weight_class(weight: Option<Weight>) -> &'static str {
    match weight {
        Some(Weight::Strong) => "strong",
        Some(Weight::Weak) => "weak",
        _ => "neutral",
    }
}

/// `gap` keeps the line off what it surrounds.
fn rectangle(region: &Region, gap: f64) -> Markup {
    let [x, y, width, height] = [region.x, region.y, region.width, region.height].map(f64::from);
    html! { rect x=(x - gap) y=(y - gap) width=(width + 2.0 * gap) height=(height + 2.0 * gap) {} }
}

fn centre(region: Region) -> (u32, u32) {
    (region.x + region.width / 2, region.y + region.height / 2)
}

impl Marks {
    pub fn add(&mut self, cause: &Cause, regions: &[Region], in_pairs: bool) {
        for regions in regions.chunks(if in_pairs { 2 } else { 1 }) {
            self.count += 1;
            for (place, &region) in regions.iter().enumerate() {
                let label = format!("{}{}", self.count, if in_pairs { ["a", "b"][place] } else { "" });
                self.boxes.push(Mark { label, region, cause: cause.clone(), partner: (place > 0).then(|| regions[0]) });
            }
        }
    }

    /// Takes the next number even without a region, so that two pictures number alike.
    pub fn add_numbered(&mut self, cause: &Cause, region: Option<Region>) {
        self.count += usize::from(region.is_none());
        self.add(cause, region.as_slice(), false);
    }

    pub fn add_area(&mut self, weight: Option<Weight>, area: &[Region]) {
        self.areas.extend((!area.is_empty()).then(|| (weight_class(weight), area.into())));
    }

    /// Adds boxes without a number, such as the part that another picture shows too.
    pub fn outline(&mut self, class: &'static str, regions: impl IntoIterator<Item = Region>) {
        self.outlines.extend(regions.into_iter().map(|region| (class, region)));
    }

    pub fn of(&self, check: &str) -> impl Iterator<Item = &Mark> {
        self.boxes.iter().filter(move |mark| mark.cause.check == check)
    }

    /// Lines keep their width however small the picture is shown, and have a white rim for gray print.
    fn lines(&self, shown: Region) -> Markup {
        let gap = (f64::from(shown.width) / 100.0).ceil();
        let outline = |Region { x, y, width, height }: &Region| format!("M{x} {y}h{width}v{height}h-{width}z");
        html! {
                   svg viewBox={ (shown.x) " " (shown.y) " " (shown.width) " " (shown.height) } preserveAspectRatio="none" aria-hidden="true" {
                       @if !self.areas.is_empty() {
                           // An area is many rectangles. This leaves only the rim of them all, so that nothing is hidden.
                           filter #rim { feMorphology operator="dilate" radius=(f64::from(shown.width.max(shown.height)) / 400.0) {} feComposite in2="SourceGraphic" operator="out" {} }
                       }
                       @for (class, area) in &self.areas { path.area.(class) filter="url(#rim)" d=(area.iter().map(outline).collect::<String>()) {} }
                       @for is_rim in [true, false] {
                           @for (class, region) in &self.outlines { g class=(if is_rim { "rim" } else { class }) { (rectangle(region, 0.0)) } }
                           @for Mark { region, partner, cause, .. } in &self.boxes {
                               g class=(if is_rim { "rim" } else { weight_class(cause.weight) }) {
                                   (rectangle(region, gap))
        @if let Some(((x1, y1), (x2, y2))) = partner.map(|partner| (centre(partner), centre(*region))) {
                                       line x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
                                   }
                               }
                           }
                       }
                   }
               }
    }

    fn labels(&self, size: Size) -> Markup {
        let percent = |at: u32, side: u32| 100.0 * f64::from(at) / f64::from(side);
        let corner = |region: &Region| [percent(region.x, size.width), percent(region.y, size.height)];
        let is_near =
            |a: &Region, b: &Region| corner(a).iter().zip(corner(b)).all(|(a, b)| (a - b).abs() < LABEL_PERCENT);
        html! {
            @for (place, Mark { label, region, cause, .. }) in self.boxes.iter().enumerate() {
                @let [left, top] = corner(region);
                @let aside = 2 * self.boxes[..place].iter().filter(|earlier| is_near(&earlier.region, region)).count();
                span.label title={ (text(&cause.title)) ": " (text(&cause.summary)) } style=(format!("left:min({left:.2}% + {aside}em,100% - 2em);top:max(0%,{top:.2}% - 1.5em)")) { (label) }
            }
        }
    }

    /// Shows a view of all of picture number `side`, with the boxes on it.
    pub fn on(&self, view: &View, side: usize, alternative: &str) -> Markup {
        html! { div.marked { (tile(view, side, alternative)) (self.lines(view.region)) (self.labels(view.region.size())) } }
    }

    pub fn stops(&self) -> Vec<Stop> {
        let stop = |Mark { label, region, cause, .. }: &Mark| Stop {
            label: label.clone(),
            title: text(&cause.title),
            text: text(&cause.summary),
            weight: cause.weight,
            region: *region,
            map: None,
        };
        self.boxes.iter().map(stop).collect()
    }
}

/// Shows a region of picture number `side`, with a box around what it is about.
pub fn close_up(view: &View, side: usize, about: Option<Region>) -> Markup {
    /// A pixel is shown at most this large, which is enough to read the smallest print.
    const MAX_ENLARGEMENT: u32 = 4;
    let (mut marks, cause) = (
        Marks::default(),
        Cause { check: String::new(), title: String::new(), summary: String::new(), weight: Some(Weight::Strong) },
    );
    marks.add(&cause, about.as_slice(), false);
    // It is no higher than 24 lines of text either.
    let width = format!(
        "width:min(100%,{}px,{:.1}rem)",
        view.region.width * MAX_ENLARGEMENT,
        24.0 * f64::from(view.region.width) / f64::from(view.region.height)
    );
    html! { div.marked.close style=(width) { (tile(view, side, "Close-up")) (marks.lines(view.region)) } }
}
