//! Whether the file is what its name or its server says.

use super::Finding;
use crate::file::Image;
use crate::file::wrong_labels;

pub fn check(image: &Image) -> Finding {
    let (name, wrong) = (image.format.name(), wrong_labels(&image.input, image.format));
    if image.input.extension.is_none() && image.input.content_type.is_none() {
        return Finding::not_applicable("The file came with no extension or Content-Type.");
    } else if wrong.is_empty() {
        return Finding::not_found(format!("The file is labelled as what it is: {name}."));
    }
    let innocent = ["Websites convert pictures and keep the name; people rename files to make a program accept them."];
    let finding =
        Finding::weak(format!("The bytes are {name}, but the file is labelled as something else."), &innocent);
    wrong.into_iter().fold(finding.text("format", Some(name)), |finding, (kind, label)| finding.text(kind, Some(label)))
}
