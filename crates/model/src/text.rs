//! Shortening what is shown, with a note that says so.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// At most `limit` characters of `text`.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit).and_then(|(at, _)| text.split_at_checked(at)) {
        Some((head, rest)) => format!("{head}… ({} more characters)", rest.chars().count()).into(),
        None => text.into(),
    }
}

/// Cuts each string by itself, so that padding one field cannot hide another.
pub fn shorten_strings(json: &RawValue, limit: usize) -> Box<RawValue> {
    // The JSON parser has bounded the depth.
    fn shorten(value: &mut Value, limit: usize) {
        match value {
            Value::String(text) => *text = cut(text, limit).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| shorten(item, limit)),
            Value::Object(fields) => fields.values_mut().for_each(|field| shorten(field, limit)),
            _ => {}
        }
    }
    let shortened = serde_json::from_str(json.get()).and_then(|mut value| {
        shorten(&mut value, limit);
        to_raw_value(&value)
    });
    shortened.unwrap_or_else(|_| json.to_owned())
}
