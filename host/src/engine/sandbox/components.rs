//! What the host knows of a component. The export, `doctor`, cache keys and an inspection all follow from `table.rs`.

/// An embedded component, which is compiled when it is first needed.
pub struct Component {
    pub name: &'static str,
    /// It changes whenever the bytes do.
    pub digest: &'static str,
    pub wasm: &'static [u8],
    /// `doctor` lists it under this name.
    pub title: &'static str,
    pub purpose: Purpose,
    pub grants: &'static [Grant],
    /// One instance may take the memory budget divided by this.
    pub memory_divisor: u64,
    /// Its libraries link these interfaces besides those of the standard library. A test holds it to them.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test of the imports reads it"))]
    pub imports: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It decodes or unpacks files, so what a file is found to hold depends on it.
    Reads,
    /// It exports `checking`, and an inspection runs its checks.
    Checks(Asked),
}

/// This says when an inspection turns to a component. One that is not asked is not even loaded.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a row may use any case")]
pub enum Asked {
    /// It is asked about every picture.
    Always,
    /// It is asked about a picture when the pixel checks are run.
    AtFullDepth,
    OfPdfs,
    WhereCredentialsMayBe,
    /// It is asked last, about a picture or a video whose position is known from any source.
    WithPosition,
}

/// Something that a component is given. Without any it has only the arguments of its calls.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "a row may use any case")]
pub enum Grant {
    /// It can read the real time. For any other component it is always 1970.
    Clock,
    /// It can read ranges of the one file that it is lent.
    FileRanges,
    /// Its checks get the whole file, with any sidecar and link to credentials. A file that is too long to copy is lent.
    FileBytes,
    /// Its checks get the C2PA trust lists.
    TrustLists,
    /// Its checks get the decoded picture, reduced to this longest side.
    Pixels { max_side: u32 },
}

macro_rules! components {
    ($($constant:ident = $name:literal { $($field:ident: $value:expr,)* })*) => {
        $(pub static $constant: Component = Component {
            name: $name,
            digest: env!(concat!($name, "_digest")),
            wasm: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
            $($field: $value,)*
        };)*

        pub static COMPONENTS: &[&Component] = &[$(&$constant),*];
    };
}

include!("table.rs");

fn joined_digests(is_counted: fn(&Component) -> bool) -> String {
    let counted = COMPONENTS.iter().filter(|component| is_counted(component));
    counted.map(|component| component.digest).collect::<Vec<_>>().join(" ")
}

/// Gives a key that changes whenever a file might be read otherwise.
pub fn readers_digest() -> String {
    joined_digests(|component| component.purpose == Purpose::Reads)
}

/// Gives a key that changes whenever any finding might.
pub fn all_digests() -> String {
    joined_digests(|_| true)
}
