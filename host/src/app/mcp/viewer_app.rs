//! The viewer as an MCP App. Only a client that declares the extension learns of it.

use super::Server;
use crate::app::pages::viewer;
use crate::app::policy::Action;
use rmcp::service::{RequestContext, RoleServer};
use serde_json::{Value, json};

const EXTENSION: &str = "io.modelcontextprotocol/ui";
const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
pub const URI: &str = "ui://image-forensics/viewer.html";
/// The App shows the results of these.
const TOOLS: [&str; 4] = ["inspect_image", "compare_images", "diff_images", "review_folder"];

impl Server {
    /// The App gets each picture from `view_image`, and is of no use without.
    pub(super) fn offers_app(&self, context: &RequestContext<RoleServer>) -> bool {
        let declared = json!(context.client_capabilities().and_then(|capabilities| capabilities.extensions));
        let media_types = declared[EXTENSION]["mimeTypes"].as_array();
        media_types.is_some_and(|listed| listed.contains(&MEDIA_TYPE.into()))
            && !self.app.withholds_pictures
            && self.policy.rule("view_image").0 != Action::Deny
    }
}

/// Points a tool's entry in the list to the App, if that shows its result.
pub fn link(mut entry: Value) -> Value {
    if TOOLS.iter().any(|name| entry["name"] == *name) {
        entry["_meta"] = json!({ "ui": { "resourceUri": URI } });
    }
    entry
}

pub fn listing() -> Value {
    json!({ "uri": URI, "name": "viewer", "title": "Picture viewer", "mimeType": MEDIA_TYPE })
}

/// It names no domain, so the client lets it request nothing.
pub fn contents() -> Value {
    json!({ "uri": URI, "mimeType": MEDIA_TYPE, "text": viewer::app_page(), "_meta": { "ui": { "prefersBorder": true } } })
}
