//! The App object: one for each app, holding the contents of its versions and its sessions with an
//! MCP server.

use std::cell::OnceCell;
use std::rc::Rc;

use edge_gate::{Hub, Hubs, Order, Report};
use edge_model::AppId;
use edge_platform::{ObjectDatabase, conversation, object};
use edge_ports::{Fault, Hear, async_trait};
use edge_store::contents::{self, Client, Transport};
use worker::{DurableObject, Env, ObjectNamespace, Request, Response, State, durable_object};

use crate::services::{Isolate, services};

const HUB_PATH: &str = "/mcp";

#[durable_object]
pub struct App {
    state: Rc<State>,
    env: Env,
    database: Rc<ObjectDatabase>,
    hub: OnceCell<Result<Rc<Hub>, Fault>>,
}

impl DurableObject for App {
    fn new(state: State, env: Env) -> Self {
        let database = Rc::new(ObjectDatabase::new(&state));
        Self { state: Rc::new(state), env, database, hub: OnceCell::new() }
    }

    async fn fetch(&self, mut request: Request) -> worker::Result<Response> {
        if request.path() == HUB_PATH {
            let (body, hub) = (request.bytes().await?, self.hub.get_or_init(|| self.hub()).clone());
            let work = async move |tell: conversation::Tell| {
                hub?.serve(serde_json::from_slice(&body)?, &|notice| tell(&notice)).await
            };
            return conversation::answer(&self.state, work).await;
        }
        let erase = async {
            self.hub.get().into_iter().flatten().for_each(|hub| hub.close());
            self.state.storage().delete_all().await.map_err(Fault::new)
        };
        object::serve(request, async |message| {
            contents::serve(&*self.database, message, erase).await
        })
        .await
    }
}

impl App {
    fn hub(&self) -> Result<Rc<Hub>, Fault> {
        let (state, timeout) = (self.state.clone(), Isolate::get(&self.env)?.upstream_timeout);
        let spawn = Box::new(move |task| state.wait_until(task));
        Ok(Hub::new(services(&self.env)?, self.database.clone(), spawn, timeout))
    }
}

/// Reaches each app's object by the app's id.
pub struct AppObjects(pub(crate) ObjectNamespace);

impl AppObjects {
    pub fn versions(namespace: ObjectNamespace) -> Client<Self> {
        Client(Self(namespace))
    }
}

#[async_trait(?Send)]
impl Transport for AppObjects {
    async fn call(&self, app: &AppId, message: &[u8]) -> Result<Vec<u8>, Fault> {
        object::call(&self.0, app.as_str(), message).await
    }
}

#[async_trait(?Send)]
impl Hubs for AppObjects {
    async fn send(&self, app: &AppId, order: &Order, hear: Hear<'_>) -> Result<Report, Fault> {
        conversation::ask(&self.0, (app.as_str(), HUB_PATH), order, hear).await
    }
}
