//! The digests and the kinds of key that signatures of documents use.

use super::Node;
use asn1_rs::{FromDer, Tag};
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::{BigUint, Pkcs1v15Sign, Pss, RsaPublicKey};
use sha2::Digest;
use x509_parser::prelude::X509Certificate;
use x509_parser::public_key::RSAPublicKey;

/// A longer key would only cost time.
const MAX_RSA_BITS: usize = 8192;

fn identifier(node: &Node) -> Option<String> {
    Some(node.child(0)?.value.as_oid().ok()?.to_id_string())
}

#[derive(Clone, Copy)]
pub enum Hash {
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

fn digest<D: Digest>(pieces: &[&[u8]]) -> Vec<u8> {
    pieces.iter().fold(D::new(), D::chain_update).finalize().to_vec()
}

impl Hash {
    /// Some programs name the whole method of signing where only its digest belongs.
    pub fn named_by(algorithm: &Node) -> Option<Self> {
        Some(match identifier(algorithm)?.as_str() {
            "1.3.14.3.2.26" | "1.2.840.113549.1.1.5" => Self::Sha1,
            "2.16.840.1.101.3.4.2.4" => Self::Sha224,
            "2.16.840.1.101.3.4.2.1" | "1.2.840.113549.1.1.11" => Self::Sha256,
            "2.16.840.1.101.3.4.2.2" | "1.2.840.113549.1.1.12" => Self::Sha384,
            "2.16.840.1.101.3.4.2.3" | "1.2.840.113549.1.1.13" => Self::Sha512,
            _ => return None,
        })
    }

    pub fn of(self, pieces: &[&[u8]]) -> Vec<u8> {
        match self {
            Self::Sha1 => digest::<sha1::Sha1>(pieces),
            Self::Sha224 => digest::<sha2::Sha224>(pieces),
            Self::Sha256 => digest::<sha2::Sha256>(pieces),
            Self::Sha384 => digest::<sha2::Sha384>(pieces),
            Self::Sha512 => digest::<sha2::Sha512>(pieces),
        }
    }

    /// RSA signs a digest behind its name (RFC 8017, 9.2). Some programs leave the empty parameters out of that.
    fn prefixes(self, digest_length: usize) -> [Vec<u8>; 2] {
        let sha2 = |last: u8| vec![0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, last];
        let name = match self {
            Self::Sha1 => vec![0x2b, 0x0e, 3, 2, 0x1a],
            Self::Sha224 => sha2(4),
            Self::Sha256 => sha2(1),
            Self::Sha384 => sha2(2),
            Self::Sha512 => sha2(3),
        };
        [&[5, 0][..], &[]].map(|parameters| {
            let algorithm = [&[6, name.len() as u8], &name[..], parameters].concat();
            let head = [0x30, (algorithm.len() + digest_length + 4) as u8, 0x30, algorithm.len() as u8];
            [&head, &algorithm[..], &[4, digest_length as u8]].concat()
        })
    }
}

/// The certificate tells the kind of key, so only RSA's padding is left to say.
pub struct Method {
    hash: Hash,
    /// It has one if the padding is PSS.
    salt_length: Option<usize>,
}

macro_rules! verify_on_curve {
    ($curve:ident, $point:expr, $digest:expr, $signature:expr) => {{
        use $curve::ecdsa::{Signature, VerifyingKey};
        let signature = Signature::from_der($signature).or_else(|_| Signature::from_slice($signature)).ok()?;
        Some(VerifyingKey::from_sec1_bytes($point).ok()?.verify_prehash($digest, &signature).is_ok())
    }};
}

impl Method {
    pub fn plain(hash: Hash) -> Self {
        Self { hash, salt_length: None }
    }

    pub fn named_by(algorithm: &Node, hash: Hash) -> Option<Self> {
        /// This is the default of RFC 4055.
        const SALT_LENGTH: u32 = 20;
        if identifier(algorithm)? != "1.2.840.113549.1.1.10" {
            return Some(Self::plain(Hash::named_by(algorithm).unwrap_or(hash)));
        }
        let parameters = algorithm.child(1)?;
        let salt_length = parameters.field(2).map_or(Some(SALT_LENGTH), |salt| salt.child(0)?.value.as_u32().ok())?;
        let [hash, of_mask] = [parameters.field(0)?.child(0)?, parameters.field(1)?.child(0)?.child(1)?];
        (identifier(&hash) == identifier(&of_mask))
            .then_some(Self { hash: Hash::named_by(&hash)?, salt_length: Some(salt_length as usize) })
    }

    fn verifies_rsa(&self, key: &RSAPublicKey, digest: &[u8], signature: &[u8]) -> Option<bool> {
        let [modulus, exponent] = [key.modulus, key.exponent].map(BigUint::from_bytes_be);
        let key = RsaPublicKey::new_with_max_size(modulus, exponent, MAX_RSA_BITS).ok()?;
        let Some(salt_length) = self.salt_length else {
            let padding = |prefix: Vec<u8>| Pkcs1v15Sign { hash_len: Some(digest.len()), prefix: prefix.into() };
            return Some(
                self.hash
                    .prefixes(digest.len())
                    .into_iter()
                    .any(|prefix| key.verify(padding(prefix), digest, signature).is_ok()),
            );
        };
        let padding = match self.hash {
            Hash::Sha256 => Pss::new_with_salt::<rsa::sha2::Sha256>(salt_length),
            Hash::Sha384 => Pss::new_with_salt::<rsa::sha2::Sha384>(salt_length),
            Hash::Sha512 => Pss::new_with_salt::<rsa::sha2::Sha512>(salt_length),
            Hash::Sha1 | Hash::Sha224 => return None,
        };
        Some(key.verify(padding, digest, signature).is_ok())
    }

    /// Gives None for a kind of key that we lack.
    pub fn verifies(&self, certificate: &X509Certificate, message: &[&[u8]], signature: &[u8]) -> Option<bool> {
        let (key, digest) = (certificate.public_key(), self.hash.of(message));
        let (bytes, curve) = (
            &key.subject_public_key.data[..],
            key.algorithm.parameters().filter(|curve| curve.tag() == Tag::Oid).and_then(|curve| curve.as_oid().ok()),
        );
        match curve.as_ref().unwrap_or(&key.algorithm.algorithm).to_id_string().as_str() {
            "1.2.840.10045.3.1.7" => verify_on_curve!(p256, bytes, &digest, signature),
            "1.3.132.0.34" => verify_on_curve!(p384, bytes, &digest, signature),
            "1.3.132.0.35" => verify_on_curve!(p521, bytes, &digest, signature),
            "1.3.101.112" => {
                let key = ed25519_dalek::VerifyingKey::try_from(bytes).ok()?;
                Some(key.verify_strict(&message.concat(), &signature.try_into().ok()?).is_ok())
            }
            "1.2.840.113549.1.1.1" | "1.2.840.113549.1.1.10" => {
                self.verifies_rsa(&RSAPublicKey::from_der(bytes).ok()?.1, &digest, signature)
            }
            _ => None,
        }
    }
}
