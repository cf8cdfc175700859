//! The made-up shop behind `up --demo`.

mod store;

use agent_api::{Accounts, Demo, Role};
use anyhow::Context;
use platform::settings::Source;

pub const STAFF_NAME: &str = "demo";

/// Loads the shop, dated from today, and makes sure that the desk login works.
pub async fn prepare(source: &Source, password: &str) -> anyhow::Result<Demo> {
    let file = store::store_file(chrono::Utc::now())?;
    commerce_api::import_store(source, &file).await.context("cannot load the demo shop")?;

    let accounts = Accounts::open(source).await?;
    if accounts.check_password(STAFF_NAME, password).await?.is_none() {
        accounts.set_password(&accounts.ensure(STAFF_NAME, Some(Role::Admin)).await?, password).await?;
    }
    Ok(serde_json::from_str(include_str!("guide.json"))?)
}
