//! Artifacts: pages of JSX that a member, or an agent of theirs, has saved. Nobody else sees one.

use std::collections::BTreeSet;

use edge_model::{Caller, Millis, Page};
use edge_store::Artifact;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::access::Request;
use crate::authenticate::WORKSPACE_PARAMETER;
use crate::error::Result;
use crate::input::{ById, List, page};
use crate::operation::{DONE, Done};
use crate::runs::start::{self, RunAnswer, RunCall};
use crate::{ApiError, ErrorCode, authored, names};

/// Of one member.
const MOST: usize = 1_000;
const DESCRIPTION_CHARS: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateArtifact {
    title: String,
    description: Option<String>,
    /// `function App() {…}`, a default export, or one JSX element.
    jsx: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateArtifact {
    id: String,
    title: Option<String>,
    description: Option<String>,
    jsx: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArtifactCall {
    id: String,
    /// Short or long.
    address: String,
    args: Option<Map<String, Value>>,
    /// The same key returns or joins the first run.
    key: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Artifact")]
pub struct ArtifactView {
    id: String,
    title: String,
    description: String,
    /// Where its member sees it.
    url: String,
    /// It calls only what all of these admit.
    toolkits: Vec<String>,
    created_at: Millis,
    updated_at: Millis,
}

#[derive(Serialize, JsonSchema)]
pub struct ArtifactDetail {
    #[serde(flatten)]
    artifact: ArtifactView,
    jsx: String,
}

fn view(caller: &Caller, artifact: Artifact) -> ArtifactView {
    let Artifact { id, title, description, toolkits, created_at, updated_at } = artifact;
    let url =
        format!("{}/artifacts/{id}?{WORKSPACE_PARAMETER}={}", caller.origin, caller.workspace);
    ArtifactView { id, title, description, url, toolkits, created_at, updated_at }
}

/// One may hold what a wider caller has read, so a narrowed caller sees only those as narrow.
fn is_open(caller: &Caller, artifact: &Artifact) -> bool {
    caller.toolkits.iter().all(|own| artifact.toolkits.contains(own))
}

fn identity(caller: &Caller, id: &str) -> String {
    format!("artifact/{}/{id}", caller.workspace)
}

/// With its JSX, sealed.
async fn find(request: &Request<'_>, id: &str) -> Result<(Artifact, String)> {
    let found = request.control.store.artifact(&request.caller.member, id).await?;
    found
        .filter(|(it, _)| is_open(request.caller, it))
        .ok_or_else(|| ApiError::not_found("artifact", id))
}

fn description(text: String) -> Result<String> {
    if text.chars().count() > DESCRIPTION_CHARS || text.contains('\0') {
        return Err(ApiError::invalid(format!(
            "`description` has up to {DESCRIPTION_CHARS} characters, and no NUL."
        )));
    }
    Ok(text)
}

async fn seal(request: &Request<'_>, id: &str, jsx: &str) -> Result<String> {
    let (control, jsx) = (request.control, jsx.trim_start_matches('\u{feff}'));
    let (_lease, mut compiler) = authored::compiler(control, 0).await?;
    compiler.check_page("jsx", jsx)?;
    Ok(control.payload_keys.seal_text(&*control.random, &identity(request.caller, id), jsx)?)
}

async fn save(request: &Request<'_>, artifact: Artifact, sealed: &str) -> Result<ArtifactView> {
    request.control.store.put_artifact(request.caller, &artifact, sealed).await?;
    request.tell_member().await;
    Ok(view(request.caller, artifact))
}

pub async fn list(request: &Request<'_>, input: List) -> Result<Page<ArtifactView>> {
    let all = request.control.store.artifacts(&request.caller.member).await?;
    let open = all.into_iter().filter(|it| is_open(request.caller, it));
    Ok(page(open, input.offset, input.limit).map(|it| view(request.caller, it)))
}

pub async fn get(request: &Request<'_>, input: ById) -> Result<ArtifactDetail> {
    let (artifact, sealed) = find(request, &input.id).await?;
    let jsx =
        request.control.payload_keys.open_text(&identity(request.caller, &input.id), &sealed)?;
    Ok(ArtifactDetail { artifact: view(request.caller, artifact), jsx })
}

pub async fn create(request: &Request<'_>, input: CreateArtifact) -> Result<ArtifactView> {
    let (control, now) = (request.control, request.control.clock.now());
    if control.store.artifacts(&request.caller.member).await?.len() >= MOST {
        let message = format!("A member has at most {MOST} artifacts. Delete or overwrite one.");
        return Err(ApiError::new(ErrorCode::TooLarge, message));
    }
    let artifact = Artifact {
        id: control.random.id("art"),
        title: names::label("title", &input.title)?,
        description: description(input.description.unwrap_or_default())?,
        toolkits: request.caller.toolkits.clone(),
        created_at: now,
        updated_at: now,
    };
    let sealed = seal(request, &artifact.id, &input.jsx).await?;
    save(request, artifact, &sealed).await
}

pub async fn update(request: &Request<'_>, input: UpdateArtifact) -> Result<ArtifactView> {
    let (mut artifact, mut sealed) = find(request, &input.id).await?;
    if let Some(title) = input.title {
        artifact.title = names::label("title", &title)?;
    }
    if let Some(text) = input.description {
        artifact.description = description(text)?;
    }
    if let Some(jsx) = input.jsx {
        sealed = seal(request, &artifact.id, &jsx).await?;
        artifact.toolkits.clone_from(&request.caller.toolkits);
    }
    artifact.updated_at = request.control.clock.now();
    save(request, artifact, &sealed).await
}

pub async fn delete(request: &Request<'_>, input: ById) -> Result<Done> {
    find(request, &input.id).await?;
    request.control.store.delete_artifact(&input.id).await?;
    request.tell_member().await;
    Ok(DONE)
}

/// Being viewed must not give its code more than its writer had.
pub async fn call(request: &Request<'_>, input: ArtifactCall) -> Result<RunAnswer> {
    let ArtifactCall { id, address, args, key } = input;
    let toolkits = Vec::from_iter(BTreeSet::from_iter(find(request, &id).await?.0.toolkits));
    let caller = Caller { toolkits, ..request.caller.clone() };
    start::call_as(request, &caller, RunCall { address, args, key }).await
}
