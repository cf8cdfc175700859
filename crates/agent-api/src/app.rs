//! What every handler and task shares. Nothing here is more than a cache of PostgreSQL.

use std::{sync::Arc, time::Duration};

use contract::{access::service_keys, client::Commerce};
use llm::ChatModel;
use platform::{Problem, db::Database, settings::Source};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::{
    conversations::hub::Hub, identity::customer::CustomerTokens, limits::Limits, settings, shop::ShopCache,
    storefront::Demo, tools::Toolbox,
};

pub struct App {
    pub db: Database,
    pub commerce: Commerce,
    pub customer_tokens: CustomerTokens,
    pub model: Option<ChatModel>,
    pub tools: Toolbox,
    pub turn: settings::Turn,
    pub limits: Limits,
    pub hub: Hub,
    pub shop: ShopCache,
    pub demo: Option<Demo>,
    /// Work that a stop waits for.
    pub tasks: TaskTracker,
}

impl App {
    pub fn new(source: &Source, db: Database, demo: Option<Demo>) -> anyhow::Result<Self> {
        let commerce = Commerce::new(source.required("COMMERCE_URL")?, service_keys(source)?)?;
        let turn: settings::Turn = source.section("turn")?;
        Ok(Self {
            db,
            shop: ShopCache::new(commerce.clone()),
            commerce,
            customer_tokens: CustomerTokens::new(source)?,
            model: ChatModel::new(&source.section("llm")?)?,
            tools: Toolbox::new(turn.tools.as_deref())?,
            turn,
            limits: Limits::new(source.section("limits")?),
            hub: Hub::default(),
            demo,
            tasks: TaskTracker::new(),
        })
    }

    pub fn lease_time(&self) -> Duration {
        Duration::from_secs(self.turn.lease_seconds.get().into())
    }

    /// Runs a write of several steps to its end, even if the caller hangs up and its handler is dropped.
    pub async fn see_through<T, F>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) -> Result<T, Problem>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Problem>> + Send + 'static,
    {
        self.tasks.spawn(work(Arc::clone(self)).in_current_span()).await.map_err(Problem::internal)?
    }
}
