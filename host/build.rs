//! Builds the components and leaves them, with their digests, in `OUT_DIR` for embedding.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const TARGET: &str = "wasm32-wasip2";
const COMPONENTS: [&str; 4] = ["analysis", "documents", "extended", "provenance"];
const SOURCES: [&str; 4] = ["guest", "wit", "Cargo.toml", "Cargo.lock"];
/// Names a folder that `component export` wrote, so that all platforms of a release embed the same bytes.
const READY_BUILT: &str = "BUILD_WITH_COMPONENTS";
/// `c2pa` checks since 0.91 that an excluded range holds only the manifest. Those versions declare Rust 1.96, yet
/// build on our 1.95. Only the guest's build gets this flag; drop it, here and in `.ci/lint`, when the toolchain moves.
const IGNORE_RUST_VERSION: &str = "--ignore-rust-version";

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}")).into()
}

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(0)
}

/// OUT_DIR is <target>[/<platform>]/<profile>/build/<crate>/out. Every profile and platform shares one guest build.
fn target_folder(out: &Path) -> &Path {
    let above = out.ancestors().nth(4).unwrap_or(out);
    above.parent().filter(|_| above.ends_with(variable("TARGET"))).unwrap_or(above)
}

fn has_target() -> bool {
    let libraries = Command::new(variable("RUSTC")).args(["--print", "target-libdir", "--target", TARGET]).output();
    libraries.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

/// Returns the folder that holds the built components.
fn build(root: &Path, out: &Path) -> PathBuf {
    // rustup adds the targets of rust-toolchain.toml only while it installs a toolchain, or if it is set to.
    let is_added = || Command::new("rustup").args(["target", "add", TARGET]).status().is_ok() && has_target();
    if !has_target() && !is_added() {
        fail(&format!("The {TARGET} target is missing, and could not be added. Run: rustup target add {TARGET}"));
    }
    let target = target_folder(out).join("guest");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(root).args(["build", "--profile", "guest", "--target", TARGET, "--target-dir"]).arg(&target);
    cargo.arg(IGNORE_RUST_VERSION).args(COMPONENTS.map(|name| format!("--package=image-forensics-{name}")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    for outer in ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env_remove(outer);
    }
    assert!(cargo.status().expect("cargo runs").success(), "the components did not build");
    target.join(TARGET).join("guest")
}

fn main() {
    let (root, out) = (variable("CARGO_MANIFEST_DIR"), variable("OUT_DIR"));
    println!("cargo::rerun-if-env-changed={READY_BUILT}");
    // A packaged crate has no guest sources, and carries the built components instead.
    let packaged = (!root.join("guest").is_dir()).then(|| "host/components".into());
    let (folder, prefix, sources) = match env::var(READY_BUILT).ok().or(packaged) {
        Some(folder) => (root.join(&folder), "", vec![folder]),
        None => (build(&root, &out), "image_forensics_", SOURCES.map(String::from).into()),
    };
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    for name in COMPONENTS {
        let Ok(bytes) = fs::read(folder.join(format!("{prefix}{name}.wasm"))) else {
            fail("This package has no components. Make it with: cargo make package");
        };
        println!("cargo::rustc-env={name}_digest={}", hex::encode(&Sha256::digest(&bytes)[..12]));
        fs::write(out.join(format!("{name}.wasm")), bytes).expect("OUT_DIR is writable");
    }
}
