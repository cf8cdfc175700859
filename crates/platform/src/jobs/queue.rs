//! The `jobs` table. A lease moves `run_at` to its own end, so a job whose worker has died simply falls due again.

use std::time::Duration;

use chrono::{DateTime, Utc};
use diesel::{OptionalExtension, QueryResult, result::Error::SerializationError, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Job, Next};
use crate::{
    Problem,
    db::{Json, statement},
    page::{Page, Paging},
};

/// With the gaps below, a job is tried for more than a day, which outlasts a provider's memory of a failed request.
pub(super) const MAX_ATTEMPTS: i32 = 60;
const FIRST_GAP: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(3600);
const MAX_ERROR_CHARS: i32 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Waiting,
    Running,
    /// Its last run failed, and it will be tried again.
    Failing,
    /// It failed too often, and waits for a person to retry it.
    Dead,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Job)]
pub struct JobRecord {
    pub id: Uuid,
    pub kind: String,
    /// The ids of what it works on.
    #[schema(value_type = Object)]
    pub payload: Value,
    pub status: JobStatus,
    /// Runs since the last one that succeeded.
    pub attempts: u32,
    /// When it runs next. A dead job has no such time.
    pub run_at: Option<DateTime<Utc>>,
    pub last_error: Option<String>,
    /// Who last retried it.
    pub retried_by: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// Call it in the transaction of the change that needs the job, and wake the worker after the commit.
pub async fn enqueue<J: Job>(conn: &mut AsyncPgConnection, job: &J) -> QueryResult<()> {
    insert(conn, job, None).await
}

pub async fn enqueue_at<J: Job>(conn: &mut AsyncPgConnection, job: &J, run_at: DateTime<Utc>) -> QueryResult<()> {
    insert(conn, job, Some(run_at)).await
}

async fn insert<J: Job>(conn: &mut AsyncPgConnection, job: &J, run_at: Option<DateTime<Utc>>) -> QueryResult<()> {
    statement::<()>("INSERT INTO jobs (id, kind, payload, run_at) VALUES ($1, $2, $3, coalesce($4, now()))")
        .bind::<sql::Uuid, _>(Uuid::now_v7())
        .bind::<sql::Text, _>(J::KIND)
        .bind::<sql::Json, _>(serde_json::to_value(job).map_err(|error| SerializationError(error.into()))?)
        .bind::<sql::Nullable<sql::Timestamptz>, _>(run_at)
        .execute(conn)
        .await
        .map(drop)
}

/// Oldest first.
pub async fn list(
    conn: &mut AsyncPgConnection,
    status: Option<JobStatus>,
    paging: &Paging,
) -> Result<Page<JobRecord>, Problem> {
    let jobs: Vec<Json<JobRecord>> = statement::<sql::Json>(
        "SELECT to_json(jobs) FROM jobs WHERE id > $1 AND status = coalesce($2 #>> '{}', status) ORDER BY id LIMIT $3",
    )
    .bind::<sql::Uuid, _>(paging.cursor::<Uuid>()?.unwrap_or_default())
    .bind::<sql::Json, _>(Json(status))
    .bind::<sql::BigInt, _>(paging.rows_to_fetch())
    .load(conn)
    .await?;
    Ok(paging.page(jobs, |Json(job)| job.id).map(|Json(job)| job))
}

/// Makes a dead or failing job due now, with all its attempts ahead of it. Any other is left as it is.
pub async fn retry(conn: &mut AsyncPgConnection, id: Uuid, by: &str) -> QueryResult<()> {
    statement::<()>(
        "UPDATE jobs SET run_at = now(), attempts = 0, retried_by = $2 WHERE id = $1 AND status IN ('dead', 'failing')",
    )
    .bind::<sql::Uuid, _>(id)
    .bind::<sql::Text, _>(by)
    .execute(conn)
    .await
    .map(drop)
}

/// The right to run a job and to say how that went. It is void once another worker has taken the job.
#[derive(Deserialize)]
pub(super) struct Lease {
    pub id: Uuid,
    pub kind: String,
    pub payload: Value,
    /// Counted when the lease is taken, so that a job that kills its process dies too.
    pub attempts: i32,
    lease: Uuid,
}

/// Leases the job that has been due for longest. Kinds that only a newer replica knows are left to it.
pub(super) async fn take(conn: &mut AsyncPgConnection, kinds: &[&str], length: Duration) -> QueryResult<Option<Lease>> {
    let taken = statement::<sql::Json>(
        "UPDATE jobs SET lease = gen_random_uuid(), attempts = attempts + 1, run_at = now() + make_interval(secs => $2)
         WHERE id = (
             SELECT id FROM jobs WHERE run_at <= now() AND kind = ANY($1) ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED
         ) RETURNING to_json(jobs)",
    )
    .bind::<sql::Array<sql::Text>, _>(kinds)
    .bind::<sql::Double, _>(length.as_secs_f64());
    Ok(taken.get_result::<Json<Lease>>(conn).await.optional()?.map(|Json(lease)| lease))
}

/// How long until a job falls due, by the database's clock.
pub(super) async fn next_due(conn: &mut AsyncPgConnection, kinds: &[&str]) -> QueryResult<Option<Duration>> {
    let seconds = statement::<sql::Double>(
        "SELECT date_part('epoch', run_at - now()) FROM jobs
         WHERE run_at IS NOT NULL AND kind = ANY($1) ORDER BY run_at LIMIT 1",
    );
    let seconds: Option<f64> = seconds.bind::<sql::Array<sql::Text>, _>(kinds).get_result(conn).await.optional()?;
    Ok(seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default()))
}

