//! The core without its sandbox, for measuring what the sandbox costs. Only for trusted files.
//!
//! `native OPERATION FILE...` prints each file's fastest time in seconds, and the result.

use image_forensics_core::api::inspection::GuestExamination;
use image_forensics_core::api::{Input, hashing::Guest as _, matching::Guest as _};
use image_forensics_core::component::{Component, Examination, NoExtras};
use std::time::Instant;

type Core = Component<NoExtras>;

fn run(operation: &str, input: Input) -> String {
    match operation {
        "phash" => format!("{:?}", Core::compute(input, vec!["phash".into()]).map(|hashes| hashes.values)),
        "fingerprint" => format!("{:?}", Core::take_fingerprint(input).map(|print| print.size)),
        "pixels" => {
            let checks = |file: Examination<NoExtras>| Ok((file.grid_checks()?, file.copy_move_check()?));
            format!(
                "{:?}",
                Examination::of(input).and_then(checks).map(|(grids, clones)| (grids[1].outcome, clones.outcome))
            )
        }
        _ => panic!("the operation is phash, fingerprint or pixels"),
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (operation, paths) = arguments.split_first().expect("usage: native OPERATION FILE...");
    for path in paths {
        let bytes = std::fs::read(path).expect("the file can be read");
        let timed = |_| {
            let start = Instant::now();
            let result = run(operation, Input::new(bytes.clone()));
            (start.elapsed(), result)
        };
        let (time, result) = (0..if operation == "pixels" { 1 } else { 5 }).map(timed).min().expect("it ran");
        println!("{} {result}", time.as_secs_f64());
    }
}
