//! The operator's policy file: what each MCP tool may do.

pub mod approval;
pub mod audit;
pub mod limiter;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use toml::Spanned;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Allow,
    Deny,
    RequireApproval,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RateLimit {
    pub max: NonZeroU32,
    /// It counts seconds.
    pub window: NonZeroU32,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    action: Option<Action>,
    pub reason: Option<String>,
    pub rate_limit: Option<RateLimit>,
}

/// This is a kind of data that no tool may give.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    Positions,
    Pictures,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Policy {
    default: Action,
    withhold: Option<Vec<Data>>,
    /// It is relative to the policy file.
    pub audit_log: Option<PathBuf>,
    tools: BTreeMap<Spanned<String>, Rule>,
}

impl Policy {
    pub fn load(path: &Path, tools: &[&str]) -> Result<Self> {
        let read = || {
            let text = std::fs::read_to_string(path)?;
            if text.trim().is_empty() {
                tracing::warn!("The policy file is empty, so every tool is allowed.");
            }
            let line =
                |offset: usize| text.as_bytes()[..offset.min(text.len())].iter().filter(|&&b| b == b'\n').count() + 1;
            let mut policy: Self = match toml::from_str(&text) {
                Ok(policy) => policy,
                Err(error) => bail!("line {}: {}", line(error.span().unwrap_or_default().start), error.message()),
            };
            if let Some(unknown) = policy.tools.keys().find(|name| !tools.contains(&name.get_ref().as_str())) {
                bail!(
                    "line {}: unknown tool `{}`, expected one of {}",
                    line(unknown.span().start),
                    unknown.get_ref(),
                    tools.join(", ")
                );
            }
            policy.audit_log = policy.audit_log.map(|log| path.with_file_name("").join(log));
            Ok(policy)
        };
        read().with_context(|| format!("IMAGE_FORENSICS_POLICY {}", path.display()))
    }

    /// Without a list, a rule that denies the tool for some data withholds that data from the other tools too.
    pub fn withholds(&self, data: Data) -> bool {
        let tool = if data == Data::Positions { "extract_exif" } else { "view_image" };
        match &self.withhold {
            Some(listed) => listed.contains(&data),
            None => self.rule(tool).1.action == Some(Action::Deny),
        }
    }

    /// A rule without an action takes the default one.
    pub fn rule(&self, tool: &str) -> (Action, &Rule) {
        let rule = self.tools.get(tool).unwrap_or(&Rule { action: None, reason: None, rate_limit: None });
        (rule.action.unwrap_or(self.default), rule)
    }
}
