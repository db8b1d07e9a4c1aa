//! Holds today's build against the snapshots of the released one, in `tests/released`. Only additions may differ.

use crate::support::{Scratch, bytes, fixture};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use wasmtime::component::{Component, Instance, Linker};
use wasmtime::{Engine, Store};

mod analysis {
    wasmtime::component::bindgen!({ path: "tests/released/wit", world: "analysis" });
}

mod provenance {
    wasmtime::component::bindgen!({ path: "tests/released/wit", world: "provenance" });
}

fn snapshot(name: &str) -> Value {
    serde_json::from_slice(&bytes(&format!("../tests/released/{name}.json"))).unwrap()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().unwrap().iter()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// Today's schema may have further properties and choices, and may require less.
fn assert_extends(today: &Value, released: &Value, place: &str) {
    match released {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, inner)| assert_extends(&today[name], inner, &format!("{place}.{name}")))
        }
        Value::Array(old) if place.ends_with(".required") => {
            assert!(items(today).all(|name| old.contains(name)), "{place}")
        }
        Value::Array(old) => assert!(old.iter().all(|choice| items(today).any(|own| own == choice)), "{place}"),
        Value::Number(number) => assert_eq!(today.as_f64(), number.as_f64(), "{place}"),
        _ => assert_eq!(today, released, "{place}"),
    }
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).find(|item| item["name"] == name).unwrap_or_else(|| panic!("{name} is gone"))
}

#[test]
fn tools_and_prompts_keep_their_arguments() {
    let scratch =
        Scratch::new().with("NEURALDEFEND_API_KEY", "key").with("NEURALDEFEND_MCP_ALLOWED_DIRS", "$ROOT/files");
    let mut server = scratch.server();
    let (tools, prompts) = (server.request("tools/list", json!({})), server.request("prompts/list", json!({})));
    for (name, released) in entries(&snapshot("tools")) {
        assert_extends(named(&tools["tools"], name), released, name);
    }
    for (name, released) in entries(&snapshot("prompts")) {
        let today = &named(&prompts["prompts"], name)["arguments"];
        assert!(entries(released).all(|(argument, _)| named(today, argument).is_object()));
        assert!(items(today).all(|own| own["required"] == false || released[own["name"].as_str().unwrap()] == true));
    }
}

#[test]
fn commands_keep_their_flags_and_variables() {
    for (command, flags) in entries(&snapshot("flags")) {
        let (status, help, _) = Scratch::new().run(&Vec::from_iter(command.split_whitespace().chain(["--help"])));
        let words: Vec<_> = help.split([' ', '\n']).collect();
        for flag in items(flags).map(|flag| flag.as_str().unwrap()) {
            assert!(
                status == 0 && words.iter().any(|word| *word == flag || flag.ends_with('=') && word.starts_with(flag)),
                "{command} {flag}"
            );
        }
    }
}

