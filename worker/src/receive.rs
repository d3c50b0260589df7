//! The runtime's request as axum's. workers-rs's own conversion reads a body a few kilobytes at a
//! time, and fails in plain text.

use axum::body::Body;
use axum::extract::Request;
use edge_control::{ApiError, ErrorCode};
use futures::{StreamExt, stream};
use worker::send::SendWrapper;
use worker::{AbortSignal, Headers, web_sys};

pub fn request(request: &web_sys::Request) -> Result<Request, ApiError> {
    let head = Request::builder()
        .method(request.method().as_str())
        .uri(request.url())
        .extension(AbortSignal::from(request.signal()));
    let headers = Headers(request.headers()).entries();
    let head = headers.fold(head, |head, (name, value)| head.header(name, value));
    let body = request.body().map_or_else(Body::empty, |stream| {
        let mut chunks = SendWrapper::new(edge_platform::body(stream));
        Body::from_stream(stream::poll_fn(move |task| chunks.poll_next_unpin(task)))
    });
    head.body(body).map_err(|error| {
        ApiError::new(ErrorCode::InvalidRequest, format!("The request is malformed: {error}."))
    })
}
