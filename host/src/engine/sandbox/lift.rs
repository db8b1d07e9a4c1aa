//! Turns what a guest returns into our own types, and holds it against the WIT contract on the way.
//!
//! A file may have taken the guest over. There is no other way from its values to ours, so none is left unchecked.

use crate::engine::error::{Code, Error, Result};

/// The longest text and the longest list that the contract has, but for the list of tags.
const MAX_TEXT: usize = 4096;
const MAX_LIST: usize = 100;

pub fn broken(how: &str) -> Error {
    Error::new(Code::ParseError, format!("The file cannot be read: the sandbox's result {how}."))
}

/// For a rule that spans several fields.
pub fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(broken("breaks its contract")) }
}

pub trait Lift<T> {
    fn lift(self) -> Result<T>;
}

impl Lift<String> for String {
    fn lift(self) -> Result<String> {
        let steers = |c: char| c.is_control() && !"\t\n\r".contains(c);
        ensure(self.len() <= MAX_TEXT && !self.contains(steers)).map(|()| self)
    }
}

impl Lift<f64> for f64 {
    fn lift(self) -> Result<f64> {
        ensure(self.is_finite()).map(|()| self)
    }
}

impl<G: Lift<T>, T> Lift<Option<T>> for Option<G> {
    fn lift(self) -> Result<Option<T>> {
        self.map(G::lift).transpose()
    }
}

impl<G: Lift<T>, T> Lift<Vec<T>> for Vec<G> {
    fn lift(self) -> Result<Vec<T>> {
        lift_list(self, MAX_LIST)
    }
}

pub fn lift_list<G: Lift<T>, T>(items: Vec<G>, most: usize) -> Result<Vec<T>> {
    ensure(items.len() <= most)?;
    items.into_iter().map(G::lift).collect()
}

macro_rules! lift_any_value {
    ($($kind:ty),*) => {
        $(impl Lift<$kind> for $kind {
            fn lift(self) -> Result<$kind> {
                Ok(self)
            }
        })*
    };
}

lift_any_value!(bool, u8, u32, u64, i32);

/// For a WIT record and a struct with the same fields, and after a `;` one more.
macro_rules! lift_record {
    ($guest:ty => $own:ident { $($field:ident),* $(,)? $(; $more:ident: $value:expr)? }) => {
        impl $crate::engine::sandbox::lift::Lift<$own> for $guest {
            fn lift(self) -> $crate::Result<$own> {
                Ok($own { $($field: $crate::engine::sandbox::lift::Lift::lift(self.$field)?,)* $($more: $value)? })
            }
        }
    };
}

/// For a WIT enum and one of ours with the same cases.
macro_rules! lift_enum {
    ($guest:ty => $own:ident { $($case:ident),* $(,)? }) => {
        impl $crate::engine::sandbox::lift::Lift<$own> for $guest {
            fn lift(self) -> $crate::Result<$own> {
                Ok(match self { $(Self::$case => $own::$case),* })
            }
        }
    };
}

pub(crate) use {lift_enum, lift_record};

#[cfg(test)]
mod tests {
    use super::super::api::{self, metadata};
    use super::*;
    use crate::{Gps, Picture, Region, Size, Tag};

    #[test]
    fn text_is_bounded_and_cannot_steer_a_terminal() {
        let lifts = |value: &str| {
            let tag = metadata::Tag { group: "IFD0".into(), name: "Make".into(), value: value.into() };
            Lift::<Tag>::lift(tag).map_err(|error| error.code).map(drop)
        };
        assert_eq!([lifts("two\nlines"), lifts(&"x".repeat(4096))], [Ok(()); 2]);
        assert_eq!([lifts("\x1b[2J"), lifts("\u{9b}"), lifts(&"x".repeat(4097))], [Err(Code::ParseError); 3]);
    }

    #[test]
    fn numbers_are_finite_and_lists_short() {
        let gps = |latitude| metadata::Gps { latitude: Some(latitude), longitude: None, altitude_meters: None };
        assert_eq!(
            [1.5, f64::NAN, f64::INFINITY].map(|value| Lift::<Gps>::lift(gps(value)).is_ok()),
            [true, false, false]
        );
        assert_eq!([100, 101].map(|length| Lift::<Vec<u32>>::lift(vec![0u32; length]).is_ok()), [true, false]);
    }

    #[test]
    fn a_region_lies_within_its_image() {
        let holds = |(x, width)| Size { width: 10, height: 10 }.holds(&Region { x, y: 0, width, height: 10 });
        assert_eq!([(0, 10), (9, 1), (1, 10), (0, 0), (u32::MAX, 2)].map(holds), [true, true, false, false, false]);
    }

    #[test]
    fn a_picture_is_what_it_says() {
        let png = include_bytes!("../../../../fixtures/page-before.png");
        let lifts = |mime_type: &str, bytes: &[u8]| {
            let picture = api::Picture {
                mime_type: mime_type.into(),
                size: api::Size { width: 1, height: 1 },
                bytes: bytes.into(),
            };
            Lift::<Picture>::lift(picture).is_ok()
        };
        assert!(lifts("image/png", png) && lifts("image/jpeg", b"\xff\xd8"));
        assert!(!lifts("image/png", &png[..100]) && !lifts("image/jpeg", png) && !lifts("text/html", png));
    }
}
