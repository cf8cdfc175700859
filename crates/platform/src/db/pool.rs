//! The connection pool. It drops dead connections without spending a test query on live ones.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use deadpool::managed::{Manager, Metrics, Object, Pool, RecycleError, RecycleResult};
use diesel_async::{AsyncPgConnection, pooled_connection::PoolableConnection};
use tokio::task::JoinHandle;

use super::{Settings, connect::Connector, unavailable};
use crate::Problem;

const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Database {
    pool: Pool<Connector>,
    pub(super) schema: &'static str,
}

/// Goes back to the pool when dropped. Hold none across a call to a model or another service.
pub struct Connection(Object<Connector>);

impl Database {
    /// Connects lazily, to `schema` alone.
    pub fn new(settings: &Settings, schema: &'static str) -> anyhow::Result<Self> {
        let pool = Pool::builder(Connector::new(settings, schema)?).max_size(settings.pool_size.get()).build()?;
        Ok(Self { pool, schema })
    }

    pub async fn conn(&self) -> Result<Connection, Problem> {
        match tokio::time::timeout(CHECKOUT_TIMEOUT, self.pool.get()).await {
            Ok(Ok(object)) => Ok(Connection(object)),
            Ok(Err(error)) => Err(unavailable(error)),
            Err(_) => Err(unavailable("no connection became free")),
        }
    }

    /// A connection outside the pool, for work that keeps session state or runs long.
    pub async fn dedicated(&self) -> anyhow::Result<AsyncPgConnection> {
        use anyhow::Context;
        self.pool.manager().connect_listener().await.context("cannot connect to PostgreSQL; check DATABASE_URL")
    }
}

impl Manager for Connector {
    type Type = (AsyncPgConnection, JoinHandle<()>);
    type Error = String;

    async fn create(&self) -> Result<Self::Type, String> {
        self.connect().await.map_err(|error| format!("{error:#}"))
    }

    async fn recycle(&self, (conn, driver): &mut Self::Type, _: &Metrics) -> RecycleResult<String> {
        // `is_broken` covers a transaction whose future was dropped half-way.
        if driver.is_finished() || conn.is_broken() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}

impl Deref for Connection {
    type Target = AsyncPgConnection;

    fn deref(&self) -> &AsyncPgConnection {
        &self.0.0
    }
}

impl DerefMut for Connection {
    fn deref_mut(&mut self) -> &mut AsyncPgConnection {
        &mut self.0.0
    }
}
