//! The App object: one for each app, holding the contents of its versions.

use edge_model::AppId;
use edge_platform::{ObjectDatabase, object};
use edge_ports::{Fault, async_trait};
use edge_store::contents::{self, Client, Transport};
use worker::{DurableObject, Env, ObjectNamespace, Request, Response, State, durable_object};

#[durable_object]
pub struct App {
    state: State,
    database: ObjectDatabase,
}

impl DurableObject for App {
    fn new(state: State, _: Env) -> Self {
        Self { database: ObjectDatabase::new(&state), state }
    }

    async fn fetch(&self, request: Request) -> worker::Result<Response> {
        let erase = async { self.state.storage().delete_all().await.map_err(Fault::new) };
        object::serve(request, async |message| {
            contents::serve(&self.database, message, erase).await
        })
        .await
    }
}

/// Reaches each app's object by the app's id.
pub struct AppObjects(ObjectNamespace);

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
