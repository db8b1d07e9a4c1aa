//! Misbehaving components, which the shipped binary has no way to load.

use super::*;
use crate::engine::base::{Code, Config, Observer, Result, parallel};
use crate::engine::sandbox::{Component, Lane, Store};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use wasmparser::{Parser, Payload};

fn sandbox(cache: &std::path::Path, seconds: u64) -> Sandbox {
    let timeout = Duration::from_secs(seconds);
    Sandbox::new(&Config { cache_dir: Some(cache.into()), timeout, max_memory_bytes: 64 << 20, ..Config::default() })
}

fn run(sandbox: &Sandbox, guest: &'static Component, job: impl Job<usize>) -> Result<usize> {
    sandbox.run(guest, Lane::Decoding, &(Arc::new(()) as Arc<dyn Observer>), job)
}

/// A component whose `run` does `body` and then returns `length` bytes.
fn guest(name: &'static str, body: &str, length: u32) -> &'static Component {
    let text = format!(
        r#"(component
            (core module $m (memory (export "memory") 200)
                (func (export "run") (result i32) {body} (i32.store (i32.const 4) (i32.const {length})) (i32.const 0)))
            (core instance $i (instantiate $m))
            (func (export "run") (result (list u8)) (canon lift (core func $i "run") (memory (core memory $i "memory")))))"#
    );
    Box::leak(Box::new(Component { name, digest: "test", wasm: wat::parse_str(text).unwrap().leak(), ..ANALYSIS }))
}

fn call(store: &mut Store, instance: &Instance) -> wasmtime::Result<usize> {
    Ok(instance.get_typed_func::<(), (Vec<u8>,)>(&mut *store, "run")?.call(store, ())?.0.len())
}

const FOREVER: &str = "(loop (br 0))";

#[test]
fn each_misbehaviour_has_its_code_and_the_next_call_works() {
    let cache = tempfile::tempdir().unwrap();
    let (sandbox, good) = (sandbox(cache.path(), 2), guest("good", "", 3));
    for (bad, code, cause) in [
        (guest("panic", "unreachable", 0), Code::ParseError, "crashed"),
        (guest("loop", FOREVER, 0), Code::Timeout, "REQUEST_TIMEOUT"),
        (
            guest("greedy", "(loop (drop (memory.grow (i32.const 16))) (br 0))", 0),
            Code::InvalidInput,
            "IMAGE_FORENSICS_MAX_MEMORY_BYTES",
        ),
        (guest("verbose", "", 10 << 20), Code::ParseError, "too large"),
    ] {
        let error = run(&sandbox, bad, call).unwrap_err();
        assert!(error.code == code && error.message.contains(cause), "{}: {error}", bad.name);
        assert_eq!(run(&sandbox, good, call).unwrap(), 3);
    }
}

#[test]
fn a_cheap_call_passes_dear_ones_and_cancelling_stops_those() {
    #[derive(Default)]
    struct Switch(AtomicBool);
    impl Observer for Switch {
        fn is_cancelled(&self) -> bool {
            self.0.load(SeqCst)
        }
    }
    let cache = tempfile::tempdir().unwrap();
    let sandbox =
        Sandbox::new(&Config { cache_dir: Some(cache.path().into()), timeout: Duration::MAX, ..Config::default() });
    let (switch, endless) = (Arc::new(Switch::default()), guest("loop", FOREVER, 0));
    let (observer, (started, has_started)) = (switch.clone() as Arc<dyn Observer>, std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        let job = |store: &mut Store, instance: &Instance| {
            started.send(()).map_err(Into::into).and_then(|()| call(store, instance))
        };
        let (sandbox, observer) = (&sandbox, &observer);
        let start = |_| scope.spawn(move || sandbox.run(endless, Lane::Analysis, observer, job));
        let running_and_waiting: Vec<_> = (0..sandbox.width + 2).map(start).collect();
        assert_eq!(has_started.iter().take(sandbox.width).count(), sandbox.width);
        assert_eq!(run(sandbox, guest("good", "", 3), call).unwrap(), 3);
        switch.0.store(true, SeqCst);
        assert!(running_and_waiting.into_iter().all(|call| call.join().unwrap().unwrap_err().code == Code::Cancelled));
    });
}

#[test]
fn calls_that_do_not_fit_together_run_one_after_the_other() {
    let cache = tempfile::tempdir().unwrap();
    let (sandbox, large) = (sandbox(cache.path(), 2), guest("large", "(drop (memory.grow (i32.const 500)))", 1));
    let attempts = Arc::new(AtomicU64::new(0));
    let job = || {
        let attempts = attempts.clone();
        move |store: &mut Store, instance: &Instance| {
            let result = call(store, instance);
            attempts.fetch_add(1, SeqCst);
            while attempts.load(SeqCst) < 2 {
                std::thread::yield_now();
            }
            result
        }
    };
    let both = parallel::map(2, &[(), ()], |()| run(&sandbox, large, job()).unwrap());
    assert!(both == [1, 1] && attempts.load(SeqCst) >= 3);
}

#[test]
#[cfg(unix)]
fn a_damaged_or_exposed_cache_entry_is_rebuilt_and_an_unusable_cache_only_costs_time() {
    use std::os::unix::fs::PermissionsExt;
    let (cache, good) = (tempfile::tempdir().unwrap(), guest("good", "", 3));
    let run = |folder: &std::path::Path| assert_eq!(run(&sandbox(folder, 2), good, call).unwrap(), 3);
    parallel::map(2, &[cache.path(); 2], |folder| run(folder));
    let folder = cache.path().join("components");
    let [entry] = &folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()[..] else {
        panic!("one entry")
    };
    let (sound, mode) =
        (std::fs::read(entry).unwrap(), |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!((mode(&folder), mode(entry)), (0o700, 0o600));
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    for (content, permissions) in [(&flipped[..], 0o600), (&sound[..100], 0o600), (&sound[..], 0o666)] {
        std::fs::write(entry, content).unwrap();
        std::fs::set_permissions(entry, std::fs::Permissions::from_mode(permissions)).unwrap();
        run(cache.path());
        assert!(std::fs::read(entry).unwrap() == sound && mode(entry) == 0o600);
    }
    run(&entry.join("below-a-file"));
}

#[test]
fn the_components_import_only_what_the_standard_library_links_and_their_rows_name() {
    let always = "cli/environment cli/exit cli/stderr cli/stdin cli/stdout cli/terminal-input cli/terminal-output cli/terminal-stderr \
        cli/terminal-stdin cli/terminal-stdout io/error io/poll io/streams random/insecure-seed";
    // These hold types and no function that a component can call.
    let types = "image/types image/metadata image/inspection image/credentials";
    for component in COMPONENTS {
        let (mut imports, mut depth) = (Vec::new(), 0);
        for payload in Parser::new(0).parse_all(component.wasm) {
            match payload.unwrap() {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(section) if depth == 1 => {
                    imports.extend(section.into_iter().map(|import| import.unwrap().name.name))
                }
                _ => {}
            }
        }
        let imports = imports.iter().filter_map(|name| name.split([':', '@']).nth(1));
        let is_further = |name: &&str| !always.split_whitespace().chain(types.split(' ')).any(|usual| usual == *name);
        assert_eq!(
            BTreeSet::from_iter(imports.filter(is_further)),
            component.imports.split_whitespace().collect(),
            "{}",
            component.name
        );
    }
}
