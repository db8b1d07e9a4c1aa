//! The exports of the `analysis` world, for any set of extra codecs.

mod examining;
mod simple;

use crate::api::inspection::Finding;
use crate::api::reporting;
use crate::codecs::Codec;
use crate::containers::Format;
use std::marker::PhantomData;

/// The codecs that a component adds to the built-in ones.
pub trait Extras: 'static {
    fn codec(format: Format) -> Option<&'static dyn Codec>;
}

pub struct NoExtras;

impl Extras for NoExtras {
    fn codec(_: Format) -> Option<&'static dyn Codec> {
        None
    }
}

pub struct Component<E>(PhantomData<E>);

impl<E: Extras> reporting::Guest for Component<E> {
    fn sum_up(findings: Vec<Finding>, circumstances: reporting::Circumstances) -> reporting::Report {
        crate::report::sum_up(findings, &circumstances)
    }
}
