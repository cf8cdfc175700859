//! Durable jobs, in the `jobs` table of a service's schema.
//!
//! A job commits with the change that needs it, and runs at least once on some replica, so each must be safe to run
//! twice, even at the same time. While it runs, the queue holds a lease on it and no connection. One that keeps failing
//! ends up dead, where people can see it and retry it. A finished one is deleted.

mod queue;
mod worker;

use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};

pub use queue::{JobRecord, JobStatus, enqueue, enqueue_at, list, retry};
pub use worker::{Running, Settings, Waker, Worker};

/// The type is the payload. It holds ids: `run` reads the present state, which may have moved on since.
pub trait Job: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Stored with the payload, such as `refund.pay`.
    const KIND: &'static str;

    /// The service's shared state.
    type Context: Send + Sync + 'static;

    /// An error is tried again later. People will read its text, so that may hold no secret.
    fn run(self, context: &Self::Context) -> impl Future<Output = anyhow::Result<Next>> + Send;
}

/// What becomes of a job that ran without an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Done,
    AgainAt(DateTime<Utc>),
}
