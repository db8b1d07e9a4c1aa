//! `cargo run --example hashes -- EXPORT_DIR IMAGE...`: one JSON line for each image.
//!
//! It uses `wasmtime` and `serde_json`, and nothing of image-forensics but the components and WIT.

use forensics::image::types::{Failure, Input};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Duration;
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine, Result, Store, StoreLimits, StoreLimitsBuilder};

wasmtime::component::bindgen!({ path: "wit", world: "analysis" });

const SECONDS: u64 = 30;
const MEMORY_BYTES: usize = 1 << 30;

fn load(engine: &Engine, path: &Path) -> Result<AnalysisPre<StoreLimits>> {
    let (component, mut linker) = (Component::from_file(engine, path)?, Linker::new(engine));
    // Every WASI import traps, except the two that hashing really calls. `wasmtime-wasi` would do as well.
    linker.allow_shadowing(true).define_unknown_imports_as_traps(&component)?;
    for (name, _) in component.component_type().imports(engine) {
        if name.starts_with("wasi:cli/environment@") {
            linker.instance(name)?.func_wrap("get-environment", |_, ()| Ok((Vec::<(String, String)>::new(),)))?;
        } else if name.starts_with("wasi:random/insecure-seed@") {
            linker.instance(name)?.func_wrap("insecure-seed", |_, ()| Ok(((1u64, 2u64),)))?;
        }
    }
    AnalysisPre::new(linker.instantiate_pre(&component)?)
}

/// The outer error is a trap, after which the instance is of no further use.
fn analyse(component: &AnalysisPre<StoreLimits>, image: &Input) -> Result<Result<Value, Failure>> {
    let mut store = Store::new(component.engine(), StoreLimitsBuilder::new().memory_size(MEMORY_BYTES).build());
    store.limiter(|limits| limits);
    store.set_epoch_deadline(SECONDS);
    let guest = component.instantiate(&mut store)?;
    let facts = guest.forensics_image_metadata().call_read_facts(&mut store, image)?;
    let hashes = guest.forensics_image_hashing().call_compute(&mut store, image, &["sha256".into(), "phash".into()])?;
    Ok(facts.and_then(|facts| {
        let values = hashes?.values;
        Ok(json!({ "format": facts.format, "width": facts.width, "height": facts.height, "sha256": values[0].hex, "phash": values[1].hex }))
    }))
}

fn main() -> Result<()> {
    let engine = Engine::new(Config::new().epoch_interruption(true))?;
    let clock = engine.clone();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(1));
            clock.increment_epoch();
        }
    });
    let mut paths = std::env::args_os().skip(1).map(std::path::PathBuf::from);
    let exported = paths.next().expect("usage: hashes EXPORT_DIR IMAGE...");
    let analysis = load(&engine, &exported.join("analysis.wasm"))?;
    let extended =
        std::cell::LazyCell::new(|| load(&engine, &exported.join("extended.wasm")).expect("extended.wasm loads"));
    for path in paths {
        let image =
            Input { bytes: std::fs::read(path)?, extension: None, content_type: None, max_pixels: None, tiles: None };
        let outcome = match analyse(&analysis, &image) {
            Ok(Err(Failure::NeedsExtended(_))) => analyse(&extended, &image),
            other => other,
        };
        println!(
            "{}",
            outcome.map_or(json!({ "error": "trap" }), |result| result
                .unwrap_or_else(|failure| json!({ "error": failure.to_string() })))
        );
    }
    Ok(())
}
