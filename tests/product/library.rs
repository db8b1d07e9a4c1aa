//! The engine, as a Rust program uses it.

use crate::files::{pixels, png};
use crate::support::{SHARED_CACHE, bytes, fixture};
use image_forensics::{Code, Config, Depth, Engine, Input, Observer, Outcome, Verdict};
use std::sync::Arc;

fn engine(adjust: impl FnOnce(&mut Config)) -> Engine {
    let mut config = Config::default();
    (config.cache_dir, config.trust_dir) = (Some(SHARED_CACHE.into()), None);
    adjust(&mut config);
    Engine::new(config)
}

#[test]
fn bytes_and_files_give_structs_and_typed_errors() {
    let engine = engine(|_| ());
    let (file, repost) = (Input::open(fixture("photo.jpg")).unwrap(), Input::bytes(bytes("repost.jpg")));
    assert_eq!(engine.hashes(&file, &[]).unwrap(), engine.hashes(&Input::bytes(bytes("photo.jpg")), &[]).unwrap());
    let [a, b] = [&file, &repost].map(|input| engine.fingerprint(input).unwrap().data);
    assert_eq!(engine.match_fingerprints(&a, &b).unwrap().verdict, Verdict::Partial);
    let error = engine.compare(&file, &Input::bytes("no image")).unwrap_err();
    assert_eq!((error.code, error.details.input, error.is_permanent()), (Code::InvalidInput, Some(1), true));
}

#[test]
fn a_frame_is_chosen_by_its_number() {
    let (engine, stereo) = (engine(|_| ()), Input::bytes(bytes("formats/stereo.mpo")));
    assert!(engine.compare(&stereo, &stereo.clone().frame(1)).unwrap().hamming_distance > 10);
    assert_eq!(engine.inspect(&stereo.frame(2), Depth::Quick).unwrap_err().code, Code::InvalidInput);
}

#[test]
fn a_check_that_passes_a_limit_costs_only_itself() {
    let large = image::imageops::resize(&pixels("photo.jpg"), 2400, 1800, image::imageops::Nearest);
    let large = Input::bytes(png(image::imageops::grayscale(&large)));
    let outcomes = |engine: Engine| {
        let report = engine.inspect(&large, Depth::Full).unwrap();
        let of = |check| {
            report.findings.iter().find(|finding| finding.check == check).unwrap().outcome != Outcome::NotApplicable
        };
        (["truncation", "jpeg_grid", "copy_move"].map(of), report.warnings.concat())
    };
    assert_eq!(outcomes(engine(|_| ())), ([true; 3], String::new()));
    let (ran, warnings) = outcomes(engine(|config| config.max_memory_bytes = 16 << 20));
    assert!(ran == [true, true, false] && warnings.contains("IMAGE_FORENSICS_MAX_MEMORY_BYTES"), "{ran:?} {warnings}");
    let (ran, warnings) = outcomes(engine(|config| config.max_pixels = 1000));
    assert!(ran == [true, false, false] && warnings.contains("IMAGE_FORENSICS_MAX_PIXELS"), "{ran:?} {warnings}");
}

#[test]
fn an_observer_can_stop_a_call() {
    struct Impatient;
    impl Observer for Impatient {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let (engine, photo) = (engine(|_| ()), Input::bytes(bytes("photo.jpg")));
    assert_eq!(engine.observed(Arc::new(Impatient)).inspect(&photo, Depth::Full).unwrap_err().code, Code::Cancelled);
    assert!(engine.facts(&photo).is_ok());
}

#[test]
fn fingerprints_of_version_1_match_each_other_and_new_ones() {
    let engine = engine(|_| ());
    let [photo, repost] = ["photo", "repost"].map(|name| bytes(&format!("../tests/released/{name}.fingerprint")));
    let [same, other] =
        ["photo.jpg", "other.jpg"].map(|name| engine.fingerprint(&Input::bytes(bytes(name))).unwrap().data);
    assert_eq!([photo[0], same[0]], [1, 2]);
    let verdicts = [[&photo, &repost], [&same, &repost], [&photo, &same], [&photo, &other]];
    assert_eq!(
        verdicts.map(|[a, b]| engine.match_fingerprints(a, b).unwrap().verdict),
        [Verdict::Partial, Verdict::Partial, Verdict::SamePicture, Verdict::Different]
    );
    assert_eq!(engine.match_fingerprints(&same[..900], &photo).unwrap_err().code, Code::InvalidInput);
}
