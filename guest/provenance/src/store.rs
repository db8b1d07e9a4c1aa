//! The raw boxes of a manifest store (JUMBF, ISO 19566-5), for what the `c2pa` crate does not hand out.
//!
//! A label that occurs twice finds nothing, so that we never judge another box than the crate did.

#[derive(Clone, Copy)]
pub struct Store<'a>(pub &'a [u8]);

/// The content of a superbox: a description with its label, then further boxes.
#[derive(Clone, Copy)]
pub struct Superbox<'a>(&'a [u8]);

/// The content of each box of this kind.
fn boxes<'a>(mut bytes: &'a [u8], wanted: &'static [u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let all = std::iter::from_fn(move || {
        let length = u32::from_be_bytes(*bytes.first_chunk()?) as usize;
        let (whole, rest) = bytes.split_at_checked(length)?;
        bytes = rest;
        whole.get(4..)?.split_first_chunk::<4>()
    });
    all.filter(move |(kind, _)| *kind == wanted).map(|(_, content)| content)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

impl<'a> Store<'a> {
    /// Gives None for a compressed manifest too.
    pub fn manifest(self, label: &str) -> Option<Superbox<'a>> {
        Superbox(boxes(self.0, b"jumb").next()?).child(label)
    }
}

impl<'a> Superbox<'a> {
    fn label(self) -> Option<&'a [u8]> {
        /// A UUID and a byte of flags come first.
        const LABEL_START: usize = 17;
        boxes(self.0, b"jumd").next()?.get(LABEL_START..)?.split(|&byte| byte == 0).next()
    }

    pub fn child(self, label: &str) -> Option<Self> {
        only(boxes(self.0, b"jumb").map(Superbox).filter(|child| child.label() == Some(label.as_bytes())))
    }

    pub fn cbor(self) -> Option<&'a [u8]> {
        only(boxes(self.0, b"cbor"))
    }
}

/// The value under a text key of a CBOR map.
pub fn field<'a>(map: &'a coset::cbor::Value, name: &str) -> Option<&'a coset::cbor::Value> {
    map.as_map()?.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
}
