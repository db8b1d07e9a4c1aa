//! A loopback proxy that ends TLS itself under a test CA, so that no real host is contacted.

use crate::loopback::{Request, Requests, listen};
use crate::support::Scratch;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use std::io::{BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "Test CA");
        Self(CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// The server's end of a connection, with a certificate for `host`.
    pub fn accept(&self, host: &str, stream: TcpStream) -> rustls::StreamOwned<rustls::ServerConnection, TcpStream> {
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new([host.into()]).unwrap().signed_by(&key, &self.0).unwrap();
        #[allow(deprecated, reason = "the provider that the product uses")]
        let provider = rustls::crypto::ring::default_provider();
        let config = rustls::ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![leaf.der().clone()], key.serialize_der().try_into().unwrap());
        rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::new(config.unwrap())).unwrap(), stream)
    }
}

/// Sends the binary's HTTPS requests to `handle`.
pub fn intercept(
    scratch: Scratch,
    handle: impl Fn(&Request, &mut dyn Write) + Send + Sync + 'static,
) -> (Scratch, Requests) {
    let authority = Authority::new();
    let (roots, requests) = (scratch.file("../roots.pem", authority.pem()), Requests::default());
    let seen = requests.clone();
    let proxy = listen(move |mut stream| {
        let connect = Request::read_head(&mut BufReader::new(&stream));
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let mut stream = authority.accept(&connect.target().replace(":443", ""), stream);
        let request = Request::read(&mut stream);
        if !request.head.is_empty() {
            seen.lock().unwrap().push(request.clone());
            handle(&request, &mut stream);
        }
    });
    (scratch.with("HTTPS_PROXY", &proxy).with("SSL_CERT_FILE", &roots), requests)
}
