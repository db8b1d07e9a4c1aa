//! Whether there is any trace of Content Credentials. Verifying them is the work of `provenance.wasm`.

use super::Finding;
use crate::file::Image;

pub fn check(image: &Image) -> Finding {
    if image.may_have_credentials() {
        return Finding::not_applicable("The file may have Content Credentials. They were not verified.");
    }
    Finding::not_found("It has none, like most files.").text("state", Some("absent"))
}
