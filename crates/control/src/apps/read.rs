//! Reads a source into a version that nothing refers to yet.

use std::collections::BTreeMap;

use edge_import::{ImportError, Imported, Importer, Source, Text};
use edge_model::{
    Credential, Effect, Provider, Report, SourceKind, SourceOptions, SourceSummary, Warning,
    canonical_digest, sha256_hex,
};
use edge_ports::{PartKind, VersionRef};
use edge_store::{HeldTools, Leftover, Review, VersionRecord};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::locator::{Headers, Locator, SourceClient};
use super::options;
use crate::access::Request;
use crate::error::Result;
use crate::{ApiError, Control, ErrorCode};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Openapi,
    Discovery,
    Graphql,
    Mcp,
    #[schemars(skip)]
    Code,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceInput {
    /// Detected when it is left out. `openapi` includes Swagger 2.
    kind: Option<Kind>,
    /// The description's address, or the GraphQL endpoint. Beside `text`, it is not fetched.
    pub url: Option<String>,
    /// The description itself: JSON, YAML, GraphQL SDL or an introspection result.
    text: Option<String>,
    /// What it takes to read `url`. They are sealed, kept for refreshes, sent to that origin only,
    /// and never used for calls.
    #[schemars(with = "Option<BTreeMap<String, String>>", extend("writeOnly" = true))]
    pub headers: Option<Headers>,
    #[schemars(skip)]
    files: Option<IgnoredAny>,
}

impl SourceInput {
    pub fn kind(&self) -> Result<Option<SourceKind>> {
        match (self.kind, &self.files) {
            (Some(Kind::Code), _) | (_, Some(_)) => Err(ApiError::new(
                ErrorCode::Unsupported,
                "This release cannot run authored apps. Give an OpenAPI, Discovery or GraphQL source.",
            )),
            (Some(Kind::Openapi), _) => Ok(Some(SourceKind::Openapi)),
            (Some(Kind::Discovery), _) => Ok(Some(SourceKind::Discovery)),
            (Some(Kind::Graphql), _) => Ok(Some(SourceKind::Graphql)),
            (Some(Kind::Mcp), _) => Ok(Some(SourceKind::Mcp)),
            (None, None) => Ok(None),
        }
    }

    /// Its text, inside a guest. A long one is there already.
    pub async fn text(&mut self, request: &Request<'_>) -> Result<Option<Text>> {
        Ok(match (request.text.take(), self.text.take()) {
            (None, Some(text)) => Some(request.control.importer().text(&text).await?),
            (streamed, _) => streamed,
        })
    }
}

pub struct Reading<'a> {
    pub version: &'a VersionRef,
    pub kind: Option<SourceKind>,
    pub locator: Option<&'a Locator>,
    pub text: Option<Text>,
    pub options: SourceOptions,
    /// An account of the app, for a source that has no credentials of its own.
    pub account: Option<Credential>,
}

pub struct Built {
    pub imported: Imported,
    /// As the app's first version.
    pub record: VersionRecord,
}

impl Control {
    pub(crate) fn importer(&self) -> Importer {
        Importer {
            guests: self.guests.clone(),
            versions: self.versions.clone(),
            budget: self.budget.clone(),
            clock: self.clock.clone(),
        }
    }
}

/// Runs `work`, which writes `leftover`, and then deletes that unless `work` has committed it.
pub async fn or_discard<T>(
    request: &Request<'_>,
    leftover: Leftover,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let control = request.control;
    control.store.add_leftover(&request.caller.workspace, &leftover, control.clock.now()).await?;
    let result = work.await;
    control.discard(&leftover).await.ok();
    result
}

