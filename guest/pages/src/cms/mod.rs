//! Verifies a signature in the Cryptographic Message Syntax (RFC 5652), or a time stamp (RFC 3161), against the
//! certificate that it brings. Nobody is asked whether that certificate is true.

mod keys;

use asn1_rs::{Any, Class, FromBer, FromDer, Tag};
use keys::{Hash, Method};
use x509_parser::prelude::{X509Certificate, X509Name};

/// This is the identifier 1.2.840.113549.1.9.4.
const MESSAGE_DIGEST: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x04";
/// This is the identifier 1.2.840.113549.1.9.16.1.4.
const TIME_STAMP_INFO: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x04";

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Intact,
    BytesChanged,
    /// The bytes are those that the signature names, but the certificate's key did not make it.
    NotTheSigners,
    UnknownMethod,
    Unreadable,
}

pub struct Verification {
    pub outcome: Outcome,
    pub signer: Option<String>,
    pub issuer: Option<String>,
    pub is_time_stamp: bool,
}

/// One value of ASN.1.
#[derive(Clone)]
struct Node<'a> {
    value: Any<'a>,
    /// These bytes have its header too.
    whole: &'a [u8],
}

impl<'a> Node<'a> {
    fn first_in(bytes: &'a [u8]) -> Option<Self> {
        let (rest, value) = Any::from_ber(bytes).ok()?;
        Some(Self { value, whole: &bytes[..bytes.len() - rest.len()] })
    }

    fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = self.value.data;
        std::iter::from_fn(move || Self::first_in(rest).inspect(|child| rest = &rest[child.whole.len()..]))
    }

    fn child(&self, place: usize) -> Option<Self> {
        self.children().nth(place)
    }

    /// Gives the optional field that has this number.
    fn field(&self, number: u32) -> Option<Self> {
        self.children().find(|child| child.value.class() == Class::ContextSpecific && child.value.tag() == Tag(number))
    }

    /// A string may be stored in pieces.
    fn octets(&self) -> Vec<u8> {
        if self.value.header.is_constructed() {
            self.children().flat_map(|piece| piece.value.data).copied().collect()
        } else {
            self.value.data.into()
        }
    }
}

fn name(name: &X509Name) -> Option<String> {
    let text = |attribute: &x509_parser::prelude::AttributeTypeAndValue| match attribute.attr_value() {
        value if value.tag() == Tag::BmpString => {
            image_forensics_pdf::objects::text(&[b"\xfe\xff", value.data].concat())
        }
        value => String::from_utf8_lossy(value.data).into(),
    };
    match (name.iter_common_name().next().map(text), name.iter_organization().next().map(text)) {
        (Some(common), Some(organisation)) if common != organisation => Some(format!("{common} ({organisation})")),
        (common, organisation) => common.or(organisation),
    }
}

impl Verification {
    fn of(outcome: Outcome, certificate: Option<&X509Certificate>, is_time_stamp: bool) -> Self {
        let (signer, issuer) = certificate
            .map(|certificate| (name(certificate.subject()), name(certificate.issuer())))
            .unwrap_or_default();
        Self { outcome, signer, issuer, is_time_stamp }
    }
}

struct SignedData<'a> {
    all: Node<'a>,
    signer: Node<'a>,
    is_time_stamp: bool,
    /// A time stamp, and a signature of the old kind, hold a digest of the file as their content.
    content: Option<Vec<u8>>,
}

