//! Builds the components and leaves them, with their digests, in `OUT_DIR` for embedding.

use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const TARGET: &str = "wasm32-wasip2";
const SOURCES: [&str; 6] = [
    "guest",
    "examples/component",
    "host/src/engine/base/hidden.rs",
    "host/src/engine/base/wording.rs",
    "Cargo.toml",
    "Cargo.lock",
];
/// This example is built for a test, and is not embedded.
const TOY: &str = "toy";
/// Names a folder that `component export` wrote, so that all platforms of a release embed the same bytes.
const READY_BUILT: &str = "BUILD_WITH_COMPONENTS";
/// The components share much code, so one xz archive takes half of what gzip would. A registry allows 10 MiB.
const PACKED: &str = "host/components/components.tar.xz";
/// `c2pa` checks since 0.91 that an excluded range holds only the manifest. Those versions declare Rust 1.96, yet
/// build on our 1.95. Only the guest's build gets this flag; drop it, here and in `.ci/lint`, when the toolchain moves.
const IGNORE_RUST_VERSION: &str = "--ignore-rust-version";

macro_rules! components {
    ($($constant:ident = $name:literal $row:tt)*) => {
        const COMPONENTS: &[&str] = &[$($name),*];
    };
}

include!("src/engine/sandbox/table.rs");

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
    cargo
        .arg(IGNORE_RUST_VERSION)
        .args(COMPONENTS.iter().chain([&TOY]).map(|name| format!("--package=image-forensics-{name}")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    for outer in ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env_remove(outer);
    }
    assert!(cargo.status().expect("cargo runs").success(), "the components did not build");
    let folder = target.join(TARGET).join("guest");
    println!("cargo::rustc-env=TOY_COMPONENT={}", folder.join(format!("image_forensics_{TOY}.wasm")).display());
    folder
}

/// Returns the folder that holds a packaged crate's components.
fn unpack(root: &Path, out: &Path) -> PathBuf {
    let folder = out.join("packaged");
    if let Ok(packed) = fs::read(root.join(PACKED)) {
        let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(&packed[..], false));
        archive.unpack(&folder).expect("the packaged components are whole");
    }
    folder
}

/// Writes the list of the WIT files that `component export` gives out.
fn list_wit_files(root: &Path, out: &Path) {
    let entries = root.join("wit").read_dir().expect("the package has its WIT");
    let mut names: Vec<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".wit"));
    names.sort();
    // Cargo keeps this list when the package moves, so it must not name the package's folder.
    let row = |name| format!(r#"({name:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/wit/{name}"))),"#);
    fs::write(out.join("wit_files.rs"), format!("[{}]", names.iter().map(row).collect::<String>()))
        .expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=wit");
}

fn main() {
    let (root, out) = (variable("CARGO_MANIFEST_DIR"), variable("OUT_DIR"));
    println!("cargo::rerun-if-env-changed={READY_BUILT}");
    list_wit_files(&root, &out);
    // A packaged crate has no guest sources, and carries the built components instead.
    let (folder, prefix, sources) = match env::var(READY_BUILT).ok() {
        Some(folder) => (root.join(&folder), "", vec![folder]),
        None if !root.join("guest").is_dir() => (unpack(&root, &out), "", vec![PACKED.into()]),
        None => (build(&root, &out), "image_forensics_", SOURCES.map(String::from).into()),
    };
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }
    for name in COMPONENTS {
        // Cargo writes a hyphen in a package's name as an underscore in its file's.
        let stem = if prefix.is_empty() { name.to_string() } else { format!("{prefix}{}", name.replace('-', "_")) };
        let Ok(bytes) = fs::read(folder.join(format!("{stem}.wasm"))) else {
            fail("This package has no components. Make it with: cargo make package");
        };
        println!("cargo::rustc-env={name}_digest={}", hex::encode(&Sha256::digest(&bytes)[..12]));
        fs::write(out.join(format!("{name}.wasm")), bytes).expect("OUT_DIR is writable");
    }
}
