//! `cargo run --example engine -- IMAGE...`: each image's size, pHash and strong findings, from the library.

use image_forensics::{Config, Depth, Engine, Input};

fn main() -> image_forensics::Result<()> {
    let engine = Engine::new(Config::default());
    for path in std::env::args_os().skip(1) {
        let image = Input::open(path)?;
        let (report, hashes) = (engine.inspect(&image, Depth::Full)?, engine.hashes(&image, &[])?);
        println!("{}  {}  {}", report.facts.upright_size(), hashes.phash.unwrap_or_default(), report.headline);
    }
    Ok(())
}
