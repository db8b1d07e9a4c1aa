//! Holds the layers to their order.

use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut all = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(sources(&path));
        } else {
            let text = std::fs::read_to_string(&path).unwrap();
            all.push((path, text));
        }
    }
    all
}

fn sources_of(module: &str) -> Vec<(PathBuf, String)> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("host/src").join(module))
}

fn layers() -> Vec<&'static str> {
    include_str!("mod.rs").lines().filter_map(|line| line.strip_prefix("pub(crate) mod ")?.strip_suffix(';')).collect()
}

/// Gives the blocks of `impl Engine` in a file.
fn engine_blocks(source: &str) -> Vec<&str> {
    source.split("\nimpl Engine {").skip(1).filter_map(|rest| rest.split("\n}").next()).collect()
}

fn engine_methods(layer: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (_, source) in sources_of(&format!("engine/{layer}")) {
        for declaration in engine_blocks(&source).iter().flat_map(|block| block.split(" fn ").skip(1)) {
            names.extend(declaration.split(['(', '<']).next().map(String::from));
        }
    }
    names
}

#[test]
fn no_layer_imports_a_later_one_or_goes_round_by_the_crates_root() {
    let layers = layers();
    assert_eq!(layers.len(), 6);
    for (at, layer) in layers.iter().enumerate() {
        for (path, source) in sources_of(&format!("engine/{layer}")) {
            for used in source.split("crate::").skip(1) {
                let is_allowed = layers[..=at].iter().any(|earlier| used.starts_with(&format!("engine::{earlier}")));
                assert!(is_allowed || used.starts_with("engine)"), "{} uses {used:.40}", path.display());
            }
            for later in &layers[at + 1..] {
                assert!(!source.contains(&format!("super::{later}::")), "{} uses {later}", path.display());
            }
        }
    }
}

/// Every layer adds methods to the engine, and a call of one needs no import.
#[test]
fn no_layer_calls_a_method_that_a_later_one_gives_the_engine() {
    let layers = layers();
    for (at, layer) in layers.iter().enumerate() {
        let later_methods: Vec<_> = layers[at + 1..].iter().flat_map(|later| engine_methods(later)).collect();
        assert!(*layer == "jobs" || later_methods.contains(&"review".into()));
        for (path, source) in sources_of(&format!("engine/{layer}")) {
            let dense = |text: &str| text.split_whitespace().collect::<String>();
            let (whole, blocks) = (dense(&source), dense(&engine_blocks(&source).concat()));
            for method in &later_methods {
                let is_called = blocks.contains(&format!("self.{method}("))
                    || ["engine", "in_bulk()"].iter().any(|engine| whole.contains(&format!("{engine}.{method}(")));
                assert!(!is_called, "{} calls {method}", path.display());
            }
        }
    }
}

#[test]
fn the_pages_know_nothing_of_the_tools() {
    for (path, source) in sources_of("app/pages") {
        assert!(!source.contains("tools::"), "{}", path.display());
    }
}
