//! Standard Webhooks, "Signature scheme", in its symmetric form.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use edge_ports::{Fault, Random};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

const PREFIX: &str = "whsec_";

pub fn new_secret(random: &dyn Random) -> String {
    let mut key = [0; 32];
    random.fill(&mut key);
    format!("{PREFIX}{}", STANDARD.encode(key))
}

/// The `webhook-signature` header, with one signature for each secret.
pub(crate) fn sign(
    secrets: &[SecretString],
    id: &str,
    seconds: i64,
    body: &str,
) -> Result<String, Fault> {
    let one = |secret: &SecretString| {
        let key = STANDARD.decode(secret.expose_secret().strip_prefix(PREFIX)?).ok()?;
        let mut mac = Hmac::<Sha256>::new_from_slice(&key).ok()?;
        mac.update(format!("{id}.{seconds}.{body}").as_bytes());
        Some(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
    };
    let signatures: Option<Vec<_>> = secrets.iter().map(one).collect();
    signatures.map(|all| all.join(" ")).ok_or_else(|| Fault::new("a webhook secret is malformed"))
}
