//! The example in `examples/component`, as a further row of the table.

use crate::engine::base::{Config, Input, Region};
use crate::engine::file::{Depth, Finding, Inspection, Outcome};
use crate::engine::sandbox::{ANALYSIS, Asked, COMPONENTS, Component, Engine, Grant, Purpose};

fn engine_with_toy(grants: &'static [Grant], max_pixels: u64) -> Engine {
    let Some(path) = option_env!("TOY_COMPONENT") else {
        panic!("only a build from the guest sources has the example")
    };
    let wasm = std::fs::read(path).unwrap().leak();
    let digest = format!("{:08x}", crc32fast::hash(wasm)).leak();
    let toy = Component { name: "toy", digest, wasm, purpose: Purpose::Checks(Asked::Always), grants, ..ANALYSIS };
    let mut engine =
        Engine::new(Config { cache_dir: Some("target/tmp/cache".into()), max_pixels, ..Config::default() });
    engine.components = [COMPONENTS, &[Box::leak(Box::new(toy))]].concat().leak();
    engine
}

fn toy_finding(engine: &Engine, level: u8) -> (Finding, Inspection) {
    let picture = Input::bytes([&b"P5 300 200 255 "[..], &[level; 60_000]].concat());
    let inspection = engine.inspect_picture(&picture, Depth::Quick).unwrap();
    (inspection.findings.iter().find(|finding| finding.check == "dark_picture").unwrap().clone(), inspection)
}

#[test]
fn a_further_component_gets_pixels_and_its_finding_is_ranked_with_the_others() {
    let engine = engine_with_toy(&[Grant::Pixels { max_side: 64 }], 1 << 20);
    let (finding, inspection) = toy_finding(&engine, 3);
    assert_eq!(finding.regions, [Region { x: 0, y: 0, width: 300, height: 200 }]);
    assert!(inspection.findings[0] == finding && inspection.summary.contains("dark picture"));
    assert_eq!(toy_finding(&engine, 200).0.outcome, Outcome::NotFound);
}

#[test]
fn a_check_whose_pixels_are_refused_or_that_traps_is_named_as_not_run() {
    let (finding, inspection) = toy_finding(&engine_with_toy(&[Grant::Pixels { max_side: 64 }], 1000), 3);
    assert!(finding.outcome == Outcome::NotApplicable && finding.summary.contains("IMAGE_FORENSICS_MAX_PIXELS"));
    assert!(inspection.summary.contains("Some checks could not be run."));

    // Without the grant it gets no pixels, and panics.
    let (finding, inspection) = toy_finding(&engine_with_toy(&[], 1 << 20), 3);
    assert!(finding.outcome == Outcome::NotApplicable && finding.summary.contains("crashed"));
    assert!(inspection.unchecked.concat().starts_with("Not checked: dark picture."));
}
