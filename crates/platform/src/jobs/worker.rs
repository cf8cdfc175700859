//! Runs due jobs, several at once. While idle it holds no connection and sleeps until it is woken or a job falls due.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use anyhow::{Context as _, anyhow, ensure};
use futures_util::{FutureExt, future::BoxFuture};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::Notify,
    task::{JoinHandle, JoinSet},
};
use tokio_util::sync::CancellationToken;

use super::{
    Job, Next,
    queue::{self, Lease, MAX_ATTEMPTS},
};
use crate::{Problem, db::Database};

const TIME_LIMIT: Duration = Duration::from_secs(90);
/// Longer than the time limit, so that only a dead or frozen worker loses its job.
const LEASE: Duration = Duration::from_secs(120);
/// How soon a job that another process enqueued is seen. It costs less than a listening connection.
const RECHECK: Duration = Duration::from_secs(5);
/// A job that is due and was not taken is being taken by another worker.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);
const TIME_TO_FINISH: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many jobs run at once. With 0, this replica leaves them to the others.
    pub concurrency: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { concurrency: 8 }
    }
}

#[derive(Clone, Default)]
pub struct Waker(Arc<Notify>);

impl Waker {
    /// Call after a transaction that may have enqueued a job has committed.
    pub fn wake(&self) {
        self.0.notify_one();
    }
}

type Runner<C> = for<'a> fn(Value, &'a C) -> BoxFuture<'a, anyhow::Result<Next>>;

pub struct Worker<C> {
    db: Database,
    context: Arc<C>,
    runners: HashMap<&'static str, Runner<C>>,
    after_each: fn(&C),
}

impl<C: Send + Sync + 'static> Worker<C> {
    /// `after_each` is called when a job has run, to wake whoever waits for what it may have committed.
    pub fn new(db: Database, context: Arc<C>, after_each: fn(&C)) -> Self {
        Self { db, context, runners: HashMap::new(), after_each }
    }

    #[must_use]
    pub fn register<J: Job<Context = C>>(mut self) -> Self {
        let earlier = self.runners.insert(J::KIND, |payload, context| {
            Box::pin(async move {
                serde_json::from_value::<J>(payload).context("the payload is unreadable")?.run(context).await
            })
        });
        debug_assert!(earlier.is_none(), "two jobs have the kind {}", J::KIND);
        self
    }

    /// Runs one due job to its end, and says whether there was one.
    pub async fn step(&self) -> Result<bool, Problem> {
        let Some(lease) = self.take().await? else { return Ok(false) };
        self.record(&lease, self.attempt(&lease).await).await?;
        Ok(true)
    }

    pub fn start(self: Arc<Self>, settings: &Settings, waker: Waker) -> Running {
        let stopping = CancellationToken::new();
        let task = tokio::spawn(self.work(settings.concurrency, waker, stopping.clone()));
        Running { stopping, task }
    }

    async fn work(self: Arc<Self>, concurrency: usize, waker: Waker, stopping: CancellationToken) {
        let mut running = JoinSet::new();
        while !stopping.is_cancelled() {
            let pause = self.fill(&mut running, concurrency, &stopping).await.unwrap_or(RECHECK);
            tokio::select! {
                () = waker.0.notified() => {}
                Some(_) = running.join_next() => {}
                () = tokio::time::sleep(pause) => {}
                () = stopping.cancelled() => {}
            }
        }
        while running.join_next().await.is_some() {}
    }

    /// Starts due jobs while there is room, and says how long to sleep. A problem has logged its own cause.
    async fn fill(
        self: &Arc<Self>,
        running: &mut JoinSet<Result<(), Problem>>,
        concurrency: usize,
        stopping: &CancellationToken,
    ) -> Result<Duration, Problem> {
        while running.len() < concurrency {
            // Asked first, so that an idle worker makes one read and no write.
            let wait = queue::next_due(&mut *self.db.conn().await?, &self.kinds()).await?.unwrap_or(RECHECK);
            let lease = if wait.is_zero() { self.take().await? } else { None };
            let Some(lease) = lease else { return Ok(wait.clamp(SHORTEST_SLEEP, RECHECK)) };
            running.spawn(Arc::clone(self).run(lease, stopping.clone()));
        }
        Ok(RECHECK)
    }

    async fn run(self: Arc<Self>, lease: Lease, stopping: CancellationToken) -> Result<(), Problem> {
        let out_of_time = async {
            stopping.cancelled().await;
            tokio::time::sleep(TIME_TO_FINISH).await;
        };
        tokio::select! {
            outcome = self.attempt(&lease) => self.record(&lease, outcome).await,
            () = out_of_time => Ok(lease.release(&mut *self.db.conn().await?).await?),
        }
    }

    fn kinds(&self) -> Vec<&'static str> {
        self.runners.keys().copied().collect()
    }

    async fn take(&self) -> Result<Option<Lease>, Problem> {
        Ok(queue::take(&mut *self.db.conn().await?, &self.kinds(), LEASE).await?)
    }

    async fn attempt(&self, lease: &Lease) -> anyhow::Result<Next> {
        ensure!(lease.attempts <= MAX_ATTEMPTS, "its process ended while it was running");
        let runner = self.runners.get(lease.kind.as_str()).context("its kind is unknown")?;
        let run = AssertUnwindSafe(runner(lease.payload.clone(), &self.context)).catch_unwind();
        let ended = tokio::time::timeout(TIME_LIMIT, run).await.context("it ran out of time")?;
        ended.map_err(|_| anyhow!("it panicked"))?
    }

    async fn record(&self, lease: &Lease, outcome: anyhow::Result<Next>) -> Result<(), Problem> {
        (self.after_each)(&self.context);
        let mut conn = self.db.conn().await?;
        let error = match outcome {
            Ok(next) => return Ok(lease.succeed(&mut conn, next).await?),
            Err(error) => format!("{error:#}"),
        };
        if lease.attempts < MAX_ATTEMPTS {
            tracing::warn!(job = %lease.id, kind = lease.kind, "a job failed and will be tried again: {error}");
        } else {
            tracing::error!(job = %lease.id, kind = lease.kind, "a job is dead until someone retries it: {error}");
        }
        Ok(lease.fail(&mut conn, &error).await?)
    }
}

pub struct Running {
    stopping: CancellationToken,
    task: JoinHandle<()>,
}

impl Running {
    /// Gives running jobs a few seconds, then hands them back to the queue.
    pub async fn stop(mut self) {
        self.stopping.cancel();
        // With the database away, their leases lapse instead.
        if tokio::time::timeout(TIME_TO_FINISH * 2, &mut self.task).await.is_err() {
            self.task.abort();
        }
    }
}
