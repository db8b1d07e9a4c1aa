//! From a tool's name and arguments to its operation, and from the reply to an MCP result.

use super::arguments::{Arguments, integer};
use super::catalog::{IMAGE_UPLOAD, VIDEO_UPLOAD};
use crate::error::{Error, Result};
use crate::neuroverify::{self, Kind};
use crate::source::locator::Locator;
use crate::tools::diff::{DiffRequest, path_form_failure};
use crate::tools::reply::{Call, Reply, envelope};
use crate::tools::{Tools, VIEWS, ViewRequest};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

pub fn upload_kind(tool: &str) -> Option<Kind> {
    [(IMAGE_UPLOAD, Kind::Image), (VIDEO_UPLOAD, Kind::Video)]
        .into_iter()
        .find(|(name, _)| *name == tool)
        .map(|(_, kind)| kind)
}

fn is_path_form(tool: &str, arguments: &Arguments) -> bool {
    let has_any = |names: &[&str]| names.iter().any(|name| arguments.has(name));
    tool == "compare_images" && has_any(&["image1_path", "image2_path"]) && !has_any(&["url_a", "url_b"])
}

pub fn text_only(message: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}

fn result(content: Vec<ContentBlock>, structured: Option<Value>, is_error: bool) -> CallToolResult {
    let mut result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = structured;
    result
}

fn of_json(body: Value, is_error: bool) -> CallToolResult {
    result(vec![ContentBlock::text(body.to_string())], Some(body), is_error)
}

pub fn of_upload(outcome: Value) -> CallToolResult {
    let (text, is_error) = (neuroverify::presentation(&outcome), outcome["status"] == "error");
    result(vec![ContentBlock::text(text)], Some(outcome), is_error)
}

/// A failure in the shape that the tool's callers expect.
pub fn of_error(tool: &str, arguments: &Arguments, error: Error) -> CallToolResult {
    match upload_kind(tool) {
        Some(kind) => of_upload(neuroverify::local_validation(kind, &error.message)),
        None if is_path_form(tool, arguments) => of_json(path_form_failure(&error), true),
        None => of_json(envelope(&Err(error)), true),
    }
}

fn of_reply(mut reply: Reply) -> CallToolResult {
    let (picture, body) = (reply.picture.take(), envelope(&Ok(reply)));
    match picture {
        Some(picture) => result(
            vec![
                ContentBlock::text(body.to_string()),
                ContentBlock::image(BASE64_STANDARD.encode(picture.bytes), picture.mime_type),
            ],
            None,
            false,
        ),
        None => of_json(body, false),
    }
}

pub fn upload_request(kind: Kind, arguments: &Arguments) -> Result<neuroverify::Request, &'static str> {
    let file_path = arguments
        .0
        .get("file_path")
        .and_then(Value::as_str)
        .ok_or("file_path is required and must be a string.")?
        .into();
    let max_frames = match arguments.0.get("max_frames").filter(|_| kind == Kind::Video) {
        None => neuroverify::DEFAULT_FRAMES,
        // Out of range, so that it is refused and not taken for 1.
        Some(Value::Bool(_)) => 0,
        Some(value) => integer(value).ok_or("max_frames must be an integer from 1 through 100.")?,
    };
    Ok(neuroverify::Request { kind, file_path, max_frames })
}

async fn reply(tools: &Tools, call: &Call, tool: &str, arguments: &Arguments) -> Result<Reply> {
    let url = || arguments.locator("url");
    match tool {
        "image_facts" => tools.facts(call, &url()?).await,
        "extract_exif" => {
            tools.exif(call, &url()?, arguments.flag("all_tags", false)?, arguments.text("cursor")?).await
        }
        "image_hashes" => tools.hashes(call, &url()?, &arguments.texts("algorithms")?).await,
        "verify_content_credentials" => tools.credentials(call, &url()?).await,
        "compare_images" => {
            // Some clients fill in every default, which mixes nothing.
            let has_options = arguments.threshold()? != 0.1 || arguments.flag("includeAA", false)?;
            if has_options || ["image1_path", "image2_path", "diff_output_path"].iter().any(|name| arguments.has(name))
            {
                return Err(Error::invalid(
                    "Give either url_a and url_b, or image1_path and image2_path with their options, and do not mix the two forms.",
                ));
            }
            tools.compare(call, &arguments.locator("url_a")?, &arguments.locator("url_b")?).await
        }
        "diff_images" => {
            let request = DiffRequest {
                threshold: arguments.threshold()?,
                include_aa: arguments.flag("include_aa", false)?,
                ignore_regions: arguments.regions("ignore_regions")?,
                align: arguments.flag("align", true)?,
                preview: true,
                output: arguments.optional("output_path", Arguments::path)?,
            };
            tools.diff(call, &arguments.locator("url_a")?, &arguments.locator("url_b")?, request).await
        }
        "inspect_image" => {
            let full = arguments.choice("depth", &["quick", "full"])? == "full";
            tools.inspect(call, &tools.open(call, &url()?).await?, full).await
        }
        "view_image" => {
            let request = ViewRequest {
                region: arguments.region("region")?,
                ..ViewRequest::new(arguments.choice("view", &VIEWS)?)
            };
            tools.view(&tools.open(call, &url()?).await?, request).await
        }
        "find_duplicates" => {
            tools
                .duplicates(
                    call,
                    &arguments.path("directory")?,
                    arguments.optional("url", Arguments::locator)?.as_ref(),
                    arguments.text("cursor")?,
                )
                .await
        }
        _ => Err(Error::internal("a listed tool has no operation")),
    }
}

/// Runs any tool but the two uploads. `known` is the `properties` of its schema.
pub async fn run(
    tools: &Tools,
    call: &Call,
    tool: &str,
    arguments: &Arguments,
    known: &Value,
) -> Result<CallToolResult> {
    if is_path_form(tool, arguments) {
        let file = |name| arguments.path(name).map(|path| Locator::file(name, &path));
        let (pair, output) =
            ([file("image1_path")?, file("image2_path")?], arguments.optional("diff_output_path", Arguments::path)?);
        return Ok(of_json(
            tools
                .compare_paths(call, &pair, output, arguments.threshold()?, arguments.flag("includeAA", false)?)
                .await?,
            false,
        ));
    }
    let mut reply = reply(tools, call, tool, arguments).await?;
    for name in arguments.0.keys().filter(|name| known.get(name).is_none()).take(5) {
        reply.warn(format!("The unknown argument \"{}\" was ignored.", crate::error::printable(name, 40)));
    }
    Ok(of_reply(reply))
}