/// Each field's path and kind, as the snapshot has them.
fn fields(value: &Value, path: &str, all: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(inner) => {
            return inner.iter().for_each(|(name, own)| fields(own, &format!("{path}.{name}"), all));
        }
        Value::Array(inner) => {
            inner.iter().for_each(|own| fields(own, &format!("{path}[]"), all));
            "list"
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    all.insert(format!("{}: {kind}", &path[1..]));
}

#[test]
fn results_keep_their_fields() {
    let scratch = Scratch::new();
    ["photo.jpg", "repost.jpg", "expected.json"].iter().for_each(|name| _ = scratch.file(name, bytes(name)));
    let mut server = scratch.server();
    for call in items(&snapshot("results")) {
        let place = |(name, value): (&String, &Value)| {
            let path = value
                .as_str()
                .map(|text| text.replace("$FIXTURES/", &fixture("")).replace("$COPIES", &scratch.path("")));
            (name.clone(), path.map_or(value.clone(), Value::from))
        };
        let mut today = BTreeSet::new();
        fields(
            &server.call(call["tool"].as_str().unwrap(), entries(&call["arguments"]).map(place).collect()),
            "",
            &mut today,
        );
        let gone: Vec<_> = items(&call["fields"]).filter(|field| !today.contains(field.as_str().unwrap())).collect();
        assert!(gone.is_empty(), "{} {}: {gone:?}", call["tool"], call["arguments"]);
    }
}

/// With no more of WASI than the released manual asked of a host.
fn instantiate(scratch: &Scratch, name: &str) -> wasmtime::Result<(Store<()>, Instance)> {
    let engine = Engine::new(wasmtime::Config::new().cranelift_opt_level(wasmtime::OptLevel::None))?;
    let (component, mut linker) = (Component::from_file(&engine, scratch.path(name))?, Linker::new(&engine));
    linker.allow_shadowing(true).define_unknown_imports_as_traps(&component)?;
    for (import, _) in component.component_type().imports(&engine) {
        let mut interface = linker.instance(import)?;
        match import.split('@').next().unwrap() {
            "wasi:cli/environment" => {
                interface.func_wrap("get-environment", |_, ()| Ok((Vec::<(String, String)>::new(),)))?
            }
            "wasi:random/insecure-seed" => interface.func_wrap("insecure-seed", |_, ()| Ok(((1u64, 2u64),)))?,
            "wasi:random/random" => interface.func_wrap("get-random-u64", |_, ()| Ok((7u64,)))?,
            "wasi:clocks/monotonic-clock" => interface.func_wrap("now", |_, ()| Ok((0u64,)))?,
            "wasi:clocks/wall-clock" => interface.func_new("now", |_, _, _, results| {
                use wasmtime::component::Val;
                let seconds = Val::U64(std::time::UNIX_EPOCH.elapsed()?.as_secs());
                results[0] = Val::Record(vec![("seconds".into(), seconds), ("nanoseconds".into(), Val::U32(0))]);
                Ok(())
            })?,
            _ => {}
        }
    }
    let mut store = Store::new(&engine, ());
    linker.instantiate(&mut store, &component).map(|instance| (store, instance))
}

#[test]
fn a_host_built_on_the_released_wit_runs_todays_components() -> wasmtime::Result<()> {
    use analysis::exports::forensics::image::{examining::Labels, inspection::Outcome};
    use provenance::exports::forensics::image::credentials::State;
    use provenance::exports::forensics::image::verifying::{ListKind, Request, TrustList};
    let scratch = Scratch::new();
    scratch.run(&["component", "export", "."]);
    let input = |name| analysis::forensics::image::types::Input {
        bytes: bytes(name),
        extension: None,
        content_type: None,
        max_pixels: None,
        tiles: None,
    };

    // This checks the type of every released function.
    let (mut store, instance) = instantiate(&scratch, "analysis.wasm")?;
    let guest = analysis::Analysis::new(&mut store, &instance)?;
    assert_eq!(guest.forensics_image_metadata().call_read_facts(&mut store, &input("photo.jpg"))??.width, 640);
    let (files, images) = (guest.forensics_image_examining().file(), guest.forensics_image_examining().image());
    let file =
        files.call_constructor(&mut store, 0, &Labels { extension: None, content_type: None, max_pixels: None })?;
    files.call_append(&mut store, file, &bytes("edited.jpg"))?;
    let edited = images.call_open(&mut store, file, 0)??;
    assert_eq!(images.call_run_check(&mut store, edited, "editing_software")??.outcome, Outcome::Found);
    assert_eq!(images.call_run_check(&mut store, edited, "copy_move")??.regions.len(), 2);

    let (mut store, instance) = instantiate(&scratch, "provenance.wasm")?;
    let guest = provenance::Provenance::new(&mut store, &instance)?;
    let list = TrustList {
        name: "test".into(),
        kind: ListKind::SignerAnchors,
        text: String::from_utf8(bytes("test-ca.pem"))?,
    };
    let request = Request { bytes: bytes("signed.jpg"), sidecar: None, trust_lists: vec![list] };
    let verified = guest.forensics_image_verifying().call_verify_file(&mut store, &request)?;
    assert_eq!(verified.unwrap().state, State::Trusted);
    Ok(())
}