impl<'a> SignedData<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let all = Node::first_in(bytes)?.child(1)?.child(0)?;
        let (encapsulated, signer) = (all.child(2)?, all.children().last()?.child(0)?);
        let content = encapsulated
            .child(1)
            .and_then(|content| Some(content.child(0)?.octets()))
            .filter(|content| !content.is_empty());
        Some(Self { is_time_stamp: encapsulated.child(0)?.value.data == TIME_STAMP_INFO, all, signer, content })
    }

    /// The signer names its certificate by the serial number, or by the identifier of the key.
    fn certificate(&self) -> Option<X509Certificate<'a>> {
        let wanted = self.signer.child(1)?;
        let mut all =
            self.all.field(0)?.children().filter_map(|node| Some(X509Certificate::from_der(node.whole).ok()?.1));
        if wanted.value.class() == Class::ContextSpecific {
            let key_id = x509_parser::oid_registry::OID_X509_EXT_SUBJECT_KEY_IDENTIFIER;
            return all.find(|certificate| {
                certificate
                    .extensions()
                    .iter()
                    .any(|extension| extension.oid == key_id && extension.value.ends_with(wanted.value.data))
            });
        }
        let (issuer, serial) = (wanted.child(0)?, wanted.child(1)?);
        all.filter(|certificate| certificate.raw_serial() == serial.value.data)
            .max_by_key(|certificate| certificate.issuer().as_raw() == issuer.whole)
    }

    /// Says whether the content, if there is any, is the digest of the file.
    fn content_fits(&self, signed: [&[u8]; 2]) -> Option<bool> {
        let Some(content) = &self.content else { return Some(true) };
        if !self.is_time_stamp {
            return Some(Hash::Sha1.of(&signed) == *content);
        }
        let imprint = Node::first_in(content)?.child(2)?;
        Some(Hash::named_by(&imprint.child(0)?)?.of(&signed) == imprint.child(1)?.value.data)
    }

    /// Gives None where a method is unknown.
    fn outcome(&self, certificate: Option<&X509Certificate>, signed: [&[u8]; 2]) -> Option<Outcome> {
        let hash = Hash::named_by(&self.signer.child(2)?)?;
        let mut message = self.content.as_ref().map_or(signed, |content| [content, &[]]);
        let attributes = self.signer.child(3).filter(|third| third.value.class() == Class::ContextSpecific);
        let mut fits = self.content_fits(signed)?;
        if let Some(attributes) = &attributes {
            let digest = attributes
                .children()
                .find(|attribute| attribute.child(0).is_some_and(|kind| kind.value.data == MESSAGE_DIGEST))?;
            fits &= digest.child(1)?.child(0)?.value.data == hash.of(&message);
            // The attributes are signed as a plain set, and not under the tag that they are stored with.
            message = [b"\x31", &attributes.whole[1..]];
        }
        if !fits {
            return Some(Outcome::BytesChanged);
        }
        let mut rest = self.signer.children().skip(3 + usize::from(attributes.is_some()));
        let (method, signature) = (Method::named_by(&rest.next()?, hash)?, rest.next()?.octets());
        Some(match method.verifies(certificate?, &message, &signature)? {
            true => Outcome::Intact,
            false if attributes.is_some() => Outcome::NotTheSigners,
            false => Outcome::BytesChanged,
        })
    }
}

/// `signed` are the bytes before the signature and those after it.
pub fn verify(signature: &[u8], signed: [&[u8]; 2]) -> Verification {
    let Some(data) = SignedData::parse(signature) else { return Verification::of(Outcome::Unreadable, None, false) };
    let certificate = data.certificate();
    let outcome = data.outcome(certificate.as_ref(), signed).unwrap_or(Outcome::UnknownMethod);
    Verification::of(outcome, certificate.as_ref(), data.is_time_stamp)
}

/// Verifies the oldest kind, which is RSA over any digest of the file, with the certificate beside it.
pub fn verify_bare(signature: &[u8], certificate: &[u8], signed: [&[u8]; 2]) -> Verification {
    let Some((signature, (_, certificate))) =
        Node::first_in(signature).zip(X509Certificate::from_der(certificate).ok())
    else {
        return Verification::of(Outcome::Unreadable, None, false);
    };
    let verifies = |hash| Method::plain(hash).verifies(&certificate, &signed, signature.value.data) == Some(true);
    let is_intact = [Hash::Sha1, Hash::Sha256, Hash::Sha384, Hash::Sha512].into_iter().any(verifies);
    Verification::of(if is_intact { Outcome::Intact } else { Outcome::BytesChanged }, Some(&certificate), false)
}
