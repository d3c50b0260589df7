//! Operations on accounts.

use crate::accounts::links;
use crate::operation::handler;
use crate::{Operation, accounts};

#[rustfmt::skip]
pub static OPERATIONS: &[Operation] = &[
    operation!("accounts.list", GET "/accounts", "List the accounts", accounts::list),
    operation!("accounts.create", POST "/accounts", "Connect an account to an app", accounts::create,
        description: "As a tool it takes no credentials, and returns a link at which a person enters them.",
        tool: Some(handler!(accounts::hand_off))),
    operation!("accounts.get", GET "/accounts/{id}", "Show an account, without its credentials", accounts::get),
    operation!("accounts.update", PATCH "/accounts/{id}", "Rename an account, or replace its credentials", accounts::update,
        description: "Only a person can replace credentials."),
    operation!("accounts.delete", DELETE "/accounts/{id}", "Delete an account and the rules that name it", accounts::delete),
    operation!("accounts.link", PUT "/apps/{slug}/accounts/{id}", "Link an account to an app, or make it the app's default", links::link,
        description: "The app and the account must have the same provider."),
    operation!("accounts.unlink", DELETE "/apps/{slug}/accounts/{id}", "Unlink an account from an app", links::unlink),
];
