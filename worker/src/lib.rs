//! The Worker: routes, authentication and the MCP endpoint.

mod api;
mod context;
mod mcp;
mod receive;
mod respond;
mod streams;

use std::sync::LazyLock;

use axum::Router;
use edge_control::{ApiError, ErrorCode};
use tower_service::Service;
use worker::{Context, Env, ScheduleContext, ScheduledEvent, console_error, event, web_sys};

use crate::context::Invocation;

static ROUTER: LazyLock<Router> = LazyLock::new(|| {
    let refuse = |code, message| async move || respond::error(&ApiError::new(code, message));
    api::routes()
        .merge(mcp::routes())
        .merge(streams::routes())
        .fallback(refuse(ErrorCode::NotFound, "There is no such route. See /api/v1/openapi.json."))
        .method_not_allowed_fallback(refuse(
            ErrorCode::MethodNotAllowed,
            "This route does not take that method. The Allow header lists those that it does.",
        ))
        // Turns the handlers into services now, rather than for each request.
        .with_state(())
});

#[event(fetch)]
async fn fetch(
    request: web_sys::Request,
    env: Env,
    context: Context,
) -> worker::Result<worker::Response> {
    let response = match receive::request(&request) {
        Ok(mut request) => {
            request.extensions_mut().insert(Invocation::new(env, context));
            let Ok(response) = ROUTER.clone().call(request).await;
            response
        }
        Err(error) => respond::error(&error),
    };
    respond::send(response).await
}

#[event(scheduled)]
async fn scheduled(_: ScheduledEvent, env: Env, _: ScheduleContext) {
    let faults = match edge_objects::services(&env) {
        Ok(control) => control.run_schedule().await,
        Err(fault) => vec![fault],
    };
    for fault in faults {
        console_error!("Scheduled work failed: {fault}");
    }
}
