//! The host's side of `wit/`.

mod bindings {
    // No component has this world. Binding all interfaces at once gives each record one Rust type.
    wasmtime::component::bindgen!({
        path: "wit",
        inline: "
            package forensics:host;
            world all {
                import forensics:image/reading@0.1.0;
                export forensics:image/metadata@0.1.0;
                export forensics:image/hashing@0.1.0;
                export forensics:image/matching@0.1.0;
                export forensics:image/diffing@0.1.0;
                export forensics:image/inspection@0.1.0;
                export forensics:image/viewing@0.1.0;
                export forensics:image/tiling@0.1.0;
                export forensics:image/relating@0.1.0;
                export forensics:image/examining@0.1.0;
                export forensics:image/reporting@0.1.0;
                export forensics:image/unpacking@0.1.0;
                export forensics:image/drawing@0.1.0;
                export forensics:image/credentials@0.1.0;
                export forensics:image/checking@0.1.0;
                export forensics:image/verifying@0.1.0;
            }",
        world: "forensics:host/all",
        with: { "forensics:image/reading.source": super::Lent },
    });
}

pub use bindings::exports::forensics::image::{
    checking, credentials, diffing, drawing, examining, hashing, inspection, matching, metadata, relating, reporting,
    tiling, unpacking, verifying, viewing,
};
pub use bindings::forensics::image::types::{Bill, Failure, PairFailure, Picture, Raster, Region, Size, Tile};

/// The handle to the one file that an instance may read ranges of.
pub struct Lent;

/// Finds the functions of one interface in an instance. It fails if the component does not export that.
macro_rules! exports {
    ($interface:ident, $store:expr, $instance:expr) => {
        $crate::engine::sandbox::api::$interface::GuestIndices::new(&$instance.instance_pre(&*$store))
            .and_then(|indices| indices.load(&mut *$store, $instance))
    };
}

pub(crate) use exports;
