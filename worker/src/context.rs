//! What a handler has to work with.

use std::rc::Rc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::response::Response;
use edge_control::{ApiError, Control, ErrorCode};
use edge_model::Caller;
use edge_ports::Fault;
use worker::send::SendWrapper;
use worker::{Context, Env};

use crate::respond;

/// The runtime's arguments, which travel to the handler as an extension of the request.
#[derive(Clone)]
pub struct Invocation(SendWrapper<Rc<(Env, Context)>>);

impl Invocation {
    pub fn new(env: Env, context: Context) -> Self {
        Self(SendWrapper::new(Rc::new((env, context))))
    }
}

/// Extracting it fails while a binding or a secret is missing, which keeps the Worker closed.
#[derive(Clone)]
pub struct RequestContext {
    invocation: Invocation,
    control: SendWrapper<Rc<Control>>,
    origin: String,
}

impl RequestContext {
    fn of(parts: &Parts) -> Result<Self, ApiError> {
        let invocation = parts.extensions.get::<Invocation>().cloned();
        let invocation = invocation.ok_or_else(|| Fault::new("a request has no invocation"))?;
        let (env, _) = &**invocation.0;
        let control = edge_objects::services(env).map_err(|cause| {
            let message = format!("This installation is not set up: {cause}");
            ApiError::new(ErrorCode::NotConfigured, message)
        })?;
        let scheme = parts.uri.scheme_str().unwrap_or("https");
        let host = parts.uri.authority().map_or("", |authority| authority.as_str());
        Ok(Self {
            invocation,
            control: SendWrapper::new(control),
            origin: format!("{scheme}://{host}"),
        })
    }

    pub fn control(&self) -> &Rc<Control> {
        &self.control
    }

    pub fn env(&self) -> &Env {
        let (env, _) = &**self.invocation.0;
        env
    }

    /// Lets `work` go on after the answer, or after the client has gone.
    pub fn wait_until(&self, work: impl Future<Output = ()> + 'static) {
        let (_, context) = &**self.invocation.0;
        context.wait_until(work);
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Caller, ApiError> {
        let token = (headers.get(AUTHORIZATION))
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        let caller = self.control.authenticate(token, &self.origin).await?;
        self.control.count_request(&caller).await.map(|()| caller)
    }
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        Self::of(parts).map_err(|error| respond::error(&error))
    }
}
