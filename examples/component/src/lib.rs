//! A component that adds one check. `docs/architecture.md` has its row for the table.
#![cfg(target_family = "wasm")]

#[allow(unsafe_code, reason = "the canonical ABI glue that wit-bindgen generates")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "checks" });
    use super::Toy;
    export!(Toy);
}

use bindings::exports::forensics::image::checking::{self, Answer, Checker, Failure, Subject};
use bindings::forensics::image::inspection::{Check, Depth, Finding, Outcome, Weight};
use bindings::forensics::image::types::Region;

const NAME: &str = "dark_picture";
const TITLE: &str = "Dark picture";
/// A screen shows nothing that is darker than this.
const MAX_DARK_LEVEL: u8 = 16;

struct Toy {
    subject: Subject,
}

impl checking::Guest for Toy {
    type Checker = Self;

    fn list_checks() -> Vec<Check> {
        vec![Check { name: NAME.into(), title: TITLE.into(), depth: Depth::Quick }]
    }
}

impl checking::GuestChecker for Toy {
    fn open(subject: Subject) -> Result<Checker, Failure> {
        Ok(Checker::new(Self { subject }))
    }

    fn run_check(&self, _name: String) -> Result<Answer, Failure> {
        let pixels = self.subject.pixels.as_ref().expect("its row grants it pixels");
        let facts = self.subject.facts.as_ref().expect("an inspection gives facts");
        let mut finding = Finding {
            check: NAME.into(),
            title: TITLE.into(),
            outcome: Outcome::NotFound,
            weight: None,
            summary: "The picture shows something.".into(),
            evidence: Vec::new(),
            regions: Vec::new(),
            in_pairs: false,
            area: Vec::new(),
            other_explanations: Vec::new(),
        };
        if pixels.rgb.iter().all(|&level| level <= MAX_DARK_LEVEL) {
            (finding.outcome, finding.weight) = (Outcome::Found, Some(Weight::Weak));
            finding.summary = "The picture is too dark to show anything.".into();
            finding.regions.push(Region { x: 0, y: 0, width: facts.upright_width, height: facts.upright_height });
            finding.other_explanations.push("A phone in a pocket takes such pictures.".into());
        }
        let (properties, warnings, gaps, page, near) = Default::default();
        Ok(Answer { findings: vec![finding], properties, warnings, gaps, page, near })
    }
}
