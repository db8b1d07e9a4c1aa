//! Runs the binary in a scratch folder, from the command line or as an MCP server on stdio.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

/// Holds the compiled components, so that they are compiled once.
pub const SHARED_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/cache");

pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// Asserts that `actual` has everything in `expected`.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    fn has(actual: &Value, expected: &Value) -> bool {
        match expected {
            Value::Object(fields) => {
                fields.iter().all(|(name, value)| actual.get(name).is_some_and(|own| has(own, value)))
            }
            Value::Array(items) => actual
                .as_array()
                .is_some_and(|own| own.len() == items.len() && own.iter().zip(items).all(|(a, b)| has(a, b))),
            _ => actual == expected || actual.as_f64().is_some_and(|own| Some(own) == expected.as_f64()),
        }
    }
    assert!(has(actual, &expected), "expected {expected}\nin {actual}");
}

#[track_caller]
pub fn assert_mentions(actual: &Value, part: &str) {
    assert!(actual.to_string().contains(part), "expected {part:?} in {actual}");
}

/// The read allowlist is `files` in the scratch folder, and the fixtures.
pub struct Scratch {
    _guard: tempfile::TempDir,
    pub root: PathBuf,
    variables: Vec<(String, String)>,
}

impl Scratch {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("files")).unwrap();
        // Each test has an index of its own.
        std::fs::create_dir(root.join("cache")).unwrap();
        std::fs::create_dir_all(format!("{SHARED_CACHE}/components")).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(format!("{SHARED_CACHE}/components"), root.join("cache/components")).unwrap();
        Self { _guard: guard, root, variables: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.replace("$ROOT", self.root.to_str().unwrap())));
        self
    }

    /// A server then reads URLs alone, and needs no token.
    pub fn without_folders(self) -> Self {
        self.with("IMAGE_FORENSICS_ALLOWED_DIRS", "")
    }

    /// With a disk that fails as `tests/faults/preload.rs` says. The switches lie beside `files`.
    #[cfg(target_os = "linux")]
    pub fn with_faults(self) -> Self {
        const LIBRARY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/faults.so");
        static BUILT: std::sync::Once = std::sync::Once::new();
        BUILT.call_once(|| {
            let mut rustc = Command::new("rustc");
            rustc.args([
                "--edition=2024",
                "--crate-type=cdylib",
                "-o",
                LIBRARY,
                &fixture("../tests/faults/preload.rs"),
            ]);
            assert!(rustc.status().unwrap().success());
        });
        self.with("LD_PRELOAD", LIBRARY).with("FAULTS", "$ROOT")
    }

    pub fn path(&self, name: &str) -> String {
        self.root.join("files").join(name).to_str().unwrap().into()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_image-forensics"));
        command.env_clear().current_dir(self.root.join("files"));
        command.env("IMAGE_FORENSICS_ALLOWED_DIRS", std::env::join_paths([self.path(""), fixture("")]).unwrap());
        command.env("IMAGE_FORENSICS_CACHE_DIR", self.root.join("cache"));
        command
            .env("IMAGE_FORENSICS_OUTPUT_DIR", self.root.join("output"))
            .env("IMAGE_FORENSICS_TRUST_DIR", self.root.join("trust"));
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The exit status, standard output and standard error.
    pub fn run(&self, arguments: &[&str]) -> (i32, String, String) {
        let output = self.command().args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    pub fn server(&self) -> Server {
        let mut child = self.command().arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Server {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
            last_id: 0,
            notifications: Vec::new(),
        };
        server.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "tests", "version": "1" } }));
        server.send(json!({ "method": "notifications/initialized" }));
        server
    }
}

pub struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    pub notifications: Vec<Value>,
}

impl Server {
    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        loop {
            let message = self.receive();
            if message["id"] == self.last_id {
                return message.get("result").unwrap_or(&message).clone();
            }
            self.notifications.push(message);
        }
    }

    pub fn receive(&mut self) -> Value {
        let line = (&mut self.output).lines().next().expect("the server is running").unwrap();
        serde_json::from_str(&line).expect("standard output carries only MCP")
    }

    /// Sends a call and does not wait. Its id comes last, where the TypeScript client puts it.
    pub fn start(&mut self, id: &str, tool: &str, arguments: Value) {
        self.send(json!({ "method": "tools/call", "params": { "name": tool, "arguments": arguments }, "id": id }));
    }

    #[cfg(target_os = "linux")]
    pub fn peak_megabytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1000
    }

    /// The whole MCP result.
    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// The envelope.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments);
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.len() < 21_000, "{tool} gave {} bytes", text.len());
        serde_json::from_str(text).unwrap()
    }

    pub fn on(&mut self, tool: &str, url: &str) -> Value {
        self.call(tool, json!({ "url": url }))
    }

    pub fn on_pair(&mut self, tool: &str, a: &str, b: &str) -> Value {
        self.call(tool, json!({ "url_a": a, "url_b": b }))
    }

    pub fn finding(&mut self, url: &str, depth: &str, check: &str) -> Value {
        let report = self.call("inspect_image", json!({ "url": url, "depth": depth }));
        report["data"]["findings"]
            .as_array()
            .unwrap_or_else(|| panic!("{report}"))
            .iter()
            .find(|finding| finding["check"] == check)
            .unwrap()
            .clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
