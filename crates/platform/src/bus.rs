//! Wake-up hints between the replicas of a service, over `LISTEN` and `NOTIFY`.
//!
//! A hint says only that a topic has changed: readers catch up from their tables. Hints are batched and sent outside
//! write transactions, because `NOTIFY` serialises commits. A replica that has heard of no other sends none. Whenever
//! hints may have been missed (on connecting, and when a replica appears or goes quiet), readers are told to look at
//! everything.

use std::{
    collections::{HashMap, HashSet},
    fmt::Display,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use diesel::sql_types::Text;
use diesel_async::{AsyncPgConnection, RunQueryDsl, SimpleAsyncConnection};
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};
use uuid::Uuid;

use crate::db::{Database, statement};

const BATCH_GAP: Duration = Duration::from_millis(10);
const BEAT: Duration = Duration::from_secs(5);
const QUIET_FOR_GONE: Duration = Duration::from_secs(16);
const RECONNECT_GAP: Duration = Duration::from_millis(500);
/// A payload holds 8,000 bytes, and a topic is no longer than a UUID and a short prefix.
const TOPICS_PER_NOTIFY: usize = 128;

pub enum Hint<'a> {
    Topic(&'a str),
    Everything,
}

#[derive(Clone, Default)]
pub struct Bus(Arc<Outbox>);

#[derive(Default)]
struct Outbox {
    has_peers: AtomicBool,
    topics: Mutex<HashSet<String>>,
    filled: Notify,
}

impl Bus {
    /// Tells the other replicas, after the change has been committed. A topic is at most 60 bytes, with no spaces.
    pub fn announce(&self, topic: impl Display) {
        if self.0.has_peers.load(Ordering::SeqCst) {
            self.0.topics.lock().insert(topic.to_string());
            self.0.filled.notify_one();
        }
    }

    /// Exchanges hints with the other replicas until dropped, reconnecting as needed.
    pub async fn run(&self, db: &Database, channel: &str, on_hint: impl Fn(Hint<'_>) + Sync) {
        loop {
            if let Err(error) = self.exchange(db, channel, &on_hint).await {
                tracing::warn!("the {channel} listener lost the database: {error:#}");
            }
            self.0.has_peers.store(false, Ordering::SeqCst);
            tokio::time::sleep(RECONNECT_GAP).await;
        }
    }

    async fn exchange(&self, db: &Database, channel: &str, on_hint: &(impl Fn(Hint<'_>) + Sync)) -> anyhow::Result<()> {
        // A new name for each connection, so that the others know to catch up on what we could not send.
        let me = Uuid::new_v4().simple().to_string();
        let mut conn = db.dedicated().await?;
        conn.batch_execute(&format!("SET synchronous_commit = off; LISTEN {channel}")).await?;
        on_hint(Hint::Everything);

        let mut peers: HashMap<String, Instant> = HashMap::new();
        let mut beat = tokio::time::interval(BEAT);
        let mut next_batch = Instant::now();
        loop {
            let heard = {
                let notifications = std::pin::pin!(conn.notifications_stream());
                tokio::select! {
                    (heard, _) = notifications.into_future() => Some(heard.context("the link closed")??),
                    _ = beat.tick() => None,
                    () = async { tokio::time::sleep_until(next_batch).await; self.0.filled.notified().await } => None,
                }
            };
            let mut company_changed = false;
            if let Some(heard) = heard {
                let mut words = heard.payload.split(' ');
                let Some(sender) = words.next().filter(|sender| *sender != me) else { continue };
                company_changed = peers.insert(sender.to_owned(), Instant::now()).is_none();
                words.for_each(|topic| on_hint(Hint::Topic(topic)));
                if !company_changed {
                    continue;
                }
            }
            let before = peers.len();
            peers.retain(|_, heard_at| heard_at.elapsed() < QUIET_FOR_GONE);
            self.0.has_peers.store(!peers.is_empty(), Ordering::SeqCst);
            if company_changed || peers.len() < before {
                on_hint(Hint::Everything);
            }
            self.send(&mut conn, channel, &me).await?;
            next_batch = Instant::now() + BATCH_GAP;
        }
    }

    /// Sends the waiting topics, or a bare sign of life.
    async fn send(&self, conn: &mut AsyncPgConnection, channel: &str, me: &str) -> anyhow::Result<()> {
        let mut topics = std::mem::take(&mut *self.0.topics.lock()).into_iter().peekable();
        loop {
            let payload = topics.by_ref().take(TOPICS_PER_NOTIFY).fold(me.to_owned(), |all, topic| all + " " + &topic);
            let notify = statement::<()>("SELECT pg_notify($1, $2)").bind::<Text, _>(channel).bind::<Text, _>(payload);
            tokio::time::timeout(QUIET_FOR_GONE, notify.execute(conn)).await??;
            if topics.peek().is_none() {
                return Ok(());
            }
        }
    }
}
