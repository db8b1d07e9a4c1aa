// The table of components. `components.rs` says what a row means. `host/build.rs` reads this file too, and builds the
// package `image-forensics-NAME` for each row. Checks run in the order of the rows.
components! {
    ANALYSIS = "analysis" {
        title: "pictures",
        purpose: Purpose::Reads,
        grants: &[],
        memory_divisor: 1,
        imports: "",
    }
    EXTENDED = "extended" {
        title: "rarer formats",
        purpose: Purpose::Reads,
        grants: &[],
        memory_divisor: 1,
        imports: "clocks/monotonic-clock clocks/wall-clock",
    }
    DOCUMENTS = "documents" {
        title: "documents",
        purpose: Purpose::Reads,
        grants: &[Grant::FileRanges],
        // Its libraries do not all bound what they unpack.
        memory_divisor: 3,
        imports: "clocks/monotonic-clock clocks/wall-clock image/reading",
    }
    PAGES = "pages" {
        title: "pages",
        purpose: Purpose::Checks(Asked::OfPdfs),
        grants: &[Grant::FileBytes],
        // Its library does not bound what it unpacks.
        memory_divisor: 3,
        imports: "",
    }
    PROVENANCE = "provenance" {
        title: "credentials",
        purpose: Purpose::Checks(Asked::WhereCredentialsMayBe),
        grants: &[Grant::FileBytes, Grant::TrustLists, Grant::Clock],
        memory_divisor: 1,
        imports: "clocks/monotonic-clock clocks/wall-clock filesystem/preopens filesystem/types random/random",
    }
    PLACES = "places" {
        title: "places",
        purpose: Purpose::Checks(Asked::WithPosition),
        grants: &[],
        memory_divisor: 1,
        imports: "",
    }
}
