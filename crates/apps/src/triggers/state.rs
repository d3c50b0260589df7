//! What an App object remembers of its triggers: one row, sealed, since it holds secrets.

use std::collections::BTreeMap;

use edge_model::{AppId, Millis, VersionId};
use edge_ports::{Fault, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Scheduled, Webhook};
use crate::{Author, Surroundings};

/// The table's name carries its format.
const CREATE: &str =
    "CREATE TABLE IF NOT EXISTS triggers_1 (app TEXT PRIMARY KEY, sealed TEXT NOT NULL)";

#[derive(Serialize, Deserialize)]
pub struct State {
    pub app: AppId,
    pub origin: String,
    /// The version whose triggers these are.
    pub active: Option<(VersionId, Author)>,
    pub schedules: BTreeMap<String, Timer>,
    pub webhooks: BTreeMap<String, Hook>,
}

#[derive(Serialize, Deserialize)]
pub struct Timer {
    pub declared: Scheduled,
    pub due_at: Option<Millis>,
    pub last_run: Option<String>,
    pub problem: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Hook {
    /// `None` once the active version lacks it. Its secret stays, for a rollback.
    pub declared: Option<Webhook>,
    pub secret: String,
    pub subscription: Option<Subscription>,
    /// Is in the key of the next run, so that one which a crash hid is found and not repeated.
    pub attempt: u32,
    /// The terms of a `subscribe` that may have taken effect, and so is not sent again.
    pub in_doubt: Option<String>,
    pub problem: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Subscription {
    /// Of all that the service was told.
    pub terms: String,
    pub version: VersionId,
    pub unsubscribe: Option<String>,
    /// What `subscribe` returned.
    pub result: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Trigger")]
pub struct TriggerView {
    name: String,
    /// Its path in the app.
    tool: String,
    /// Null for a webhook.
    schedule: Option<edge_schedule::Schedule>,
    next_at: Option<Millis>,
    /// The `executionId` of a schedule's last run.
    last_run: Option<String>,
    /// Where a webhook's deliveries go.
    url: Option<String>,
    /// Null unless the webhook has a `subscribe`.
    subscribed: Option<bool>,
    problem: Option<String>,
}

impl State {
    pub fn new(app: AppId) -> Self {
        Self {
            app,
            origin: String::new(),
            active: None,
            schedules: BTreeMap::new(),
            webhooks: BTreeMap::new(),
        }
    }

    /// An app that has never had a trigger stores nothing.
    pub fn read(around: &Surroundings) -> Result<Option<Self>, Fault> {
        let database = &around.database;
        if database.run(sql!("SELECT 1 FROM sqlite_master WHERE name = 'triggers_1'"))?.is_empty() {
            return Ok(None);
        }
        let Some(mut row) = database.run(sql!("SELECT app, sealed FROM triggers_1"))?.pop() else {
            return Ok(None);
        };
        let json = around.credential_keys.open_text(&identity(&row.text()?), &row.text()?)?;
        serde_json::from_str(&json).map(Some).map_err(|_| Fault::new("the triggers cannot be read"))
    }

    pub fn write(&self, around: &Surroundings) -> Result<(), Fault> {
        let (app, json) = (self.app.as_str(), serde_json::to_string(self)?);
        let sealed = around.credential_keys.seal_text(&*around.random, &identity(app), &json)?;
        around.database.transaction(vec![
            sql!(CREATE),
            sql!("INSERT OR REPLACE INTO triggers_1 VALUES (?1, ?2)", app, sealed),
        ])
    }

    pub fn url(&self, webhook: &str) -> String {
        format!("{}/api/v1/hooks/{}/{webhook}", self.origin, self.app)
    }

    pub fn views(&self) -> Vec<TriggerView> {
        let schedules = self.schedules.iter().map(|(name, timer)| TriggerView {
            name: name.clone(),
            tool: timer.declared.tool.clone(),
            schedule: Some(timer.declared.schedule.clone()),
            next_at: timer.due_at,
            last_run: timer.last_run.clone(),
            url: None,
            subscribed: None,
            problem: timer.problem.clone(),
        });
        let webhooks = self.webhooks.iter().filter_map(|(name, hook)| {
            let declared = hook.declared.as_ref()?;
            Some(TriggerView {
                name: name.clone(),
                tool: declared.tool.clone(),
                schedule: None,
                next_at: None,
                last_run: None,
                url: Some(self.url(name)),
                subscribed: declared.subscribe.as_ref().map(|_| hook.subscription.is_some()),
                problem: hook.problem.clone(),
            })
        });
        schedules.chain(webhooks).collect()
    }
}

fn identity(app: &str) -> String {
    format!("triggers/{app}")
}
