//! The host's side of `wit/`.

mod analysis {
    wasmtime::component::bindgen!({ path: "wit", world: "analysis" });
}

mod provenance {
    wasmtime::component::bindgen!({ path: "wit", world: "provenance" });
}

pub use analysis::Analysis;
pub use analysis::exports::forensics::image::{
    diffing, examining, inspection, matching, metadata, relating, tiling, viewing,
};
pub use analysis::forensics::image::types::{Failure, PairFailure, Picture, Region, Size};
pub use provenance::Provenance;
pub use provenance::exports::forensics::image::{credentials, verifying};
