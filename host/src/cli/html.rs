//! Self-contained pages. They hold no script, load nothing, and escape every value.

use super::text::{self, SECTIONS, items};
use crate::sandbox::api::Region;
use crate::source::Source;
use crate::source::locator::Locator;
use crate::tools::reply::{Call, Reply};
use crate::tools::{Tools, ViewRequest};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

fn shown(value: &Value) -> String {
    escape(&text::plain(value))
}

fn table(rows: impl Iterator<Item = (String, String)>) -> String {
    let rows: String =
        rows.map(|(name, value)| format!("<tr><th>{}</th><td>{}</td></tr>", escape(&name), escape(&value))).collect();
    format!("<table>{rows}</table>")
}

fn document(title: &str, reply: &Reply, about: Vec<(&str, String)>, body: &str) -> String {
    let meta = &reply.meta;
    let made = [
        ("Time", text::plain(&meta["retrieved_at"])),
        ("Made by", concat!("image-forensics ", env!("CARGO_PKG_VERSION")).into()),
    ];
    let origin = [("Source", Some(&meta["source"])), ("Redirected to", meta.get("final_url"))]
        .into_iter()
        .filter_map(|(name, value)| Some((name, text::plain(value?))));
    let warnings = items(&meta["warnings"]).iter().map(|warning| ("Warning", text::plain(warning)));
    let head = table(origin.chain(about).chain(made).chain(warnings).map(|(name, value)| (name.into(), value)));
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}</title><style>\n{}</style></head>\n<body><h1>{title}</h1>\n{head}\n{body}\n</body></html>\n",
        include_str!("report.css")
    )
}

fn image(reply: &Reply, alt: &str) -> String {
    let tag = |picture: &crate::sandbox::api::Picture| {
        format!(
            "<img alt=\"{}\" src=\"data:{};base64,{}\">",
            escape(alt),
            escape(&picture.mime_type),
            BASE64_STANDARD.encode(&picture.bytes)
        )
    };
    reply.picture.as_ref().map(tag).unwrap_or_default()
}

async fn figure(tools: &Tools, source: &Arc<Source>, title: &str, request: ViewRequest) -> String {
    match tools.view(source, ViewRequest { max_side: 1200, ..request }).await {
        Ok(view) => format!(
            "<figure>{}<figcaption><b>{title}.</b> {} {}</figcaption></figure>\n",
            image(&view, title),
            shown(&view.data["how_to_read"]),
            shown(&view.data["how_it_misleads"])
        ),
        Err(error) => format!("<p><small>{title} cannot be shown: {}</small></p>\n", escape(&error.message)),
    }
}

fn region(value: &Value) -> Option<Region> {
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|name| value[name].as_u64().map(|number| number as u32));
    Some(Region { x: x?, y: y?, width: width?, height: height? })
}

/// The page of `inspect --html`.
pub async fn report(tools: &Tools, source: &Arc<Source>, reply: &Reply) -> String {
    let (data, findings) = (&reply.data, items(&reply.data["findings"]));
    let boxes: Vec<_> = findings.iter().flat_map(|finding| items(&finding["regions"])).filter_map(region).collect();
    let first = if boxes.is_empty() {
        ViewRequest::new("plain")
    } else {
        ViewRequest { boxes: Some(boxes), ..ViewRequest::new("findings") }
    };
    let mut body =
        format!("<p><b>{}</b></p>\n{}", shown(&data["summary"]), figure(tools, source, "The image", first).await);
    for (result, heading) in SECTIONS {
        let chosen: Vec<_> = findings.iter().filter(|finding| finding["result"] == result).collect();
        let card = |finding: &&Value| {
            let regions = items(&finding["regions"]).iter().map(|region| ("region".into(), text::plain(region)));
            let innocent: Vec<_> = items(&finding["other_explanations"]).iter().map(shown).collect();
            let (check, summary, evidence) = (
                shown(&finding["check"]),
                shown(&finding["summary"]),
                table(text::pairs(&finding["evidence"]).chain(regions)),
            );
            format!(
                "<article><h3>{check}</h3><p>{summary}</p>{evidence}<p><small>Bear in mind: {}</small></p></article>\n",
                innocent.join(" ")
            )
        };
        let rows =
            || table(chosen.iter().map(|finding| (text::plain(&finding["check"]), text::plain(&finding["summary"]))));
        if !chosen.is_empty() {
            body += &format!(
                "<h2>{heading}</h2>\n{}",
                if result == "found" { chosen.iter().map(card).collect() } else { rows() }
            );
        }
    }
    let has_thumbnail = findings
        .iter()
        .any(|finding| finding["check"] == "thumbnail_mismatch" && finding["result"] != "not_applicable");
    let views = [
        ("thumbnail", "The embedded thumbnail", has_thumbnail),
        ("ela", "Error levels", data["depth"] == "full"),
        ("noise", "Noise", data["depth"] == "full"),
    ];
    for (i, (view, title, _)) in views.into_iter().filter(|view| view.2).enumerate() {
        body += if i == 0 { "<h2>Pictures to look at</h2>\n" } else { "" };
        body += &figure(tools, source, title, ViewRequest::new(view)).await;
    }
    document(
        "Image inspection report",
        reply,
        vec![("File", text::identity(&data["facts"])), ("SHA-256", text::plain(&data["sha256"]))],
        &body,
    )
}

async fn copies(tools: &Tools, files: &[Value], best: &Value) -> String {
    let card = async |file: &Value| {
        let thumbnail = async {
            let source = tools
                .open(&Call::plain(), &Locator::file("directory", Path::new(file["path"].as_str().unwrap_or_default())))
                .await?;
            tools.view(&source, ViewRequest { max_side: 240, ..ViewRequest::new("plain") }).await
        };
        let note = if file["path"] == *best { "Best copy".into() } else { escape(&text::likeness(&file["match"])) };
        let picture = thumbnail.await.map(|view| image(&view, "Thumbnail")).unwrap_or_default();
        let (path, width, height) = (shown(&file["path"]), &file["width"], &file["height"]);
        format!(
            "<figure>{picture}<figcaption><b>{note}</b><br>{width} x {height}, {} bytes<br>{path}</figcaption></figure>\n",
            file["file_size_bytes"]
        )
    };
    format!(
        "<div class=\"copies\">\n{}</div>\n",
        futures::stream::iter(files).map(card).buffered(2 * tools.sandbox.width).collect::<String>().await
    )
}

/// The page of `duplicates --html`.
pub async fn gallery(tools: &Tools, reply: &Reply) -> String {
    let data = &reply.data;
    let mut body = copies(tools, items(&data["matches"]), &Value::Null).await;
    for (group, number) in items(&data["groups"]).iter().zip(1..) {
        body += &format!(
            "<h2>Group {number}: {} files</h2>\n{}",
            group["file_count"],
            copies(tools, items(&group["files"]), &group["best"]).await
        );
    }
    for (i, file) in items(&data["skipped"]).iter().enumerate() {
        body += &format!(
            "{}<p>{}<br><small>{}</small></p>\n",
            if i == 0 { "<h2>Skipped</h2>\n" } else { "" },
            shown(&file["path"]),
            shown(&file["reason"])
        );
    }
    document("Copies found", reply, vec![("Result", text::scan_summary(data))], &body)
}
