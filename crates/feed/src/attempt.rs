//! One signed request to a receiver.

use edge_model::Millis;
use edge_ports::{Clock, Fault, Http, HttpError, HttpRequest, within};
use http::{HeaderValue, Method};
use secrecy::SecretString;
use url::Url;

use crate::signature::sign;

const SECOND: Millis = 1_000;
const TIMEOUT: Millis = 15 * SECOND;

pub enum Attempt {
    Delivered,
    Gone,
    /// With the wait that the receiver asked for.
    Failed(String, Option<Millis>),
}

pub async fn attempt(
    http: &dyn Http,
    clock: &dyn Clock,
    (url, secrets): (&Url, &[SecretString]),
    id: &str,
    body: &str,
) -> Result<Attempt, Fault> {
    let seconds = clock.now() / SECOND;
    let mut request = HttpRequest::new(Method::POST, url.clone());
    for (name, value) in [
        ("content-type", "application/json"),
        ("webhook-id", id),
        ("webhook-timestamp", &seconds.to_string()),
        ("webhook-signature", &sign(secrets, id, seconds, body)?),
    ] {
        request.headers.insert(name, HeaderValue::from_str(value).map_err(Fault::new)?);
    }
    request.body = Some(body.into());

    let failed = |error: &str| Ok(Attempt::Failed(error.to_owned(), None));
    let response = match within(clock, TIMEOUT, http.send(request)).await {
        Some(Ok(response)) => response,
        None | Some(Err(HttpError::Timeout { .. })) => {
            return failed("The receiver did not answer in time.");
        }
        Some(Err(HttpError::Refused(cause))) => return failed(&cause),
        // The runtime's own message can quote the address, with a token in its query.
        Some(Err(_)) => return failed("The connection to the receiver failed."),
    };
    if response.url != *url || response.status / 100 == 3 {
        return failed("The receiver redirects. Set the webhook to its new address.");
    }
    let asked = response.header("retry-after").and_then(|it| it.trim().parse::<u32>().ok());
    Ok(match response.status {
        200..300 => Attempt::Delivered,
        410 => Attempt::Gone,
        status => Attempt::Failed(
            format!("The receiver answered {status}."),
            asked.map(|seconds| Millis::from(seconds) * SECOND),
        ),
    })
}
