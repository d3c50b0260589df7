//! What a service has granted to one account, and how it is renewed.

use edge_model::{Millis, sha256_hex};
use edge_pointers::Pointer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::token::{Endpoint, Form, Issued};
use crate::{Client, Context, OAuthError, ProofKey, Secret, Server};

const MINUTE: Millis = 60_000;
pub(crate) const DAY: Millis = 24 * 60 * MINUTE;
/// An idle account's short access tokens are not worth a refresh each.
const SHORTEST_IDLE: Millis = 5 * MINUTE;
/// Whatever a server says of its refresh tokens.
const SHORTEST_WAIT: Millis = 5_000;

const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";

/// `authorization_code` sends a person to the service. `jwt_bearer` presents a JWT (RFC 7523), and
/// `identity_assertion` first trades an ID token for one at the organization's identity provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GrantType {
    AuthorizationCode,
    ClientCredentials,
    JwtBearer,
    IdentityAssertion,
}

/// A grant type, with what it presents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Way {
    AuthorizationCode,
    ClientCredentials,
    JwtBearer(Secret),
    IdentityAssertion(Secret, Box<IdentityProvider>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct IdentityProvider {
    #[schemars(with = "String")]
    pub token_url: Url,
    pub client: Client,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClientSource {
    /// A person supplied it for this account.
    Account,
    /// A person supplied it for all of the app's accounts.
    App,
    /// The server chose its secret, which is therefore never read as a pointer.
    Automatic,
}

/// All that is settled before there is a token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    pub server: Server,
    pub client: Client,
    pub source: ClientSource,
    pub way: Way,
    pub scopes: Vec<String>,
    pub proof_key: Option<ProofKey>,
}

/// What a caller gets, and may keep while it is fresh.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub value: Secret,
    /// The key that it is bound to.
    pub proof_key: Option<ProofKey>,
    /// Those that were asked for, and any others that came with it.
    pub scopes: Vec<String>,
    issued_at: Millis,
    lifetime: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub terms: Terms,
    pub token: Token,
    /// As the server reports them.
    pub(crate) granted: Vec<String>,
    refresh: Option<Secret>,
    refresh_lifetime: Option<Millis>,
}

impl Way {
    pub fn grant_type(&self) -> GrantType {
        match self {
            Self::AuthorizationCode => GrantType::AuthorizationCode,
            Self::ClientCredentials => GrantType::ClientCredentials,
            Self::JwtBearer(_) => GrantType::JwtBearer,
            Self::IdentityAssertion(..) => GrantType::IdentityAssertion,
        }
    }
}

impl Terms {
    /// Whether its tokens owe their authority to a pointer's secret. With the app's client and a
    /// person's consent, they owe it to that person.
    pub fn has_pointers(&self) -> bool {
        let (assertion, other) = match &self.way {
            Way::AuthorizationCode if self.source != ClientSource::Account => return false,
            Way::AuthorizationCode | Way::ClientCredentials => (None, None),
            Way::JwtBearer(assertion) => (Some(assertion), None),
            Way::IdentityAssertion(id_token, provider) => (Some(id_token), Some(&provider.client)),
        };
        let clients = other.into_iter().chain([&self.client]);
        let secrets = clients.flat_map(|client| client.secret.iter().chain(&client.private_key));
        secrets.chain(assertion).any(|secret| Pointer::is_meant(secret.expose()))
    }
}

impl Token {
    pub fn expires_at(&self) -> Option<Millis> {
        self.lifetime.map(|lifetime| self.issued_at + lifetime)
    }

    /// It ends a little early, so that the token does not expire on its way.
    fn fresh_time(&self) -> Option<Millis> {
        self.lifetime.map(|lifetime| lifetime - (lifetime / 10).min(MINUTE))
    }

    pub fn is_fresh(&self, now: Millis) -> bool {
        self.fresh_time().is_none_or(|time| now < self.issued_at + time)
    }

    pub(crate) fn has_expired(&self, now: Millis) -> bool {
        self.expires_at().is_some_and(|expiry| expiry <= now)
    }

    pub(crate) fn digest(&self) -> String {
        sha256_hex(self.value.expose().as_bytes())
    }
}

impl Grant {
    pub fn is_renewable(&self) -> bool {
        self.refresh.is_some() || self.terms.way != Way::AuthorizationCode
    }

    /// When to renew it even if nobody asks. The other ways can get a token at any time.
    pub(crate) fn due(&self) -> Option<Millis> {
        if self.terms.way != Way::AuthorizationCode {
            return None;
        }
        if self.refresh.is_none() {
            return self.token.expires_at();
        }
        let for_access = self.token.fresh_time().map_or(DAY, |time| time.max(SHORTEST_IDLE));
        let for_refresh = self.refresh_lifetime.map_or(DAY, |time| (time / 2).max(SHORTEST_WAIT));
        Some(self.token.issued_at + for_access.min(for_refresh).min(DAY))
    }
}

