//! Results as text for a terminal. Every value passes through `plain`, so file text stays text.

use crate::error::printable;
use crate::tools::reply::Reply;
use serde_json::Value;

const BOLD: &str = "\x1b[1m";
const DIM: &str = "\x1b[2m";
const YELLOW: &str = "\x1b[1;33m";
const RESET: &str = "\x1b[0m";
const WIDTH: usize = 100;
/// Of the column that holds a check's name.
const LABEL: usize = 20;

/// JSON escapes the ASCII controls only, and terminals obey others too.
pub fn json_line(value: &Value) -> String {
    let escape = |c: char| {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            format!("\\u{:04x}", c as u32)
        } else {
            c.into()
        }
    };
    let text = value.to_string();
    if text.is_ascii() && !text.contains('\x7f') { text } else { text.chars().map(escape).collect() }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Any value on one line.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => printable(text, 8000),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
        Value::Array(list) => {
            list.iter().map(plain).collect::<Vec<_>>().join(if list.iter().all(Value::is_object) { "; " } else { ", " })
        }
        Value::Object(fields) => match ["width", "height", "x", "y"].map(|name| fields.get(name)) {
            [Some(width), Some(height), Some(x), Some(y)] => format!("{width} x {height} at ({x}, {y})"),
            [Some(width), Some(height), ..] if fields.len() == 2 => format!("{width} x {height}"),
            _ => pairs(value).map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", "),
        },
        other => other.to_string(),
    }
}

/// An object's fields that hold something.
pub fn pairs(object: &Value) -> impl Iterator<Item = (String, String)> {
    let filled = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    filled.map(|(name, value)| (printable(&name.replace('_', " "), 100), plain(value)))
}

pub fn title(name: &str) -> String {
    format!("{BOLD}{}{RESET}", printable(name, 5000))
}

/// Breaks at spaces, and starts each further line at `indent`.
fn wrap(text: &str, indent: usize) -> String {
    let (mut out, mut column) = (String::new(), indent);
    for (i, word) in text.split(' ').enumerate() {
        let length = word.chars().count();
        if i > 0 && column + 1 + length > WIDTH {
            out.extend(["\n", &" ".repeat(indent)]);
            column = indent;
        } else if i > 0 {
            out.push(' ');
            column += 1;
        }
        out.push_str(word);
        column += length;
    }
    out
}

fn table(rows: impl Iterator<Item = (String, String)>, indent: usize) -> String {
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(44);
    // A path must stay whole to be copied.
    let value =
        |name: &str, text: &str| if name.ends_with("path") { text.into() } else { wrap(text, indent + width + 2) };
    rows.iter()
        .map(|(name, text)| format!("\n{:indent$}{DIM}{name:width$}{RESET}  {}", "", value(name, text)))
        .collect()
}

fn without<'a>(object: &'a Value, left_out: &'a [&str]) -> impl Iterator<Item = (String, String)> + 'a {
    pairs(object).filter(|(name, _)| !left_out.contains(&name.as_str()))
}

fn paragraph(text: &Value) -> String {
    format!("\n  {}", wrap(&plain(text), 2))
}

/// The source, the body that `render` gives, and the warnings.
pub fn page(reply: &Reply, render: fn(&Reply) -> String) -> String {
    let redirect = reply
        .meta
        .get("final_url")
        .map(|url| format!("\n  {DIM}redirected to{RESET} {}", plain(url)))
        .unwrap_or_default();
    let warnings: String = items(&reply.meta["warnings"])
        .iter()
        .map(|warning| format!("\n  {YELLOW}warning:{RESET} {}", wrap(&plain(warning), 11)))
        .collect();
    format!("{}{redirect}{}{warnings}", title(reply.meta["source"].as_str().unwrap_or_default()), render(reply))
}

/// For `compare` and `diff`.
pub fn found_difference(data: &Value) -> bool {
    data["different"] == true
        || data["match"]["verdict"]
            .as_str()
            .is_some_and(|verdict| !["identical", "same_pixels", "same_picture"].contains(&verdict))
}

pub fn fields(reply: &Reply) -> String {
    table(pairs(&reply.data), 2)
}

pub fn exif(reply: &Reply) -> String {
    let tag = |tag: &Value| (format!("{}:{}", plain(&tag["group"]), plain(&tag["name"])), plain(&tag["value"]));
    table(without(&reply.data, &["all tags"]), 2) + &table(items(&reply.data["all_tags"]).iter().map(tag), 2)
}

/// A match in a few words.
pub fn likeness(found: &Value) -> String {
    let (transform, mut words) = (&found["transform"], vec![plain(&found["verdict"]).replace('_', " ")]);
    words.extend((transform["mirrored"] == true).then(|| "mirrored".into()));
    words.extend(
        transform["rotation_degrees"]
            .as_f64()
            .filter(|angle| (0.5..359.5).contains(angle))
            .map(|angle| format!("turned {angle:.0}°")),
    );
    words.extend(
        transform["scale"]
            .as_f64()
            .filter(|scale| (scale - 1.0).abs() > 0.02)
            .map(|scale| format!("scaled to {:.0} %", scale * 100.0)),
    );
    words.extend(found.get("via").map(|via| format!("through {}", plain(via))));
    words.join(", ")
}

