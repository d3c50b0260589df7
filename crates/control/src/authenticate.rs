//! From a bearer token to a caller, in one query.

use edge_model::Caller;
use edge_vault::hash_token;
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;

use crate::error::Result;
use crate::{ApiError, Control, ErrorCode};

impl Control {
    /// An admin key gives a person. That holds on the HTTP API only.
    pub async fn authenticate(&self, token: Option<&str>, origin: &str) -> Result<Caller> {
        let refuse = |message: &str| ApiError::new(ErrorCode::Unauthorized, message);
        let token = token.filter(|token| !token.is_empty());
        let token = token.ok_or_else(|| refuse("Send a key as `Authorization: Bearer <key>`."))?;

        // Hashes have one length, so the comparison does not tell the key's.
        let hash = hash_token(token);
        let admin_key = self.admin_key.as_ref().map(|key| key.expose_secret().trim());
        let admin_hash = admin_key.filter(|key| !key.is_empty()).map(hash_token);
        let caller = match admin_hash {
            Some(admin) if admin.as_bytes().ct_eq(hash.as_bytes()).into() => {
                self.store.first_owner(&*self.random, self.clock.now()).await?
            }
            Some(_) => (self.store.authenticate(&hash).await?)
                .ok_or_else(|| refuse("The key is unknown or has been revoked."))?,
            None => self.store.authenticate(&hash).await?.ok_or_else(|| {
                refuse("The key is unknown or has been revoked, and EXECUTOR_ADMIN_KEY is not set.")
            })?,
        };
        Ok(Caller { origin: origin.to_owned(), ..caller })
    }
}
