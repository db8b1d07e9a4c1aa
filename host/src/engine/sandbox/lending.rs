//! The three functions of WASI's file system through which a component reads the one file that it is lent.
//!
//! `provenance.wasm` reads a long video this way, and not through `wit/reading.wit`, so that it still runs in a host
//! with an empty WASI context. No path is looked at: whatever is opened is that file.

use super::imports::{MAX_READ, Refused, lent};
use super::limits::Limits;
use wasmtime::Result;
use wasmtime::component::{LinkerInstance, Resource};

mod wasi {
    // Only the types are needed, in the shapes of `wasi:filesystem/types@0.2`.
    wasmtime::component::bindgen!({
        inline: "
            package forensics:lending;
            interface types {
                flags path-flags { symlink-follow }
                flags open-flags { create, directory, exclusive, truncate }
                flags descriptor-flags {
                    read, write, file-integrity-sync, data-integrity-sync, requested-write-sync, mutate-directory
                }
                enum error-code {
                    access, would-block, already, bad-descriptor, busy, deadlock, quota, exist, file-too-large,
                    illegal-byte-sequence, in-progress, interrupted, invalid, io, is-directory, loop, too-many-links,
                    message-size, name-too-long, no-device, no-entry, no-lock, insufficient-memory, insufficient-space,
                    not-directory, not-empty, not-recoverable, unsupported, no-tty, no-such-device, overflow,
                    not-permitted, pipe, read-only, invalid-seek, text-file-busy, cross-device
                }
                open-at: func(path: path-flags, open: open-flags, mode: descriptor-flags) -> error-code;
            }
            world shapes { export types; }",
    });
}

use wasi::exports::forensics::lending::types::{DescriptorFlags, ErrorCode, OpenFlags, PathFlags};

type Descriptor = Resource<()>;

/// Defines the function of this name, and returns whether it is one of the three.
pub fn define(instance: &mut LinkerInstance<Limits>, name: &str) -> Result<bool> {
    match name {
        "get-directories" => instance.func_wrap(name, |store, ()| {
            lent(&store)?;
            Ok((vec![(Descriptor::new_own(0), String::from("/"))],))
        })?,
        "[method]descriptor.open-at" => {
            instance.func_wrap(name, |_, _: (Descriptor, PathFlags, String, OpenFlags, DescriptorFlags)| {
                Ok((Ok::<_, ErrorCode>(Descriptor::new_own(1)),))
            })?
        }
        "[method]descriptor.read" => {
            instance.func_wrap(name, |store, (_, length, offset): (Descriptor, u64, u64)| {
                if length > MAX_READ.into() {
                    return Err(Refused.into());
                }
                let bytes = lent(&store)?.read(offset, length, &mut Vec::new())?.to_vec();
                let is_at_end = (bytes.len() as u64) < length;
                Ok((Ok::<_, ErrorCode>((bytes, is_at_end)),))
            })?
        }
        _ => return Ok(false),
    }
    Ok(true)
}