pub fn comparison(reply: &Reply) -> String {
    let found = &reply.data["match"];
    let shared = pairs(found).filter(|(name, _)| found["verdict"] == "partial" && name.starts_with("region"));
    format!("\n  {BOLD}{}{RESET}{}", likeness(found), table(shared.chain(without(&reply.data, &["match"])), 2))
}

pub fn difference(reply: &Reply) -> String {
    let data = &reply.data;
    let count = (
        "pixels".into(),
        format!("{} of {} differ ({} %)", data["diff_pixels"], data["total_pixels"], data["percent_diff"]),
    );
    let shifts = items(&data["shifts"]).iter().map(|shift| {
        ("shift".into(), format!("{} px {} at y = {}", shift["height"], plain(&shift["kind"]), shift["y"]))
    });
    let regions = items(&data["regions"])
        .iter()
        .map(|region| ("region".into(), format!("{}: {} px", plain(region), region["pixels"])));
    let written = pairs(data).filter(|(name, _)| name == "output path");
    paragraph(&data["summary"]) + &table([count].into_iter().chain(shifts).chain(regions).chain(written), 2)
}

pub fn credentials(reply: &Reply) -> String {
    let data = &reply.data;
    let actions =
        items(&data["actions"]).iter().map(|action| ("action".into(), plain(action).replacen("action ", "", 1)));
    let ingredient = |ingredient: &Value| {
        let details: Vec<_> = without(ingredient, &["depth"])
            .filter(|(_, value)| value != "no")
            .map(|(name, value)| format!("{name} {value}"))
            .collect();
        (
            format!("ingredient {}", ">".repeat(ingredient["depth"].as_u64().unwrap_or(1).min(20) as usize)),
            details.join(", "),
        )
    };
    let rows = without(data, &["summary", "actions", "ingredients"])
        .chain(actions)
        .chain(items(&data["ingredients"]).iter().map(ingredient));
    paragraph(&data["summary"]) + &table(rows, 2)
}

/// The three results of a finding, with their headings, in the order that a reader wants them.
pub const SECTIONS: [(&str, &str); 3] =
    [("found", "Found"), ("not_found", "Not found"), ("not_applicable", "Not applicable")];

pub fn identity(facts: &Value) -> String {
    format!(
        "{}, {} x {}, {}, {} bytes",
        plain(&facts["format"]),
        facts["upright_width"],
        facts["upright_height"],
        plain(&facts["mode"]),
        facts["file_size_bytes"]
    )
}

pub fn report(reply: &Reply) -> String {
    let data = &reply.data;
    let mut out = format!("\n  {}\n  SHA-256 {}", identity(&data["facts"]), plain(&data["sha256"]));
    for (result, heading) in SECTIONS {
        let (style, indent) = (if result == "found" { YELLOW } else { DIM }, LABEL + 3);
        for (i, finding) in items(&data["findings"]).iter().filter(|finding| finding["result"] == result).enumerate() {
            out += &if i == 0 { format!("\n\n{BOLD}{heading}{RESET}") } else { String::new() };
            out += &format!(
                "\n  {style}{:LABEL$}{RESET} {}",
                plain(&finding["check"]),
                wrap(&plain(&finding["summary"]), indent)
            );
            if result == "found" {
                let regions = items(&finding["regions"]).iter().map(|region| ("region".into(), plain(region)));
                out += &table(pairs(&finding["evidence"]).chain(regions), indent + 2);
                let innocent: Vec<_> = items(&finding["other_explanations"]).iter().map(plain).collect();
                out += &format!(
                    "\n{:indent$}{DIM}{}{RESET}",
                    "",
                    wrap(&format!("Bear in mind: {}", innocent.join(" ")), indent)
                );
            }
        }
    }
    format!("{out}\n\n{}", wrap(&plain(&data["summary"]), 0))
}

pub fn scan_summary(data: &Value) -> String {
    let count = |name: &str, noun| crate::tools::diff::count(data[name].as_u64().unwrap_or(0), noun);
    let found =
        if data["groups"].is_array() { count("group_count", "group") } else { count("match_count", "matching file") };
    format!("{found} among {}; {} skipped.", count("scanned", "image"), data["skipped_count"])
}

pub fn duplicates(reply: &Reply) -> String {
    let data = &reply.data;
    let line = |file: &Value, note: String| {
        format!("\n  {}  {DIM}{} x {}, {note}{RESET}", plain(&file["path"]), file["width"], file["height"])
    };
    let mut out: String = items(&data["matches"]).iter().map(|file| line(file, likeness(&file["match"]))).collect();
    for (group, number) in items(&data["groups"]).iter().zip(1..) {
        out += &format!("\n\n{BOLD}Group {number}{RESET}");
        out.extend(items(&group["files"]).iter().map(|file| {
            line(file, if file["path"] == group["best"] { "best copy".into() } else { likeness(&file["match"]) })
        }));
    }
    for (i, file) in items(&data["skipped"]).iter().enumerate() {
        out += &if i == 0 { format!("\n\n{BOLD}Skipped{RESET}") } else { String::new() };
        out += &format!("\n  {}  {DIM}{}{RESET}", plain(&file["path"]), plain(&file["reason"]));
    }
    format!("{out}\n\n{}", scan_summary(data))
}
