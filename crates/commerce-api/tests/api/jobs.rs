//! The queue, with a kind of job of the tests' own beside the service's.

use std::sync::{Arc, Mutex};

use chrono::{Duration, Utc};
use diesel_async::AsyncConnection;
use platform::{
    Problem,
    db::Database,
    jobs::{self, Job, Next, Settings, Waker, Worker},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use testkit::eventually;
use tokio::sync::Notify;

use crate::shop::{Shop, each};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Chore {
    Succeed(u32),
    Fail,
    Panic,
    Repeat,
    WaitForGate,
}

#[derive(Default)]
struct Log {
    started: Mutex<Vec<Chore>>,
    gate: Notify,
}

impl Job for Chore {
    const KIND: &'static str = "chore";
    type Context = Log;

    async fn run(self, log: &Log) -> anyhow::Result<Next> {
        log.started.lock().unwrap().push(self);
        match self {
            Self::Succeed(_) => {}
            Self::Fail => anyhow::bail!("the bank is shut"),
            Self::Panic => panic!("a made-up fault"),
            Self::Repeat => return Ok(Next::AgainAt(Utc::now() + Duration::hours(1))),
            Self::WaitForGate => log.gate.notified().await,
        }
        Ok(Next::Done)
    }
}

struct Queue {
    shop: Shop,
    db: Database,
    log: Arc<Log>,
    worker: Arc<Worker<Log>>,
}

impl Queue {
    /// Its pool has one connection, so a job that kept it would stop all the others.
    async fn of(chores: impl IntoIterator<Item = Chore>) -> Self {
        let shop = Shop::empty().await;
        let source = shop.source.clone().or("COUNTERHAND_DATABASE__POOL_SIZE", "1");
        let db = Database::new(&source.section("database").unwrap(), "commerce").unwrap();
        for chore in chores {
            jobs::enqueue(&mut db.conn().await.unwrap(), &chore).await.unwrap();
        }
        let log = Arc::<Log>::default();
        let worker = Arc::new(Worker::new(db.clone(), log.clone(), |_| {}).register::<Chore>());
        Self { shop, db, log, worker }
    }

    fn start(&self) -> jobs::Running {
        self.worker.clone().start(&Settings::default(), Waker::default())
    }

    fn started(&self) -> Vec<Chore> {
        self.log.started.lock().unwrap().clone()
    }

    async fn listed(&self, query: &str) -> Value {
        let mut jobs = self.shop.api.get(&format!("/v1/jobs{query}")).await.ok()["items"].take();
        jobs.as_array_mut().unwrap().retain(|job| job["kind"] == "chore");
        jobs
    }

    async fn await_statuses(&self, statuses: Value) {
        eventually("the statuses", async || (each(&self.listed("").await, "status") == statuses).then_some(())).await;
    }

    async fn make_due(&self) {
        self.shop.db.execute("UPDATE jobs SET run_at = now() WHERE status <> 'dead' AND kind = 'chore'").await;
    }
}

#[tokio::test]
async fn a_job_exists_only_if_its_transaction_commits_and_waits_for_its_time() {
    let queue = Queue::of([Chore::Repeat]).await;
    let mut conn = queue.db.conn().await.unwrap();
    let rolled_back = conn.transaction(async |conn| {
        jobs::enqueue(conn, &Chore::Succeed(1)).await?;
        Err::<(), _>(Problem::conflict("refused", "Refused."))
    });
    rolled_back.await.unwrap_err();
    jobs::enqueue_at(&mut conn, &Chore::Succeed(2), Utc::now() + Duration::hours(1)).await.unwrap();
    drop(conn);

    while queue.worker.step().await.unwrap() {}
    assert_eq!(queue.started(), [Chore::Repeat]);
    queue.make_due().await;
    while queue.worker.step().await.unwrap() {}
    assert_eq!(queue.started().len(), 3);
    assert_eq!(each(&queue.listed("?status=waiting").await, "payload"), json!(["Repeat"]));
}

#[tokio::test]
async fn a_failing_job_backs_off_then_dies_and_can_be_retried() {
    let queue = Queue::of([Chore::Fail]).await;
    let gap = "SELECT date_part('epoch', run_at - now()) AS seconds FROM jobs WHERE kind = 'chore'";
    let mut gaps = Vec::new();
    while queue.worker.step().await.unwrap() {
        gaps.push(queue.shop.db.query_json(gap).await[0]["seconds"].as_f64());
        queue.make_due().await;
    }
    assert_eq!((gaps.len(), gaps[59]), (60, None));
    assert!(gaps[0] <= Some(2.0) && gaps[12] != gaps[13], "{gaps:?}");
    assert!(gaps[12..59].iter().all(|gap| (1700.0..=3600.0).contains(&gap.unwrap())), "{gaps:?}");
    let dead = queue.listed("?status=dead").await[0].take();
    assert_eq!(dead["last_error"], "the bank is shut");

    for _ in 0..2 {
        queue.shop.api.post(&format!("/v1/jobs/{}/retry", dead["id"].as_str().unwrap()), json!({})).await.ok();
    }
    assert!(queue.worker.step().await.unwrap());
    let job = queue.listed("?status=failing").await[0].take();
    assert_eq!((&job["attempts"], &job["retried_by"]), (&json!(1), &json!("internal")));
}

#[tokio::test]
async fn rival_workers_run_each_job_once_past_a_slow_one_and_a_panic() {
    let chores: Vec<_> = (0..40).map(Chore::Succeed).chain([Chore::WaitForGate]).collect();
    let queue = Queue::of([Chore::Panic].into_iter().chain(chores.iter().rev().copied())).await;
    let _workers = (queue.start(), queue.start());
    queue.await_statuses(json!(["failing", "running"])).await;
    let mut started = queue.started();
    started.retain(|chore| *chore != Chore::Panic);
    started.sort();
    assert_eq!(started, chores);
    queue.log.gate.notify_one();
    queue.await_statuses(json!(["failing"])).await;
}

#[tokio::test]
async fn a_lapsed_lease_passes_to_another_worker_and_stopping_hands_the_job_back() {
    let queue = Queue::of([Chore::WaitForGate]).await;
    let frozen = queue.worker.clone();
    let frozen = tokio::spawn(async move { frozen.step().await });
    eventually("the first run", async || (queue.started().len() == 1).then_some(())).await;
    assert!(!queue.worker.step().await.unwrap());

    queue.make_due().await;
    let successor = queue.start();
    eventually("the second run", async || (queue.started().len() == 2).then_some(())).await;
    queue.log.gate.notify_one();
    frozen.await.unwrap().unwrap();
    assert_eq!(each(&queue.listed("").await, "status"), json!(["running"]), "the old lease may not end the job");

    successor.stop().await;
    queue.log.gate.notify_one();
    assert!(queue.worker.step().await.unwrap());
    assert_eq!(queue.listed("").await, json!([]));
}
