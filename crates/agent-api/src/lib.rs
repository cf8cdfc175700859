//! The Agent API: conversations, the model loop, streaming and handoff.

mod account;
mod alerts;
mod app;
mod audit;
mod cards;
mod conversations;
mod desk;
mod handoff;
mod identity;
mod limits;
mod news;
mod schema;
mod settings;
mod shop;
mod storefront;
mod sweep;
mod tools;
mod turn;

use std::{sync::Arc, time::Duration};

use actix_web::web::Data;
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
pub use identity::{accounts::Accounts, customer::CustomerTokens, staff::Role};
use platform::{db::Database, http::Server, settings::Source};
pub use storefront::Demo;
use tokio::task::JoinSet;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::app::App;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("../../migrations/agent");
/// How long turns under way get to finish. One that needs longer is taken over when its lease lapses.
const DRAIN: Duration = Duration::from_secs(20);

fn database(source: &Source) -> anyhow::Result<Database> {
    Database::new(&source.section("database")?, "agent")
}

pub async fn migrate(source: &Source) -> anyhow::Result<()> {
    platform::db::migrate(&database(source)?, MIGRATIONS).await
}

fn routes(config: &mut ServiceConfig<'_>) {
    config.configure(storefront::routes);
    config.configure(conversations::routes::routes);
    config.configure(cards::routes::routes);
    config.configure(handoff::routes);
    config.configure(account::routes);
    config.configure(alerts::routes);
    config.configure(desk::routes);
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    let bearers = [
        (
            "customer",
            "A JWT that the shop signs with CUSTOMER_JWT_SECRET: HS256, `sub` = customer id, `aud` = `customer`, `exp`.",
        ),
        ("staff", "A token from `counterhand token staff`. The desk's page uses its session cookie instead."),
    ];
    let mut api = platform::http::describe("Counterhand Agent API", routes, &bearers);
    api.merge(<conversations::stream::Events as utoipa::OpenApi>::openapi());
    api
}

pub struct Running {
    app: Arc<App>,
    server: Server,
    background: JoinSet<()>,
}

/// Migrates, then serves on `port` (0 picks a free one).
pub async fn start(source: &Source, port: u16, demo: Option<Demo>) -> anyhow::Result<Running> {
    let app = Arc::new(App::new(source, database(source)?, demo)?);
    platform::db::migrate(&app.db, MIGRATIONS).await?;

    let state = Data::from(Arc::clone(&app));
    let server = Server::start(source, port, app.db.clone(), (routes, openapi), move |config| {
        config.app_data(state.clone()).configure(web::configure);
    })?;
    let mut background = JoinSet::new();
    background.spawn(sweep::run(Arc::clone(&app)));
    background.spawn(news::follow(Arc::clone(&app)));
    background.spawn({
        let app = Arc::clone(&app);
        async move { app.hub.run(&app.db).await }
    });
    Ok(Running { app, server, background })
}

impl Running {
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// One line for the operator about the chat model, or the lack of one.
    pub fn model_status(&self) -> String {
        match &self.app.model {
            Some(model) => model.name().to_owned(),
            None => "none is set. Product search, the cards' buttons and staff still work. \
                     To add one, set LLM_API_KEY, LLM_BASE_URL and LLM_MODEL."
                .to_owned(),
        }
    }

    pub async fn stop(mut self) {
        self.app.tasks.close();
        if tokio::time::timeout(DRAIN, self.app.tasks.wait()).await.is_err() {
            tracing::warn!("stopping with work under way; it resumes on another replica or the next start");
        }
        self.background.shutdown().await;
        self.app.hub.close();
        self.server.stop().await;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn proto_matches_the_code() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/agent.json");
        testkit::assert_matches_file(path, super::openapi().to_pretty_json().unwrap() + "\n");
    }
}
