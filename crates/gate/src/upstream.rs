//! Sends a call over HTTP, and judges what came of it.

use std::pin::pin;
use std::rc::Rc;

use edge_budget::{Budget, Lease};
use edge_control::Control;
use edge_model::limits::UPSTREAM_BYTES;
use edge_model::run::Outcome;
use edge_model::{AccountId, Caller, Effect, HttpInfo, Reply, ToolError, ToolErrorCode};
use edge_ports::{Http, HttpError, HttpRequest, HttpResponse, async_trait};
use edge_runner::{Finished, Line, Outbound, Sent};
use futures::StreamExt;
use futures::future::{Either, select};
use http::HeaderMap;

/// A body up to this size is read without asking the budget.
pub(crate) const SMALL_BODY: usize = 128 * 1024;
/// A body is in memory as bytes, as a reply and as a sealed journal entry.
pub(crate) const COPIES: usize = 3;

pub(crate) type Decode = fn(u16, &HeaderMap, Vec<u8>) -> Reply;

pub(crate) struct Upstream {
    pub control: Rc<Control>,
    pub caller: Caller,
    pub account: Option<AccountId>,
    pub effect: Effect,
    pub request: HttpRequest,
    pub decode: Decode,
}

#[async_trait(?Send)]
impl Outbound for Upstream {
    async fn send(self: Box<Self>, line: Line<'_>) -> Sent {
        // HTTP cannot take a write back, so its answer is always waited for.
        if self.effect == Effect::Write {
            return self.exchange().await;
        }
        match select(pin!(self.exchange()), line.unwanted).await {
            Either::Left((sent, _)) => sent,
            Either::Right(_) => Sent::Finished(unanswered(
                HttpError::Broken("the run has ended".into()),
                Effect::Read,
            )),
        }
    }
}

impl Upstream {
    async fn exchange(self) -> Sent {
        let Self { control, caller, account, effect, request, decode } = self;
        let connection = control.connection(&caller, account.as_ref(), effect);
        let explained = |mut finished: Finished| {
            finished.reply.error = finished.reply.error.map(|error| connection.explain(error));
            Sent::Finished(finished)
        };
        let mut response = match connection.send(request).await {
            Ok(response) => response,
            Err(error) => return explained(unanswered(error, effect)),
        };
        let mut lease = None;
        let body = read(&mut response, &control.budget, &mut lease).await;
        let (status, headers) = (response.status, &response.headers);
        let http = || edge_payload::http_info(status, headers);
        let reply = match body {
            Ok(_) if status == 303 => Reply::success(Box::default()).with_http(http()),
            Ok(body) => decode(status, headers, body),
            Err(error) => {
                Reply::from(ToolError::from(&error).with_status(status)).with_http(http())
            }
        };
        let (outcome, reply) = match effect {
            Effect::Read => (if reply.ok { Outcome::Done } else { Outcome::Failed }, reply),
            Effect::Write => judge_write(status, reply),
        };
        explained(Finished { outcome, reply, lease })
    }
}

/// Reserves once for the whole of a large body, so that readers never hold a part and wait.
async fn read(
    response: &mut HttpResponse,
    budget: &Rc<Budget>,
    lease: &mut Option<Lease>,
) -> Result<Vec<u8>, HttpError> {
    let too_large = HttpError::TooLarge { limit: UPSTREAM_BYTES };
    let length = response.header("content-length").and_then(|text| text.parse::<usize>().ok());
    let length = length.filter(|_| response.header("content-encoding").is_none());
    let mut body = Vec::new();
    while let Some(chunk) = response.body.next().await {
        let chunk = chunk?;
        if length.unwrap_or(0).max(body.len() + chunk.len()) > UPSTREAM_BYTES {
            return Err(too_large);
        }
        body.extend_from_slice(&chunk);
        if lease.is_none() && body.len() > SMALL_BODY {
            let reserved = budget.reserve(length.unwrap_or(UPSTREAM_BYTES) * COPIES).await;
            *lease = Some(reserved.map_err(|busy| HttpError::Broken(busy.to_string()))?);
            body.reserve_exact(length.unwrap_or(0).saturating_sub(body.len()));
        }
    }
    Ok(body)
}

/// A call that got no status.
pub(crate) fn unanswered(error: HttpError, effect: Effect) -> Finished {
    let reply = Reply::from(ToolError::from(&error));
    if effect == Effect::Write && !matches!(error, HttpError::Refused(_)) {
        Finished { outcome: Outcome::Unknown, reply: unknown(reply), lease: None }
    } else {
        Finished { outcome: Outcome::Failed, reply, lease: None }
    }
}

fn judge_write(status: u16, mut reply: Reply) -> (Outcome, Reply) {
    match (status, &mut reply.error) {
        (_, None) => (Outcome::Done, reply),
        _ if HttpInfo::is_inconclusive(status) => (Outcome::Unknown, unknown(reply)),
        (200..=299 | 303, Some(error)) if error.code != ToolErrorCode::GraphqlErrors => {
            error.message = format!(
                "The write was accepted, so do not send it again. Its answer is lost: {}",
                error.message
            );
            error.retryable = Some(false);
            (Outcome::Done, reply)
        }
        (429 | 503, _) => (Outcome::Failed, reply),
        (_, Some(error)) => {
            error.retryable = Some(false);
            (Outcome::Failed, reply)
        }
    }
}

pub(crate) fn unknown(mut reply: Reply) -> Reply {
    if let Some(error) = &mut reply.error {
        error.code = ToolErrorCode::OutcomeUnknown;
        error.retryable = Some(false);
        error.message = format!(
            "The write may or may not have taken effect, so check before you send it again: {}",
            error.message
        );
    }
    reply
}

#[cfg(test)]
mod tests {
    use super::{HeaderMap, Outcome, ToolErrorCode, judge_write};

    fn judged(status: u16, body: &str) -> (Outcome, Option<ToolErrorCode>) {
        let mut headers = HeaderMap::new();
        headers.insert("content-type", "application/json".parse().unwrap());
        let (outcome, reply) =
            judge_write(status, edge_payload::reply(status, &headers, body.into()));
        (outcome, reply.error.map(|error| error.code))
    }

    #[test]
    fn a_gateways_error_leaves_a_write_unknown() {
        for status in [502, 504, 524] {
            assert_eq!(
                judged(status, "{}"),
                (Outcome::Unknown, Some(ToolErrorCode::OutcomeUnknown))
            );
        }
        assert_eq!(judged(422, "{}"), (Outcome::Failed, Some(ToolErrorCode::UpstreamHttpError)));
    }

    #[test]
    fn an_accepted_write_is_done_even_if_its_answer_is_unreadable() {
        assert_eq!(judged(201, "{}"), (Outcome::Done, None));
        let cut = (Outcome::Done, Some(ToolErrorCode::UpstreamInvalidResponse));
        assert_eq!(judged(201, r#"{"id":"#), cut);
    }
}