pub async fn read(request: &Request<'_>, mut reading: Reading<'_>) -> Result<Built> {
    let is_endpoint = matches!(reading.kind, Some(SourceKind::Graphql | SourceKind::Mcp));
    // An endpoint shows more to an account. A document is mostly public, so it gets one last.
    let (first, second) = match (reading.locator.and_then(Locator::credential), &reading.account) {
        (Some(own), _) => (Some(own), None),
        (None, None) => (None, None),
        (None, Some(account)) if is_endpoint => (Some(account.clone()), Some(None)),
        (None, Some(account)) => (None, Some(Some(account.clone()))),
    };
    let may_wait = is_endpoint && first.is_none() && reading.text.is_none();
    let second = second.filter(|_| reading.text.is_none());

    let mut imported = import(request, &mut reading, first).await;
    if let (Err(ImportError::NeedsCredentials(_) | ImportError::Unreachable(_)), Some(credential)) =
        (&imported, second)
    {
        imported = import(request, &mut reading, credential).await.or(imported);
    }
    let (imported, digest) = match imported {
        Ok(imported) => {
            let digest = digest(request, &reading, &imported).await?;
            (imported, digest)
        }
        Err(error @ ImportError::NeedsCredentials(_)) if may_wait => {
            let waiting = waiting(request, &reading).await?;
            (waiting.ok_or_else(|| explain(error, reading.locator))?, String::new())
        }
        Err(error) => return Err(explain(error, reading.locator)),
    };

    let now = request.control.clock.now();
    let record = VersionRecord {
        id: reading.version.version.clone(),
        number: 1,
        digest,
        options: SourceOptions { known_paths: BTreeMap::new(), ..reading.options },
        base_url: imported.summary.base_url.clone(),
        provider: imported.summary.provider.id()?,
        needs_account: imported.summary.needs_account,
        tool_count: imported.tool_count,
        source_bytes: imported.source_bytes,
        review: Review::NotNeeded,
        created_at: now,
        activated_at: Some(now),
        held: HeldTools::new(),
    };
    Ok(Built { imported, record })
}

/// The one place that knows which reader takes which kind of source.
async fn import(
    request: &Request<'_>,
    reading: &mut Reading<'_>,
    credential: Option<Credential>,
) -> Result<Imported, ImportError> {
    let http = SourceClient::new(request, reading.locator, credential);
    match reading.kind {
        Some(SourceKind::Mcp | SourceKind::Builtin) => Err(ImportError::McpServer),
        None | Some(SourceKind::Openapi | SourceKind::Discovery | SourceKind::Graphql) => {
            let source = Source {
                kind: reading.kind,
                url: reading.locator.map(Locator::url),
                text: reading.text.take(),
                options: reading.options.clone(),
                http: &http,
                anonymous: &request.control.egress.client(None, Effect::Read),
            };
            request.control.importer().import(source, reading.version).await
        }
    }
}

/// An endpoint that shows nothing without an account, and whose `auth` is known, becomes a version
/// with no tools. Its first account reads it.
async fn waiting(request: &Request<'_>, reading: &Reading<'_>) -> Result<Option<Imported>> {
    let methods = reading.options.methods.clone().filter(|methods| !methods.is_empty());
    let (Some(kind), Some(locator), Some(methods)) = (reading.kind, reading.locator, methods)
    else {
        return Ok(None);
    };
    let base_url = reading.options.base_url.clone().unwrap_or_else(|| locator.url().into());
    let hosts = [options::url("baseUrl", &base_url)?.origin().ascii_serialization()].into();
    let message = "The endpoint shows its tools only to an account. They appear when you add one.";
    let warnings = vec![Warning { operation: None, message: message.into() }];
    let report = Report { warnings, skipped: Vec::new() };
    request.control.importer().assemble(Vec::new(), &report, reading.version).await?;
    let summary = SourceSummary {
        title: String::new(),
        base_url: Some(base_url),
        provider: Provider { methods, hosts },
        needs_account: true,
        report,
    };
    Ok(Some(Imported { kind, summary, tool_count: 0, source_bytes: 0, peak_memory: 0 }))
}

/// The index holds each tool's fingerprint and wording. The source's own bytes are left out, since
/// some servers shuffle them or stamp them with the time.
async fn digest(request: &Request<'_>, reading: &Reading<'_>, read: &Imported) -> Result<String> {
    let versions = &request.control.versions;
    let index = versions.get(reading.version, PartKind::Index, &[String::new()], 0).await?;
    let index: Vec<_> = index.iter().map(|part| sha256_hex(&part.body)).collect();
    let SourceSummary { base_url, provider, needs_account, .. } = &read.summary;
    let given = (&reading.options.base_url, &reading.options.methods);
    Ok(canonical_digest(&(index, read.source_bytes, base_url, provider, needs_account, given))?)
}

fn explain(error: ImportError, locator: Option<&Locator>) -> ApiError {
    let mut error = match error {
        ImportError::NeedsCredentials(cause) => ApiError::new(
            ErrorCode::SourceNeedsCredentials,
            format!("{cause} Give what it takes as `source.headers`, or give `source.text`."),
        ),
        ImportError::McpServer => ApiError::new(
            ErrorCode::Unsupported,
            "The source is an MCP server, and this release cannot add one as an app.",
        ),
        other => other.into(),
    };
    if let Some(locator) = locator {
        error.message = locator.redact(&error.message);
    }
    error
}
