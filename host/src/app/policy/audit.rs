//! The audit log: one JSON line for each call, with no paths, URLs or secrets.

use crate::Input;
use anyhow::Context;
use serde_json::json;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

pub struct Log(Mutex<File>);

impl Log {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.append(true).create(true).open(path);
        Ok(Self(
            file.with_context(|| format!("IMAGE_FORENSICS_POLICY: cannot open the audit_log {}", path.display()))?
                .into(),
        ))
    }
}

/// This is what a call has read and sent so far.
#[derive(Default)]
pub struct Trail {
    inputs: Mutex<Vec<Input>>,
    /// These are of inputs that an earlier call read for this one.
    digests: Mutex<Vec<String>>,
    /// Set as soon as a whole file has been sent.
    pub upload_sha256: Arc<OnceLock<String>>,
    pub transaction_id: OnceLock<String>,
}

impl Trail {
    pub fn add_input(&self, input: &Input) {
        self.inputs.lock().expect("no holder panics").push(input.clone());
    }

    pub fn add_digests(&self, digests: &[String]) {
        self.digests.lock().expect("no holder panics").extend_from_slice(digests);
    }

    pub fn input_digests(&self) -> Vec<String> {
        let mut digests = self.digests.lock().expect("no holder panics").clone();
        digests
            .extend(self.inputs.lock().expect("no holder panics").iter().filter_map(Input::sha256).map(String::from));
        digests.extend(self.upload_sha256.get().cloned());
        digests
    }
}

/// Written when dropped, so that a cancelled call is recorded too.
pub struct Record<'a> {
    log: Option<&'a Log>,
    tool: &'static str,
    pub decision: &'static str,
    pub trail: Arc<Trail>,
    pub outcome: &'static str,
}

impl<'a> Record<'a> {
    pub fn new(log: Option<&'a Log>, tool: &'static str) -> Self {
        Self { log, tool, decision: "approval_requested", trail: Arc::default(), outcome: "cancelled" }
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let Some(Log(file)) = self.log else { return };
        let line = json!({
            "time": crate::app::now(),
            "tool": self.tool,
            "decision": self.decision,
            "outcome": self.outcome,
            "input_sha256": self.trail.input_digests(),
            "transaction_id": self.trail.transaction_id.get(),
        });
        if let Err(error) = file.lock().expect("no holder panics").write_all(format!("{line}\n").as_bytes()) {
            tracing::error!("The audit log cannot be written: {error}");
        }
    }
}