impl Lease {
    pub async fn succeed(&self, conn: &mut AsyncPgConnection, next: Next) -> QueryResult<()> {
        let (change, again_at) = match next {
            Next::Done => ("DELETE FROM jobs WHERE id = $1 AND lease = $2", None),
            Next::AgainAt(at) => (
                "UPDATE jobs SET lease = NULL, attempts = 0, last_error = NULL, run_at = $3 WHERE id = $1 AND lease = $2",
                Some(at),
            ),
        };
        let change = statement::<()>(change).bind::<sql::Uuid, _>(self.id).bind::<sql::Uuid, _>(self.lease);
        change.bind::<sql::Nullable<sql::Timestamptz>, _>(again_at).execute(conn).await.map(drop)
    }

    pub async fn fail(&self, conn: &mut AsyncPgConnection, error: &str) -> QueryResult<()> {
        // The jitter keeps jobs that failed together from coming back together.
        statement::<()>(
            "UPDATE jobs SET lease = NULL, last_error = left($3, $4),
                 run_at = now() + make_interval(secs => $5 * (1 + random()) / 2)
             WHERE id = $1 AND lease = $2",
        )
        .bind::<sql::Uuid, _>(self.id)
        .bind::<sql::Uuid, _>(self.lease)
        .bind::<sql::Text, _>(error.replace('\0', ""))
        .bind::<sql::Integer, _>(MAX_ERROR_CHARS)
        .bind::<sql::Nullable<sql::Double>, _>(gap_after(self.attempts).map(|gap| gap.as_secs_f64()))
        .execute(conn)
        .await
        .map(drop)
    }

    /// Hands back a job that was cut short through no fault of its own.
    pub async fn release(&self, conn: &mut AsyncPgConnection) -> QueryResult<()> {
        statement::<()>(
            "UPDATE jobs SET lease = NULL, attempts = attempts - 1, run_at = now() WHERE id = $1 AND lease = $2",
        )
        .bind::<sql::Uuid, _>(self.id)
        .bind::<sql::Uuid, _>(self.lease)
        .execute(conn)
        .await
        .map(drop)
    }
}

/// The longest wait after this many failed attempts, or none if the job is dead.
fn gap_after(attempts: i32) -> Option<Duration> {
    let doublings = attempts.saturating_sub(1).unsigned_abs();
    (attempts < MAX_ATTEMPTS).then(|| FIRST_GAP.saturating_mul(2_u32.saturating_pow(doublings)).min(LONGEST_GAP))
}
