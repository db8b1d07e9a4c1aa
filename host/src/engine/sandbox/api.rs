//! The host's side of `wit/`.

mod analysis {
    wasmtime::component::bindgen!({ path: "wit", world: "analysis" });
}

mod documents {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "documents",
        with: {
            "forensics:image/types": super::analysis::forensics::image::types,
            "forensics:image/reading.source": super::Lent,
        },
    });
}

mod provenance {
    wasmtime::component::bindgen!({ path: "wit", world: "provenance" });
}

pub use analysis::Analysis;
pub use analysis::exports::forensics::image::{
    diffing, examining, hashing, inspection, matching, metadata, relating, tiling, viewing,
};
pub use analysis::forensics::image::types::{Failure, PairFailure, Picture, Region, Size, Tile};
pub use documents::Documents;
pub use documents::exports::forensics::image::unpacking;
pub use documents::forensics::image::metadata as documents_metadata;
pub use provenance::Provenance;
pub use provenance::exports::forensics::image::{credentials, verifying};

/// The handle to the one file that an instance of `documents` is lent.
pub struct Lent;
