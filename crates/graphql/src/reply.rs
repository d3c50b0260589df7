//! A GraphQL response as a call's result.

use std::collections::BTreeMap;

use edge_model::{Reply, ToolError, ToolErrorCode};
use http::HeaderMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// How many errors, and how many bytes of each, go into a failure's details.
const MOST_ERRORS: usize = 20;
const ERROR_BYTES: usize = 8 * 1024;

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    #[serde(borrow)]
    errors: Option<&'a RawValue>,
}

/// Errors beside usable data come back with it. Errors with no data, or with null for the field
/// that was asked for, are a failure.
pub fn reply(status: u16, headers: &HeaderMap, body: Vec<u8>) -> Reply {
    // Servers answer a query that they cannot run with 200, 400 or 422, as they see fit.
    let refused = matches!(status, 400 | 422)
        && serde_json::from_slice::<Response>(&body).is_ok_and(|it| it.errors.is_some());
    if !refused && !(200..300).contains(&status) {
        return edge_payload::reply(status, headers, body);
    }
    let json = String::from_utf8(body).ok().and_then(|mut text| {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        edge_payload::lossless_json(text).ok()
    });
    let response = json.as_ref().filter(|json| json.get().trim_start().starts_with('{'));
    let response = response.and_then(|json| serde_json::from_str::<Response>(json.get()).ok());
    let Response { data, errors } = response.unwrap_or(Response { data: None, errors: None });
    let errors = errors.filter(|errors| !entries(errors).is_empty());

    let reply = match (data, errors) {
        (Some(data), None) if !refused => Reply::success(data.to_owned()),
        (Some(data), Some(errors)) if !refused && !is_hollow(data) => {
            Reply { errors: Some(errors.to_owned()), ..Reply::success(data.to_owned()) }
        }
        (_, Some(errors)) => failure(errors, data).with_status(status).into(),
        _ => {
            let message =
                "The answer is not a whole GraphQL response: JSON with `data` or `errors`.";
            ToolError::new(ToolErrorCode::UpstreamInvalidResponse, message)
                .with_status(status)
                .into()
        }
    };
    reply.with_http(edge_payload::http_info(status, headers))
}

/// Some servers send one error where a list belongs.
fn entries(errors: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(errors.get()).unwrap_or_else(|_| vec![errors])
}

fn is_hollow(data: &RawValue) -> bool {
    let fields = serde_json::from_str::<BTreeMap<String, Option<&RawValue>>>(data.get());
    fields.is_ok_and(|fields| fields.values().all(Option::is_none))
}

fn failure(errors: &RawValue, data: Option<&RawValue>) -> ToolError {
    #[derive(Deserialize)]
    struct Entry {
        message: String,
    }
    let message = |raw: &RawValue| {
        let entry = serde_json::from_str::<Entry>(raw.get()).map(|entry| entry.message);
        let text = entry.or_else(|_| serde_json::from_str(raw.get()));
        format!("{:.500}", text.as_deref().unwrap_or(raw.get()))
    };
    let small = |raw: &RawValue| {
        (raw.get().len() <= ERROR_BYTES).then(|| serde_json::from_str::<Value>(raw.get()).ok())?
    };
    let errors = entries(errors);
    let mut text = errors.iter().take(3).map(|raw| message(raw)).collect::<Vec<_>>().join("; ");
    if errors.len() > 3 {
        text += &format!(" (and {} more)", errors.len() - 3);
    }
    let kept = errors.iter().take(MOST_ERRORS);
    let kept = kept.map(|raw| small(raw).unwrap_or_else(|| message(raw).into()));
    let mut details = Map::from_iter([("errors".to_owned(), kept.collect())]);
    details.extend(data.and_then(small).map(|data| ("data".to_owned(), data)));
    ToolError::new(ToolErrorCode::GraphqlErrors, text).with_details(details.into())
}
