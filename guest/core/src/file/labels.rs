//! Names and media types that contradict the bytes.

use crate::api::Input;
use crate::containers::Format;
use crate::text::clean;

/// The labels of `input` that contradict its bytes, each with what kind of label it is.
pub fn wrong_labels(input: &Input, format: Format) -> Vec<(&'static str, String)> {
    let extension = input.extension.as_deref().filter(|e| !format.has_extension(e));
    let content_type = input.content_type.as_deref().filter(|t| !format.fits_content_type(t));
    let labels = [("extension", extension), ("content_type", content_type)];
    labels.into_iter().filter_map(|(kind, label)| Some((kind, clean(label?, 60)))).collect()
}

pub fn label_warnings(input: &Input, format: Format) -> Vec<String> {
    let warning = |(kind, label): (&str, String)| {
        // A label is a stranger's text: it is repeated only when it is a plain token.
        let is_token = label.len() <= 24 && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"/+".contains(&b));
        let label = if is_token { format!(" ({label})") } else { String::new() };
        let kind = if kind == "extension" { kind } else { "Content-Type" };
        format!("The bytes are {}, which the {kind}{label} does not match; the bytes were followed.", format.name())
    };
    wrong_labels(input, format).into_iter().map(warning).collect()
}
