//! All that a guest can call.
//!
//! Rust's standard library imports parts of WASI whether or not they are used. The few functions
//! that are used get inert answers here, and every other one traps. No code for paths, sockets,
//! sleeping or the terminal exists on this side. A component gets more only by a grant in its row.

use super::api::Lent;
use super::lending;
use super::limits::Limits;
use crate::engine::base::Input;
use crate::engine::sandbox::Grant;
use std::time::SystemTime;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ComponentType, Linker, Lower, Resource, ResourceType};
use wasmtime::{Engine, Result, StoreContextMut};

/// `wit/reading.wit` promises this bound.
pub(super) const MAX_READ: u32 = 1 << 20;

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

/// The guest called for something that it may not have, as it does to print a panic.
#[derive(Debug)]
pub struct Refused;

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the guest has no authority")
    }
}

impl std::error::Error for Refused {}

pub(super) fn lent<'a>(store: &'a StoreContextMut<Limits>) -> Result<&'a Input> {
    Ok(store.data().lent.as_ref().ok_or(Refused)?)
}

fn read(store: StoreContextMut<Limits>, (_, offset, length): (Resource<Lent>, u64, u32)) -> Result<(Vec<u8>,)> {
    if length > MAX_READ {
        return Err(Refused.into());
    }
    Ok((lent(&store)?.read(offset, length.into(), &mut Vec::new())?.into(),))
}

/// Answers each import of the component, as far as its `grants` allow.
pub fn linker(engine: &Engine, component: &Component, grants: &[Grant]) -> Result<Linker<Limits>> {
    let (knows_the_time, may_read) = (grants.contains(&Grant::Clock), grants.contains(&Grant::FileRanges));
    let mut linker = Linker::new(engine);
    for (import, item) in component.component_type().imports(engine) {
        let ComponentItem::ComponentInstance(interface) = item.ty else { continue };
        let mut instance = linker.instance(import)?;
        for (name, item) in interface.exports(engine) {
            let may_be_lent = import.starts_with("wasi:filesystem/") && grants.contains(&Grant::FileBytes);
            if may_be_lent && lending::define(&mut instance, name)? {
                continue;
            }
            match (import.split('@').next().unwrap_or_default(), name, item.ty) {
                ("forensics:image/reading", "source", _) => {
                    instance.resource(name, ResourceType::host::<Lent>(), |_, _| Ok(()))?
                }
                ("forensics:image/reading", "[method]source.length", _) if may_read => {
                    instance.func_wrap(name, |store, (_,): (Resource<Lent>,)| Ok((lent(&store)?.length(),)))?
                }
                ("forensics:image/reading", "[method]source.read", _) if may_read => instance.func_wrap(name, read)?,
                (.., ComponentItem::Resource(_)) => {
                    instance.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))?
                }
                ("wasi:cli/environment", "get-environment", _) => {
                    instance.func_wrap(name, |_, ()| Ok((Vec::<(String, String)>::new(),)))?
                }
                // Hash tables ask for a seed. A fixed one keeps results reproducible, and the deadline bounds collisions.
                ("wasi:random/insecure-seed", "insecure-seed", _) => {
                    instance.func_wrap(name, |_, ()| Ok(((1u64, 2u64),)))?
                }
                ("wasi:random/random", "get-random-u64", _) => {
                    instance.func_wrap(name, |_, ()| Ok((fastrand::u64(..),)))?
                }
                ("wasi:random/random", "get-random-bytes", _) => instance.func_wrap(name, |_, (length,): (u64,)| {
                    Ok(((0..length.min(4096)).map(|_| fastrand::u8(..)).collect::<Vec<_>>(),))
                })?,
                ("wasi:clocks/monotonic-clock", "now", _) => instance.func_wrap(name, |_, ()| Ok((0u64,)))?,
                ("wasi:clocks/wall-clock", "now", _) => instance.func_wrap(name, move |_, ()| {
                    let now = SystemTime::UNIX_EPOCH.elapsed().ok().filter(|_| knows_the_time);
                    Ok((Datetime { seconds: now.unwrap_or_default().as_secs(), nanoseconds: 0 },))
                })?,
                (.., ComponentItem::ComponentFunc(_)) => instance.func_new(name, |_, _, _, _| Err(Refused.into()))?,
                _ => {}
            }
        }
    }
    Ok(linker)
}
