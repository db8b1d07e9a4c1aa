//! The host's side of `wit/`.

mod analysis {
    wasmtime::component::bindgen!({ path: "wit", world: "analysis", additional_derives: [serde::Serialize] });
}

mod provenance {
    wasmtime::component::bindgen!({ path: "wit", world: "provenance", additional_derives: [serde::Serialize] });
}

pub use analysis::Analysis;
pub use analysis::exports::forensics::image::{diffing, hashing, inspection, matching, metadata, tiling, viewing};
pub use analysis::forensics::image::types::{Failure, Input, PairFailure, Picture, Region, Size, Tile};
pub use provenance::Provenance;
pub use provenance::exports::forensics::image::{credentials, verifying};

/// The name of a WIT enum's case as results spell it: `same_picture`.
pub fn case_name(case: impl serde::Serialize) -> String {
    let name = serde_json::json!(case);
    let letters = name.as_str().unwrap_or_default().chars().enumerate();
    letters
        .flat_map(|(i, c)| (i > 0 && c.is_uppercase()).then_some('_').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}
