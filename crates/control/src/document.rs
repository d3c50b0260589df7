//! The OpenAPI document of the HTTP API. `openapi.json` is a copy of it.

use edge_model::Effect;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::access::Access;
use crate::error::Failure;
use crate::{Operation, operations};

pub const HEALTH_PATH: &str = "/healthz";
pub const DOCUMENT_PATH: &str = "/api/v1/openapi.json";

pub fn document() -> Value {
    let mut outputs = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .for_serialize()
        .into_generator();
    let failure = content("The request failed.", outputs.subschema_for::<Failure<'_>>().into());

    let mut paths = Map::new();
    let public = [
        (HEALTH_PATH, "health.get", "Check that the installation is up and has its secrets"),
        (DOCUMENT_PATH, "openapi.get", "Read this document"),
    ];
    for (path, name, summary) in public {
        let responses = responses(json!({ "type": "object" }));
        let get = json!({
            "operationId": name, "summary": summary, "security": [], "responses": responses,
        });
        paths.insert(path.into(), json!({ "get": get }));
    }
    for operation in operations() {
        if let Value::Object(item) = paths.entry(operation.path).or_insert(json!({})) {
            let method = operation.method.as_str().to_ascii_lowercase();
            item.insert(method, describe(operation, &mut outputs));
        }
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Executor Edge", "version": "1" },
        "servers": [{ "url": "/" }],
        "security": [{ "key": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "key": { "type": "http", "scheme": "bearer" } },
            "responses": { "Failure": failure },
            "schemas": outputs.take_definitions(true),
        },
    })
}

fn describe(operation: &Operation, outputs: &mut SchemaGenerator) -> Value {
    let inline = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut input = (operation.handler.input)(&mut inline.into_generator());
    let mut take = |key| input.remove(key).unwrap_or_default();
    let properties: Map<_, _> = serde_json::from_value(take("properties")).unwrap_or_default();
    let mut required: Vec<String> = serde_json::from_value(take("required")).unwrap_or_default();

    let (mut parameters, mut body) = (Vec::new(), Map::new());
    for (name, schema) in properties {
        let in_path = operation.path.contains(&format!("{{{name}}}"));
        if operation.has_body() && !in_path {
            body.insert(name, schema);
            continue;
        }
        parameters.push(json!({
            "name": name,
            "in": if in_path { "path" } else { "query" },
            "required": required.contains(&name),
            "schema": schema,
        }));
        required.retain(|other| *other != name);
    }

    let callers = match (operation.access, operation.effect()) {
        (Access::Admin, _) => "admin",
        (Access::Member, Effect::Write) => "person",
        (Access::Member, Effect::Read) => "person or agent",
    };
    let has_fields = !body.is_empty();
    let schema = json!({
        "type": "object", "properties": body, "required": required, "additionalProperties": false,
    });
    let request_body = has_fields.then(|| {
        let content = json!({ "application/json": { "schema": schema } });
        json!({ "required": !required.is_empty(), "content": content })
    });
    let mut described = json!({
        "operationId": operation.name,
        "tags": [operation.name.split('.').next()],
        "summary": operation.summary,
        "description": Some(operation.description).filter(|text| !text.is_empty()),
        "x-callers": callers,
        "x-tool": operation.tool.is_some(),
        "parameters": Some(parameters).filter(|all| !all.is_empty()),
        "requestBody": request_body,
        "responses": responses((operation.handler.output)(outputs).into()),
    });
    if let Value::Object(fields) = &mut described {
        fields.retain(|_, value| !value.is_null());
    }
    described
}

fn responses(success: Value) -> Value {
    json!({
        "200": content("Success.", success),
        "default": { "$ref": "#/components/responses/Failure" },
    })
}

fn content(description: &str, schema: Value) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}
