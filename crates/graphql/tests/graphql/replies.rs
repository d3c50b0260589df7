//! Responses into results.

use edge_graphql::reply;
use http::HeaderMap;
use serde_json::{Value, json};

fn result(status: u16, body: &str) -> Value {
    let text = serde_json::to_string(&reply(status, &HeaderMap::new(), body.into())).unwrap();
    serde_json::from_str(&text).unwrap()
}

#[test]
fn data_is_returned_with_large_integers_as_strings() {
    let result = result(200, "\u{feff}{\"data\":{\"a\":9100000000000000001},\"errors\":[]}");
    assert_eq!(
        (&result["ok"], &result["data"]),
        (&json!(true), &json!({"a": "9100000000000000001"}))
    );
    assert_eq!(result.get("errors"), None);
}

#[test]
fn null_with_no_errors_is_an_answer() {
    assert_eq!(result(200, r#"{"data":{"a":null}}"#)["data"], json!({"a": null}));
}

#[test]
fn errors_beside_data_come_back_with_it() {
    let result = result(200, r#"{"data":{"a":{"b":null}},"errors":[{"message":"No b"}]}"#);
    assert_eq!((&result["ok"], &result["data"]), (&json!(true), &json!({"a": {"b": null}})));
    assert_eq!(result["errors"], json!([{"message": "No b"}]));
}

#[test]
fn errors_with_nothing_usable_are_a_failure_with_their_message() {
    for (status, body) in [
        (200, r#"{"errors":[{"message":"No"}]}"#),
        (200, r#"{"data":null,"errors":["No"]}"#),
        (200, r#"{"data":{"a":null},"errors":{"message":"No"}}"#),
        (400, r#"{"errors":[{"message":"No"}]}"#),
    ] {
        let error = &result(status, body)["error"];
        assert_eq!((&error["code"], &error["message"]), (&json!("graphql_errors"), &json!("No")));
        assert_eq!(error["details"]["errors"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_failure_stays_small() {
    let body = json!({"errors": vec![json!({"message": "x".repeat(10_000)}); 100]});
    let error = &result(200, &body.to_string())["error"];
    assert!(error["message"].as_str().unwrap().ends_with("(and 97 more)"));
    assert!(error.to_string().len() < 16_000);
}

#[test]
fn other_answers_keep_their_http_meaning() {
    assert_eq!(
        result(502, r#"{"errors":[{"message":"No"}]}"#)["error"]["code"],
        "upstream_http_error"
    );
    for body in ["<html>", "{\"data\":{", "{}", "[1,2]", ""] {
        assert_eq!(result(200, body)["error"]["code"], "upstream_invalid_response", "{body}");
    }
}
