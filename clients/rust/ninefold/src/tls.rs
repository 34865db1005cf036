//! Trusts the certificates of one PEM file.
//!
//! The usual `openssl req -x509` marks a self-signed certificate as an authority, and rustls
//! refuses an authority's certificate from a server. Other gRPC libraries accept it when it is
//! the very certificate that they were told to trust, and so does this verifier.

use std::{error::Error as StdError, fs::File, io::Read, path::Path, sync::Arc};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

const LARGEST_FILE: u64 = 4 << 20;

#[derive(Debug)]
pub struct TrustedFile {
    certificates: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl TrustedFile {
    pub fn read(path: &Path) -> Result<Self, Box<dyn StdError>> {
        let mut pem = Vec::new();
        File::open(path)?.take(LARGEST_FILE).read_to_end(&mut pem)?;
        // PEM is ASCII, so this undoes a byte order mark and UTF-16.
        pem.retain(|byte| (1..128).contains(byte));
        let certificates = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>()?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        if roots.is_empty() {
            return Err("it holds no PEM certificate".into());
        }
        #[allow(deprecated, reason = "the post-quantum provider is far slower to build")]
        let provider = rustls::crypto::ring::default_provider();
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.into());
        Ok(Self { certificates, usual: usual.build()? })
    }
}

impl ServerCertVerifier for TrustedFile {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(certificate, chain, name, ocsp, now) {
            // The dates were checked before this refusal; the name was not.
            Err(Error::InvalidCertificate(CertificateError::Other(refusal)))
                if refusal.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && self.certificates.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
