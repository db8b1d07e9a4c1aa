//! The one viewer, as reports and the MCP App hold it. The browser demo copies the same scripts.

use crate::app::pages::close_up::Map;
use crate::app::pages::{data_url, text};
use crate::{Region, View, ViewKind, Weight};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;
use sha2::{Digest, Sha256};

pub const STYLE: &str = include_str!("viewer.css");
/// Each stands after those that it imports.
const MODULES: [&str; 4] =
    [include_str!("dom.js"), include_str!("geometry.js"), include_str!("pane.js"), include_str!("viewer.js")];

/// The modules of one page, joined into one, which then imports nothing.
pub struct Script(String);

impl Script {
    fn with(further: &[&str]) -> Self {
        let lines = MODULES.iter().chain(further).flat_map(|module| module.lines());
        Self(lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect())
    }

    pub fn of_report() -> Self {
        Self::with(&[include_str!("report.js")])
    }

    /// Gives the head of a page that has this script.
    pub fn head(&self, title: &str, styles: [&str; 2]) -> Markup {
        html! {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(self.policy());
                title { (text(title)) }
                style { (PreEscaped(styles.concat())) }
            }
        }
    }

    /// Gives a content security policy under which a page runs this script alone, and requests nothing.
    fn policy(&self) -> String {
        let digest = BASE64_STANDARD.encode(Sha256::digest(&self.0));
        format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'")
    }

    pub fn element(&self) -> Markup {
        html! { script type="module" { (PreEscaped(&self.0)) } }
    }
}

/// Gives the page of the MCP App. It holds nothing of any file: it is told a result, and calls our tools for the rest.
pub fn app_page() -> String {
    let script = Script::with(&[
        include_str!("stops.js"),
        include_str!("bridge.js"),
        include_str!("results.js"),
        include_str!("app.js"),
    ]);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (script.head("image-forensics", [STYLE, include_str!("app.css")]))
            body { main { "Working…" } (script.element()) }
        }
    };
    page.into_string()
}

/// A region that the viewer steps to. `viewer.js` explains the fields.
#[derive(Clone, Serialize)]
pub struct Stop {
    pub label: String,
    pub title: String,
    pub text: String,
    pub weight: Option<Weight>,
    pub region: Region,
    pub map: Option<Map>,
}

/// This is what the viewer of a report shows. Its pictures are the tiles within its element.
#[derive(Serialize)]
pub struct Scene {
    pub title: String,
    /// These are their names. Regions lie in the last.
    pub pictures: Vec<String>,
    /// It maps the first picture onto the second.
    pub map: Option<Map>,
    pub stops: Vec<Stop>,
}

impl Scene {
    /// Gives the value of the attribute `data-scene`, or None if there is nothing to show.
    pub fn attribute(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| !self.pictures.is_empty())
    }
}

/// Shows a view, and offers it to the viewer as a piece of picture number `side` of its scene.
pub fn tile(view: &View, side: usize, alternative: &str) -> Markup {
    let (Region { x, y, width, height }, size) = (view.region, view.picture.size);
    let is_map = view.view != ViewKind::Plain;
    html! {
        img alt=(alternative) src=(data_url(&view.picture)) width=(size.width) height=(size.height)
            data-side=(side) data-view=(view.view.name()) data-region={ (x) " " (y) " " (width) " " (height) }
            data-how-to-read=[is_map.then(|| text(&view.how_to_read))] data-how-it-misleads=[is_map.then(|| text(&view.how_it_misleads))];
    }
}
