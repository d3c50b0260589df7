//! Which OAuth client a sign-in uses, and the one that a person supplies for a whole app.

use edge_model::{App, AppId, Config, Provider};
use edge_oauth_client::{
    Addresses, Client, ClientSource, GrantType, OAuthError, Server, supplied_redirect_uri,
};
use edge_ports::Fault;
use edge_store::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{discover, input, method};
use crate::access::Request;
use crate::accounts::provider;
use crate::error::Result;
use crate::input::BySlug;
use crate::operation::{DONE, Done};
use crate::{ApiError, ErrorCode};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowOAuth {
    slug: String,
    /// Needed only to choose among several methods that have `oauth`.
    method: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetClient {
    slug: String,
    /// Needed only to choose among several methods that have `oauth`.
    method: Option<String>,
    client: Client,
}

/// What `accounts.connect` would do if it were told nothing more.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OAuthSetup {
    method: String,
    issuer: Option<String>,
    authorization_url: Option<String>,
    token_url: String,
    grant: GrantType,
    scopes: Vec<String>,
    scopes_supported: Vec<String>,
    /// To register with a client that you supply.
    redirect_uri: String,
    /// This installation's client metadata document for this service.
    client_metadata_url: String,
    client: ClientOrigin,
    /// Of the supplied client.
    client_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ClientOrigin {
    Supplied,
    MetadataDocument,
    Registration,
    Missing,
}

/// With the server as it was when the client was supplied, since its secret is for that one only.
#[derive(Serialize, Deserialize)]
#[serde(tag = "format")]
enum Stored {
    #[serde(rename = "1")]
    One { client: Client, server: Server },
}

fn identity(request: &Request<'_>, app: &AppId) -> String {
    format!("client/{}/{app}", request.caller.workspace)
}

async fn supplied(request: &Request<'_>, app: &App, now: &Server) -> Result<Option<Client>> {
    let control = request.control;
    let Some(sealed) = control.store.app_client(&request.caller.workspace, &app.id).await? else {
        return Ok(None);
    };
    let json = control.credential_keys.open_text(&identity(request, &app.id), &sealed)?;
    let Stored::One { client, server } = serde_json::from_str(&json)
        .map_err(|_| Fault::new("an app's OAuth client has a format that is not known"))?;
    Ok(now.may_have_secrets_of(&server).then_some(client))
}

/// The address that serves as our client id, if the server takes one.
fn document(
    request: &Request<'_>,
    server: &Server,
    chosen: Option<Option<String>>,
) -> Result<Option<String>> {
    let origin = &request.caller.origin;
    let own =
        || origin.starts_with("https:").then(|| Addresses::new(origin, server).client_document());
    let address = chosen.unwrap_or_else(own);
    let is_valid =
        |text: &str| Url::parse(text).is_ok_and(|it| it.scheme() == "https" && it.path() != "/");
    if !address.as_deref().is_none_or(is_valid) {
        return Err(ApiError::invalid("`clientMetadataUrl` is an `https://` address with a path."));
    }
    Ok(address.filter(|_| server.takes_client_documents))
}

fn client_required(request: &Request<'_>, why: &str) -> ApiError {
    let redirect_uri = supplied_redirect_uri(&request.caller.origin);
    let message = format!(
        "{why} Register a client with the service, with the redirect URI {redirect_uri}. Then give \
         it as `client`, or set it for the whole app with `oauth.setClient`."
    );
    ApiError::new(ErrorCode::OauthClientRequired, message)
}

/// For a grant that needs no person. Its token is the client's own, so the app's client serves only
/// those who could have supplied it.
pub async fn for_machine(
    request: &Request<'_>,
    app: &App,
    server: &Server,
) -> Result<(Client, ClientSource)> {
    let client = supplied(request, app, server).await?;
    match client.filter(|_| request.manages(app.scope, &app.owner)) {
        Some(client) => Ok((client, ClientSource::App)),
        None => Err(ApiError::new(ErrorCode::OauthClientRequired, "This grant needs a `client`.")),
    }
}

/// In the order of MCP, Authorization, "Client Registration Approaches". Each sign-in registers
/// anew: a server that has forgotten a client never sends the person back to say so.
pub async fn for_person(
    request: &Request<'_>,
    app: &App,
    server: &Server,
    scopes: &[String],
    chosen_document: Option<Option<String>>,
) -> Result<(Client, ClientSource)> {
    if let Some(client) = supplied(request, app, server).await? {
        return Ok((client, ClientSource::App));
    }
    if let Some(address) = document(request, server, chosen_document)? {
        return Ok((Client::new(address, None), ClientSource::Automatic));
    }
    let Some(url) = &server.registration_url else {
        return Err(client_required(request, "The service does not register clients by itself."));
    };
    let context = request.control.oauth_client();
    match context.register(server, url, &request.caller.origin, scopes).await {
        Ok(client) => Ok((client, ClientSource::Automatic)),
        Err(OAuthError::Refused(why)) => Err(client_required(request, &why)),
        Err(error) => Err(error.into()),
    }
}

pub async fn show(request: &Request<'_>, input: ShowOAuth) -> Result<OAuthSetup> {
    let config = request.config().await?;
    let app = request.app(&config, &input.slug)?;
    let (name, method) =
        method(provider(&config, app.provider.as_ref())?, input.method.as_deref())?;
    let server = discover(request, app, method).await?;
    let client_id = supplied(request, app, &server).await?.map(|client| client.id);
    let client = match server.default_grant {
        _ if client_id.is_some() => ClientOrigin::Supplied,
        GrantType::ClientCredentials => ClientOrigin::Missing,
        _ if document(request, &server, None)?.is_some() => ClientOrigin::MetadataDocument,
        _ if server.registration_url.is_some() => ClientOrigin::Registration,
        _ => ClientOrigin::Missing,
    };
    let client_metadata_url = Addresses::new(&request.caller.origin, &server).client_document();
    Ok(OAuthSetup {
        method: name.to_owned(),
        issuer: server.issuer,
        authorization_url: server.authorization_url.map(String::from),
        token_url: server.token_url.into(),
        grant: server.default_grant,
        scopes: server.scopes,
        scopes_supported: server.scopes_supported,
        redirect_uri: supplied_redirect_uri(&request.caller.origin),
        client_metadata_url,
        client,
        client_id,
    })
}

/// The change that gives an app a client that has been checked, and the server that it is for.
pub async fn supply(
    request: &Request<'_>,
    (app, provider): (&App, &Provider),
    method_name: Option<&str>,
    client: Client,
) -> Result<(Change, Server)> {
    let server = discover(request, app, method(provider, method_name)?.1).await?;
    let json = serde_json::to_string(&Stored::One { client, server: server.clone() })?;
    let (keys, random) = (&request.control.credential_keys, &*request.control.random);
    let sealed = keys.seal_text(random, &identity(request, &app.id), &json)?;
    Ok((Change::SetAppClient(app.id.clone(), Some(sealed)), server))
}

pub async fn set(request: &Request<'_>, input: SetClient) -> Result<Done> {
    let client = input::client(request, "client", input.client)?;
    replace(request, &input.slug, input.method.as_deref(), client).await.map(|()| DONE)
}

/// Accounts that signed in with this client get its new secret, and so outlive the old one.
pub async fn replace(
    request: &Request<'_>,
    slug: &str,
    method: Option<&str>,
    client: Client,
) -> Result<()> {
    let config = request.config().await?;
    let app = request.managed_app(&config, slug)?;
    let provider = provider(&config, app.provider.as_ref())?;
    let (change, server) = supply(request, (app, provider), method, client.clone()).await?;
    let plan = async |config: &Config| {
        if request.managed_app(config, slug)?.id != app.id {
            return Err(ApiError::conflict("The app was changed meanwhile. Try again."));
        }
        Ok((vec![change.clone()], ()))
    };
    request.commit(plan).await?;
    for account in app.links.iter().filter_map(|link| config.accounts.get(&link.account)) {
        if request.secrets(account).is_ok_and(|secrets| secrets.is_signed_in) {
            let (grants, account) = (&request.control.accounts.grants, request.subject(account));
            grants.rekey(&account.reference(), client.clone(), server.clone()).await?;
        }
    }
    Ok(())
}

pub async fn delete(request: &Request<'_>, input: BySlug) -> Result<Done> {
    let plan = async |config: &Config| {
        let app = request.managed_app(config, &input.slug)?;
        Ok((vec![Change::SetAppClient(app.id.clone(), None)], DONE))
    };
    request.commit(plan).await
}
