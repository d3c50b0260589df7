//! What a URL under `/mcp` selects.

use http::Uri;
use percent_encoding::percent_decode_str;

use crate::transport::Refusal;

/// Who is asked when a run pauses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElicitationMode {
    /// The model, which answers with `resume`.
    Model,
    /// A person, at the approval's link.
    Browser,
    /// The client's own prompt, where it has one.
    Native,
}

#[derive(Debug, Clone)]
pub struct Endpoint {
    pub toolkit: Option<String>,
    pub elicitation: ElicitationMode,
}

impl Endpoint {
    pub fn parse(uri: &Uri) -> Result<Self, Refusal> {
        let segments: Vec<&str> = uri.path().split('/').filter(|part| !part.is_empty()).collect();
        let slug = |segment: &str| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let toolkit = match segments.as_slice() {
            ["mcp"] => None,
            ["mcp", "toolkits", toolkit] => Some(slug(toolkit)),
            _ => {
                let message = "No MCP endpoint is here. Use /mcp or /mcp/toolkits/{slug}.";
                return Err(Refusal::new(404, message));
            }
        };
        let elicitation = match option(uri, "elicitation_mode").as_deref() {
            None | Some("model") => ElicitationMode::Model,
            Some("browser") => ElicitationMode::Browser,
            Some("native") => ElicitationMode::Native,
            Some(_) => {
                return Err(Refusal::new(400, "`elicitation_mode` is model, browser or native."));
            }
        };
        Ok(Self { toolkit, elicitation })
    }

    /// The most that a request's body may hold: the largest program, every byte of it escaped.
    pub fn body_limit(&self) -> usize {
        2 * edge_model::limits::MIB
    }
}

fn option(uri: &Uri, name: &str) -> Option<String> {
    url::form_urlencoded::parse(uri.query()?.as_bytes())
        .find(|(key, value)| key == name && !value.is_empty())
        .map(|(_, value)| value.into_owned())
}
