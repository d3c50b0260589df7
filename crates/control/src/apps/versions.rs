//! An app's history.

use std::collections::BTreeSet;

use edge_catalog::drift;
use edge_model::{App, Config, Millis, Page, Report, VersionId};
use edge_ports::{PartKind, VersionRef};
use edge_store::{Change, HeldTools, Review, VersionRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ProviderView;
use super::locator::without_query;
use crate::access::Request;
use crate::error::Result;
use crate::input::{Offset, list_input, page};
use crate::{ApiError, accounts};

/// Older versions are deleted, unless one that is kept still uses their tools.
const KEPT_VERSIONS: usize = 20;

/// An app's versions, newest first.
pub struct History(Vec<VersionRecord>);

impl History {
    pub async fn of(request: &Request<'_>, app: &App) -> Result<Self> {
        Ok(Self(request.control.store.versions(&request.caller.workspace, &app.id).await?))
    }

    pub fn find(&self, id: &VersionId) -> Result<&VersionRecord> {
        let version = self.0.iter().find(|version| version.id == *id);
        version.ok_or_else(|| ApiError::not_found("version", id))
    }

    pub fn newest(&self) -> Option<&VersionRecord> {
        self.0.first()
    }

    /// Whether the app is still waiting for an account to read its source with.
    pub fn is_unread(&self, app: &App) -> Result<bool> {
        Ok(self.find(&app.version)?.digest.is_empty())
    }

    /// At most one version waits for a person.
    pub fn supersede(&self, by: &VersionId) -> Vec<Change> {
        let waiting = self.0.iter().filter(|it| it.review == Review::Pending && it.id != *by);
        waiting.map(|version| Change::SetReview(version.id.clone(), Review::Superseded)).collect()
    }

    /// The deletions that make room for `next`.
    pub fn prune(&self, app: &App, next: &VersionRecord) -> Vec<Change> {
        let recent = self.0.iter().take(KEPT_VERSIONS - 1).map(|version| &version.id);
        let mut kept: BTreeSet<_> = recent.chain([&next.id, &app.version]).collect();
        // A version only ever uses older ones, so one pass finds them all.
        for version in [next].into_iter().chain(&self.0) {
            if kept.contains(&version.id) {
                kept.extend(version.held.values().filter_map(|held| held.accepted.as_ref()));
            }
        }
        let unused = self.0.iter().filter(|version| !kept.contains(&version.id));
        unused.map(|version| Change::DeleteVersion(app.id.clone(), version.id.clone())).collect()
    }
}

/// The app with all of this version's tools, held or not.
pub fn as_of(app: &App, version: &VersionRecord) -> App {
    App { version: version.id.clone(), held: HeldTools::new(), ..app.clone() }
}

list_input!(ListVersions { slug: String });

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByVersion {
    pub slug: String,
    pub version: VersionId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffVersion {
    slug: String,
    version: VersionId,
    /// By default the tools in use, if the version has held changes; otherwise the version before.
    against: Option<VersionId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadSource {
    slug: String,
    version: VersionId,
    #[serde(default)]
    piece: Offset,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Version")]
pub struct VersionView {
    id: VersionId,
    number: u32,
    active: bool,
    review: Review,
    tool_count: usize,
    source_bytes: usize,
    base_url: Option<String>,
    provider: ProviderView,
    created_at: Millis,
    /// Null if it has never been active.
    activated_at: Option<Millis>,
}

#[derive(Serialize, JsonSchema)]
pub struct VersionDetail {
    #[serde(flatten)]
    version: VersionView,
    /// The tools whose changes are out of use while this version is active.
    held: Vec<String>,
    report: Report,
}

/// Short addresses. A tool has changed if its fingerprint has.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourcePiece {
    text: String,
    /// Null after the last.
    next_piece: Option<usize>,
}

fn view(config: &Config, app: &App, version: &VersionRecord) -> Result<VersionView> {
    Ok(VersionView {
        id: version.id.clone(),
        number: version.number,
        active: version.id == app.version,
        review: version.review,
        tool_count: version.tool_count,
        source_bytes: version.source_bytes,
        base_url: version.base_url.as_deref().map(without_query),
        provider: ProviderView::of(accounts::provider(config, Some(&version.provider))?)?,
        created_at: version.created_at,
        activated_at: version.activated_at,
    })
}

fn reference(app: &App, version: &VersionRecord) -> VersionRef {
    VersionRef { app: app.id.clone(), version: version.id.clone() }
}

pub async fn list(request: &Request<'_>, input: ListVersions) -> Result<Page<VersionView>> {
    let config = request.config().await?;
    let app = request.app(&config, &input.slug)?;
    let History(versions) = History::of(request, app).await?;
    // One that was committed after `config` was read may have a provider that it lacks.
    let views = versions.iter().filter_map(|version| view(&config, app, version).ok());
    Ok(page(views, input.offset, input.limit))
}

pub async fn get(request: &Request<'_>, input: ByVersion) -> Result<VersionDetail> {
    let config = request.config().await?;
    let app = request.app(&config, &input.slug)?;
    let history = History::of(request, app).await?;
    let version = history.find(&input.version)?;
    let (contents, name) = (reference(app, version), [String::new()]);
    let report = request.control.versions.get(&contents, PartKind::Report, &name, 0).await?.pop();
    let report = report.map(|part| serde_json::from_slice(&part.body)).transpose()?;
    Ok(VersionDetail {
        version: view(&config, app, version)?,
        held: version.held.keys().map(|path| format!("{}.{path}", app.slug)).collect(),
        report: report.unwrap_or_default(),
    })
}

pub async fn diff(request: &Request<'_>, input: DiffVersion) -> Result<Diff> {
    let config = request.config().await?;
    let app = request.app(&config, &input.slug)?;
    let history = History::of(request, app).await?;
    let version = history.find(&input.version)?;
    let is_held =
        version.activated_at.is_none() || (version.id == app.version && !app.held.is_empty());
    let before = match &input.against {
        Some(against) => Some(as_of(app, history.find(against)?)),
        None if is_held => Some(app.clone()),
        None => (history.0.iter())
            .find(|other| other.number < version.number && other.activated_at.is_some())
            .map(|other| as_of(app, other)),
    };
    let library = &request.control.library;
    let Some(before) = before else {
        let view = library.view(&as_of(app, version)).await?;
        let added = view.entries().map(|entry| format!("{}.{}", app.slug, entry.path)).collect();
        return Ok(Diff { added, changed: Vec::new(), removed: Vec::new() });
    };
    let index = library.index(&reference(app, version)).await?;
    let drift = drift(&library.view(&before).await?, &index, false);
    Ok(Diff { added: drift.added, changed: drift.changed, removed: drift.removed })
}

pub async fn source(request: &Request<'_>, input: ReadSource) -> Result<SourcePiece> {
    let config = request.config().await?;
    let app = request.app(&config, &input.slug)?;
    let version = reference(app, History::of(request, app).await?.find(&input.version)?);
    let (piece, next) = (input.piece.0, input.piece.0 + 1);
    let names = [piece.to_string(), next.to_string()];
    let parts = request.control.versions.get(&version, PartKind::Source, &names, 0).await?;
    let [own, following] = names.map(|name| parts.iter().find(|part| part.name == name));
    let own = own.ok_or_else(|| ApiError::not_found("piece", piece))?;

    // Pieces are cut by size. A character belongs to the piece in which it starts.
    let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
    let rest = following.iter().flat_map(|part| &part.body).take_while(is_continuation);
    let bytes: Vec<u8> = own.body.iter().skip_while(is_continuation).chain(rest).copied().collect();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    Ok(SourcePiece { text, next_piece: following.map(|_| next) })
}
