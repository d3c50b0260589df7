//! The ways in which a request gets no JSON-RPC answer.

use edge_model::{ToolError, ToolErrorCode};
use edge_ports::HttpError;

#[derive(Debug)]
pub enum Failure {
    Http(HttpError),
    /// An HTTP error status, or a handshake that the server refused.
    Refused(ToolError),
    /// The server does not know our session or revision, so it never looked at the request.
    Stranger(ToolError),
    /// What came back is not MCP.
    Invalid(String),
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        Self::Http(error)
    }
}

impl Failure {
    /// Whether another way of connecting could fare better.
    pub fn invites_fallback(&self) -> bool {
        match self {
            Self::Http(_) => false,
            Self::Refused(error) => !matches!(error.status, Some(401 | 403 | 429)),
            Self::Stranger(_) | Self::Invalid(_) => true,
        }
    }

    /// For a request that changes nothing, or that was never sent.
    pub fn into_error(self) -> ToolError {
        let (code, message) = match self {
            Self::Refused(error) | Self::Stranger(error) => return error,
            Self::Invalid(problem) => (ToolErrorCode::UpstreamInvalidResponse, problem),
            Self::Http(error) => {
                let code = match error {
                    HttpError::Refused(_) => ToolErrorCode::DestinationRefused,
                    HttpError::Timeout { .. } => ToolErrorCode::UpstreamTimeout,
                    HttpError::Broken(_) => ToolErrorCode::UpstreamUnreachable,
                    HttpError::TooLarge { .. } => ToolErrorCode::ResponseTooLarge,
                };
                (code, error.to_string())
            }
        };
        let retryable =
            matches!(code, ToolErrorCode::UpstreamTimeout | ToolErrorCode::UpstreamUnreachable);
        ToolError::new(code, message).with_retryable(retryable)
    }
}
