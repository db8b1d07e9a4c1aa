//! The core without its sandbox, for measuring what the sandbox costs. Only for trusted files.
//!
//! `native OPERATION FILE...` prints each file's fastest time in seconds, and the result. `ROUNDS` sets how often
//! it is run.

use image_forensics_core::api::Input;
use image_forensics_core::api::relating::PortraitOptions;
use image_forensics_core::checks::Check;
use image_forensics_core::error::Result;
use image_forensics_core::file::Image;
use image_forensics_core::{hashing, matching};
use std::time::Instant;

const WHOLE: PortraitOptions = PortraitOptions { region: None, thorough: false };

fn run(operation: &str, bytes: Vec<u8>) -> Result<String> {
    let image = Image::open(Input::new(bytes), |_| None)?;
    Ok(match operation {
        "phash" => format!("{:?}", hashing::compute(&image, &["phash".into()])?.values),
        "fingerprint" => format!("{:?}", matching::take_fingerprint(&image, WHOLE)?.0.size),
        "tags" => image.entries().iter().map(|e| format!("\t{}:{}={:?}", e.group, e.name, e.value)).collect(),
        checks => checks
            .split(',')
            .map(|check| Ok(format!("\t{:?}", Check::named(check)?.run(&image)?)))
            .collect::<Result<_>>()?,
    })
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (operation, paths) = arguments.split_first().expect("usage: native phash|fingerprint|tags|CHECK,... FILE...");
    let rounds = std::env::var("ROUNDS").map_or(5, |rounds| rounds.parse().expect("ROUNDS is a number"));
    for path in paths {
        let bytes = std::fs::read(path).expect("the file can be read");
        let timed = |_| {
            let start = Instant::now();
            let result = run(operation, bytes.clone()).unwrap_or_else(|failure| failure.to_string());
            (start.elapsed(), result)
        };
        let (time, result) = (0..rounds).map(timed).min().expect("it ran");
        println!("{} {result}", time.as_secs_f64());
    }
}