impl Context {
    /// For a way that needs no person.
    pub async fn obtain(&self, terms: Terms) -> Result<Grant, OAuthError> {
        let mut form = Form::default();
        let mut url = terms.server.token_url.clone();
        match &terms.way {
            Way::AuthorizationCode => {
                let message = "The service gave no refresh token, so its token cannot be renewed.";
                return Err(OAuthError::Ended(message.into()));
            }
            Way::ClientCredentials => {
                form.add("grant_type", "client_credentials");
                url = terms.server.client_credentials_url.clone().unwrap_or(url);
            }
            Way::JwtBearer(assertion) => {
                form.add("grant_type", JWT_BEARER);
                form.add_secret("assertion", self.read(assertion).await?.expose());
            }
            Way::IdentityAssertion(id_token, provider) => {
                form.add("grant_type", JWT_BEARER);
                let assertion = self.trade(&terms, id_token, provider).await.map_err(mendable)?;
                form.add_secret("assertion", assertion.expose());
            }
        }
        form.add("scope", &terms.scopes.join(" "));
        terms.server.parameters.iter().for_each(|(name, value)| form.add(name, value));
        self.grant(terms, &url, form).await.map_err(mendable)
    }

    pub(crate) async fn renew(&self, grant: &Grant) -> Result<Grant, OAuthError> {
        let terms = grant.terms.clone();
        let Some(refresh) = grant.refresh.as_ref() else { return self.obtain(terms).await };
        let mut form = Form::default();
        form.add("grant_type", "refresh_token");
        form.add_secret("refresh_token", refresh.expose());
        let Server { refresh_url, token_url, .. } = &grant.terms.server;
        let next = self.grant(terms, refresh_url.as_ref().unwrap_or(token_url), form).await?;
        // RFC 6749, section 6: the old refresh token stays in force unless a new one comes.
        Ok(Grant {
            refresh: next.refresh.or_else(|| grant.refresh.clone()),
            refresh_lifetime: next.refresh_lifetime.or(grant.refresh_lifetime),
            ..next
        })
    }

    pub(crate) async fn grant(
        &self,
        mut terms: Terms,
        url: &Url,
        mut form: Form,
    ) -> Result<Grant, OAuthError> {
        form.add("resource", terms.server.resource.as_deref().unwrap_or_default());
        // The lifetime started before the answer came.
        let issued_at = self.clock.now();
        let client = self.client_of(&terms).await?;
        let issued = self.request_token(&endpoint(&terms, url, &client), &form).await?;
        let Issued { access, is_bound, lifetime, refresh, refresh_lifetime, scopes, auth } = issued;
        terms.client.auth_method = Some(auth);
        let granted = scopes.unwrap_or_else(|| terms.scopes.clone());
        let token = Token {
            value: access,
            proof_key: terms.proof_key.clone().filter(|_| is_bound),
            scopes: crate::scope_list(terms.scopes.iter().chain(&granted).map(String::as_str)),
            issued_at,
            lifetime,
        };
        let refresh = refresh.filter(|_| terms.way == Way::AuthorizationCode);
        Ok(Grant { terms, token, granted, refresh, refresh_lifetime })
    }

    /// RFC 7009. The grant is forgotten whatever the server answers.
    pub(crate) async fn revoke(&self, grant: &Grant) -> Result<(), OAuthError> {
        let Some(url) = &grant.terms.server.revocation_url else { return Ok(()) };
        let (hint, token) = match &grant.refresh {
            Some(refresh) => ("refresh_token", refresh),
            None => ("access_token", &grant.token.value),
        };
        let mut form = Form::default();
        form.add_secret("token", token.expose());
        form.add("token_type_hint", hint);
        let client = self.client_of(&grant.terms).await?;
        let endpoint = Endpoint { proof_key: None, ..endpoint(&grant.terms, url, &client) };
        for auth in endpoint.auths.iter().take(1) {
            self.post(&endpoint, *auth, &form, None).await?;
        }
        Ok(())
    }

    async fn client_of(&self, terms: &Terms) -> Result<Client, OAuthError> {
        match terms.source {
            ClientSource::Automatic => Ok(terms.client.clone()),
            ClientSource::Account | ClientSource::App => self.resolved(&terms.client).await,
        }
    }

    /// MCP's Enterprise-Managed Authorization: a token exchange (RFC 8693) for an ID-JAG.
    async fn trade(
        &self,
        terms: &Terms,
        id_token: &Secret,
        provider: &IdentityProvider,
    ) -> Result<Secret, OAuthError> {
        let Server { issuer, token_url, resource, .. } = &terms.server;
        let mut form = Form::default();
        form.add("grant_type", TOKEN_EXCHANGE);
        form.add("requested_token_type", "urn:ietf:params:oauth:token-type:id-jag");
        form.add("subject_token_type", "urn:ietf:params:oauth:token-type:id_token");
        form.add_secret("subject_token", self.read(id_token).await?.expose());
        form.add("audience", issuer.as_deref().unwrap_or(token_url.as_str()));
        form.add("resource", resource.as_deref().unwrap_or_default());
        form.add("scope", &terms.scopes.join(" "));
        let client = &self.resolved(&provider.client).await?;
        let (url, auths) = (&provider.token_url, client.auths(None));
        let endpoint = Endpoint { url, issuer: None, client, auths, proof_key: None };
        Ok(self.request_token(&endpoint, &form).await?.access)
    }
}

fn endpoint<'a>(terms: &'a Terms, url: &'a Url, client: &'a Client) -> Endpoint<'a> {
    Endpoint {
        url,
        issuer: terms.server.issuer.as_deref(),
        client,
        auths: client.auths(terms.server.client_auths.as_deref()),
        proof_key: terms.proof_key.as_ref(),
    }
}

/// An assertion may be a pointer, and what that points to may be replaced.
fn mendable(error: OAuthError) -> OAuthError {
    match error {
        OAuthError::Ended(message) => OAuthError::Refused(message),
        other => other,
    }
}
