//! Toolkits.

use edge_model::{Config, Page, Toolkit};
use edge_store::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Request;
use crate::error::Result;
use crate::input::{BySlug, List, page};
use crate::operation::{DONE, Done};
use crate::{ApiError, names};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Toolkit")]
pub struct ToolkitBody {
    slug: String,
    /// A tool is in the toolkit if one of these matches its short address, such as `github.*`.
    patterns: Vec<String>,
}

pub async fn list(request: &Request<'_>, input: List) -> Result<Page<ToolkitBody>> {
    let config = request.config().await?;
    let toolkits = page(config.toolkits.values().cloned(), input.offset, input.limit);
    Ok(toolkits.map(|Toolkit { slug, patterns }| ToolkitBody { slug, patterns }))
}

pub async fn create(request: &Request<'_>, input: ToolkitBody) -> Result<ToolkitBody> {
    names::slug(&input.slug)?;
    let plan = async |config: &Config| {
        if config.toolkits.contains_key(&input.slug) {
            return Err(ApiError::conflict(format!("The toolkit `{}` exists.", input.slug)));
        }
        put(&input)
    };
    request.commit(plan).await
}

pub async fn update(request: &Request<'_>, input: ToolkitBody) -> Result<ToolkitBody> {
    request.commit(async |config| require(config, &input.slug).and_then(|()| put(&input))).await
}

/// A key that outlived its toolkit would gain the tools of the next one with that slug.
pub async fn delete(request: &Request<'_>, input: BySlug) -> Result<Done> {
    let plan = async |config: &Config| {
        require(config, &input.slug)?;
        let keys = request.control.store.keys(&request.caller.workspace).await?;
        if let Some(key) = keys.iter().find(|key| key.toolkit.as_ref() == Some(&input.slug)) {
            return Err(ApiError::conflict(format!(
                "The key `{}` ({}) uses this toolkit. Revoke it first.",
                key.name, key.id
            )));
        }
        Ok((vec![Change::DeleteToolkit(input.slug.clone())], DONE))
    };
    request.commit(plan).await
}

fn require(config: &Config, slug: &str) -> Result<()> {
    config.toolkits.get(slug).map(drop).ok_or_else(|| ApiError::not_found("toolkit", slug))
}

fn put(body: &ToolkitBody) -> Result<(Vec<Change>, ToolkitBody)> {
    body.patterns.iter().try_for_each(|pattern| names::pattern(pattern).map(drop))?;
    let ToolkitBody { slug, patterns } = body.clone();
    Ok((vec![Change::PutToolkit(Toolkit { slug, patterns })], body.clone()))
}
