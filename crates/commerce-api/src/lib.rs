//! The Commerce API: products, regional stock, customers, orders, drafts, tickets and the feed of their changes.
//!
//! Every writer locks rows in one order, so none deadlock: draft, customer, order, then stock by SKU and region.

mod access;
mod alerts;
mod allocation;
mod catalog;
mod customers;
mod drafts;
mod feed;
mod import;
mod jobs;
mod orders;
mod payments;
mod refunds;
mod refusal;
mod returns;
mod shipping;
mod shop;
mod tickets;
mod translations;

use std::sync::Arc;

use actix_web::web::Data;
use contract::{NextStep, RefundAction, ReturnAction, TicketAction};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
pub use import::{ImportReport, Tally};
use platform::{db::Database, http::Server, jobs::Worker, settings::Source, tokens::Keys};
use utoipa::{PartialSchema, openapi::OpenApi};
use utoipa_actix_web::service_config::ServiceConfig;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("../../migrations/commerce");

/// What the handlers share.
struct Service {
    db: Database,
    keys: Keys,
    index: catalog::ProductIndex,
    feed: feed::Readers,
    payments: payments::Payments,
}

impl Service {
    fn actor<'a>(&'a self, name: &'a str) -> orders::locked::Actor<'a> {
        orders::locked::Actor { name, draft: None, payments: &self.payments }
    }
}

pub struct Running {
    server: Server,
    service: Data<Service>,
    worker: Arc<Worker<Service>>,
    working: platform::jobs::Running,
}

impl Running {
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Runs one due job on the caller's task, and says whether there was one.
    pub async fn run_job(&self) -> anyhow::Result<bool> {
        Ok(self.worker.step().await?)
    }

    /// Lets requests and jobs in flight finish. Readers waiting on the feed are answered at once.
    pub async fn stop(self) {
        self.service.feed.dismiss();
        tokio::join!(self.server.stop(), self.working.stop());
        self.service.index.close().await;
    }
}

pub async fn migrate(source: &Source) -> anyhow::Result<()> {
    migrated(source).await.map(drop)
}

/// Migrates, then serves on `port` (0 picks a free one).
pub async fn start(source: &Source, port: u16) -> anyhow::Result<Running> {
    let keys = contract::access::service_keys(source)?;
    let payments = payments::Payments::new(source)?;
    let job_settings = source.section("jobs")?;
    let db = migrated(source).await?;
    let index = catalog::ProductIndex::start(source, db.clone()).await?;
    let service = Data::new(Service { db: db.clone(), keys, index, feed: Default::default(), payments });
    let shared = service.clone();
    let server = Server::start(source, port, db, (routes, openapi), move |config| {
        config.app_data(shared.clone());
    })?;
    let worker = Arc::new(jobs::worker(service.clone().into_inner()));
    let working = Arc::clone(&worker).start(&job_settings, service.feed.job_waker());
    Ok(Running { server, service, worker, working })
}

/// Loads a store file straight into the database, all or nothing, whether or not a server is running.
pub async fn import_store(source: &Source, json: &[u8]) -> anyhow::Result<ImportReport> {
    let file = import::parse(json)?;
    import::load(&mut migrated(source).await?.dedicated().await?, &file).await
}

pub fn openapi() -> OpenApi {
    let token = "An HS256 JWT signed with SERVICE_TOKEN_SECRET, which names its customers and scopes.";
    let mut api = platform::http::describe("Counterhand Commerce API", routes, &[("service", token)]);
    // Only the schemas of bodies are gathered from the handlers.
    let others = [
        ("NextStep", NextStep::schema()),
        ("RefundAction", RefundAction::schema()),
        ("ReturnAction", ReturnAction::schema()),
        ("TicketAction", TicketAction::schema()),
    ];
    api.components.get_or_insert_default().schemas.extend(others.map(|(name, schema)| (name.to_owned(), schema)));
    api
}

async fn migrated(source: &Source) -> anyhow::Result<Database> {
    let db = Database::new(&source.section("database")?, "commerce")?;
    platform::db::migrate(&db, MIGRATIONS).await?;
    Ok(db)
}

/// Routes are tried in turn, so the busiest come first.
fn routes(config: &mut ServiceConfig<'_>) {
    config
        .configure(orders::routes)
        .configure(catalog::routes)
        .configure(shop::routes)
        .configure(customers::routes)
        .configure(drafts::routes)
        .configure(alerts::routes)
        .configure(shipping::routes)
        // Before the refunds, whose `{decision}` would match one of these.
        .configure(payments::routes)
        .configure(refunds::routes)
        .configure(returns::routes)
        .configure(tickets::routes)
        .configure(jobs::routes)
        .configure(feed::routes);
}
