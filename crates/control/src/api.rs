//! An operation, called over HTTP.

use edge_import::protocol::ENVELOPE_BYTES;
use edge_model::Caller;
use edge_model::limits::MIB;
use edge_ports::Body;
use futures::StreamExt;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::access::{Channel, Request};
use crate::error::Result;
use crate::{ApiError, Control, ErrorCode, Operation};

pub struct HttpInput {
    /// The path's parameters, decoded.
    pub path: Vec<(String, String)>,
    pub query: String,
    pub body: Body,
    /// The `Content-Length`.
    pub length: Option<usize>,
}

impl Control {
    /// The JSON of a successful answer. The body is read only once the caller has been let in.
    pub async fn serve(
        &self,
        caller: &Caller,
        operation: &Operation,
        input: HttpInput,
    ) -> Result<Box<RawValue>> {
        let request = Request::admit(self, caller, operation, Channel::Http)?;
        let HttpInput { path, query, body, length } = input;
        let mut fields = Map::new();
        if !operation.has_body() {
            for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
                add(&mut fields, &name, value.into())?;
            }
        } else if !query.is_empty() {
            return Err(ApiError::invalid("This operation takes a JSON body, and no query."));
        } else if operation.takes_source && length.is_none_or(|length| length > ENVELOPE_BYTES) {
            let (rest, text) = self.importer().receive(body, length).await?;
            request.text.set(text);
            fields = object(&rest)?;
        } else {
            fields = object(&buffer(body, length).await?)?;
        }
        for (name, value) in path {
            add(&mut fields, &name, value.into())?;
        }
        operation.run(operation.handler, &request, fields.into()).await
    }
}

fn add(fields: &mut Map<String, Value>, name: &str, value: Value) -> Result<()> {
    if *fields.entry(name).or_insert(value.clone()) == value {
        return Ok(());
    }
    Err(ApiError::invalid(format!("`{name:.100}` is given twice, with different values.")))
}

async fn buffer(mut body: Body, length: Option<usize>) -> Result<Vec<u8>> {
    let check = |size: usize| {
        let limit = ENVELOPE_BYTES / MIB;
        (size <= ENVELOPE_BYTES).then_some(()).ok_or_else(|| {
            let message = format!("The request body is larger than the limit of {limit} MiB.");
            ApiError::new(ErrorCode::TooLarge, message)
        })
    };
    check(length.unwrap_or(0))?;
    let mut bytes = Vec::new();
    while let Some(chunk) = body.next().await {
        bytes.extend(chunk.map_err(|_| ApiError::invalid("The request body broke off."))?);
        check(bytes.len())?;
    }
    Ok(bytes)
}

fn object(body: &[u8]) -> Result<Map<String, Value>> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if body.trim_ascii().is_empty() {
        return Ok(Map::new());
    }
    match serde_json::from_slice(body) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(ApiError::invalid("The request body must be a JSON object.")),
        Err(error) => {
            let message = format!("The request body is not valid JSON: {error}.");
            Err(ApiError::new(ErrorCode::InvalidJson, message))
        }
    }
}
