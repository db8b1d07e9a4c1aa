//! Turns what a guest returns into our own types, and holds it against the WIT contract on the way.
//!
//! A file may have taken the guest over. There is no other way from its values to ours, so none is left unchecked.

use super::api;
use crate::engine::base::{Code, Error, PartId, Region, Result, Size, is_unsafe_in_text};

/// The longest text and the longest list that the contract has, but for the list of tags.
const MAX_TEXT: usize = 4096;
const MAX_LIST: usize = 100;

pub fn broken(how: &str) -> Error {
    Error::new(Code::ParseError, format!("The file cannot be read: the sandbox's result {how}."))
}

/// Checks a rule that spans several fields.
pub fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(broken("breaks its contract")) }
}

pub trait Lift<T> {
    fn lift(self) -> Result<T>;
}

impl Lift<String> for String {
    fn lift(self) -> Result<String> {
        ensure(self.len() <= MAX_TEXT && !self.contains(is_unsafe_in_text)).map(|()| self)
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
    ($guest:ty => $ours:ident { $($field:ident),* $(,)? $(; $more:ident: $value:expr)? }) => {
        impl $crate::engine::sandbox::Lift<$ours> for $guest {
            fn lift(self) -> $crate::engine::base::Result<$ours> {
                Ok($ours { $($field: $crate::engine::sandbox::Lift::lift(self.$field)?,)* $($more: $value)? })
            }
        }
    };
}

/// For a WIT enum and one of ours with the same cases.
macro_rules! lift_enum {
    ($guest:ty => $ours:ident { $($case:ident),* $(,)? }) => {
        impl $crate::engine::sandbox::Lift<$ours> for $guest {
            fn lift(self) -> $crate::engine::base::Result<$ours> {
                Ok(match self { $(Self::$case => $ours::$case),* })
            }
        }
    };
}

pub(crate) use {lift_enum, lift_record};

lift_record!(api::Size => Size { width, height });
lift_record!(api::Region => Region { x, y, width, height });

impl Lift<PartId> for String {
    fn lift(self) -> Result<PartId> {
        let id = PartId::new(&self);
        ensure(id.is_plain() && id.as_str() == self).map(|()| id)
    }
}

impl From<Region> for api::Region {
    fn from(Region { x, y, width, height }: Region) -> Self {
        Self { x, y, width, height }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_bounded_and_can_neither_steer_a_terminal_nor_hide_words() {
        let lifts = |text: &str| Lift::<String>::lift(text.to_owned()).map_err(|error| error.code).map(drop);
        for text in ["two\nlines", "\u{645}\u{200c}\u{62e}", &"x".repeat(4096)] {
            assert_eq!(lifts(text), Ok(()));
        }
        for text in
            ["\x1b[2J", "\u{9b}", "\u{202e}", "\u{200b}", "\u{2028}", "\u{e0041}", "\u{e0100}", &"x".repeat(4097)]
        {
            assert_eq!(lifts(text), Err(Code::ParseError), "{text:?}");
        }
    }

    #[test]
    fn numbers_are_finite_and_lists_short() {
        assert_eq!([1.5, f64::NAN, f64::INFINITY].map(|value| Lift::<f64>::lift(value).is_ok()), [true, false, false]);
        assert_eq!([100, 101].map(|length| Lift::<Vec<u32>>::lift(vec![0u32; length]).is_ok()), [true, false]);
    }

    #[test]
    fn a_region_lies_within_its_image() {
        let holds = |(x, width)| Size { width: 10, height: 10 }.holds(&Region { x, y: 0, width, height: 10 });
        assert_eq!([(0, 10), (9, 1), (1, 10), (0, 0), (u32::MAX, 2)].map(holds), [true, true, false, false, false]);
    }
}
