//! The feed of every change.
//!
//! An event is written in the transaction of its change, with no position: a serial number would let a reader pass an
//! event that commits late. Readers fire due alerts and run the sequencer (both in the schema) before they read, so
//! nothing runs in the background while nobody is listening.

use std::time::Duration;

use actix_web::{get, web};
use contract::{
    CustomerId, Event, EventId,
    access::{Customers, Scope},
};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    jobs::Waker,
    page::{Page, Paging},
};
use serde::Deserialize;
use tokio::{sync::Notify, time::Instant};
use tokio_util::sync::CancellationToken;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Service, access::Caller};

const MAX_WAIT_SECONDS: u32 = 30;
/// How soon a waiting reader sees what another replica or an import wrote. It costs less than a listening connection.
const RECHECK: Duration = Duration::from_secs(1);
const SEQUENCER_BATCH: i32 = 1_000;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_events);
}

/// Who is waiting for a commit on this replica: readers of the feed, and the worker that runs jobs.
#[derive(Default)]
pub struct Readers {
    news: Notify,
    dismissed: CancellationToken,
    jobs: Waker,
}

impl Readers {
    /// Call after a transaction that may have recorded an event or enqueued a job has committed.
    pub fn wake(&self) {
        self.news.notify_waiters();
        self.jobs.wake();
    }

    pub fn job_waker(&self) -> Waker {
        self.jobs.clone()
    }

    pub fn dismiss(&self) {
        self.dismissed.cancel();
    }
}

/// `data` holds ids and amounts only, so that the feed keeps nothing personal.
pub async fn record(
    conn: &mut AsyncPgConnection,
    kind: &str,
    customer: Option<&CustomerId>,
    data: serde_json::Value,
) -> diesel::QueryResult<()> {
    statement::<()>("INSERT INTO events (id, kind, customer, data) VALUES ($1, $2, $3, $4)")
        .bind::<sql::Uuid, _>(EventId::mint())
        .bind::<sql::Text, _>(kind)
        .bind::<sql::Nullable<sql::Text>, _>(customer)
        .bind::<sql::Json, _>(data)
        .execute(conn)
        .await
        .map(drop)
}

async fn read(
    conn: &mut AsyncPgConnection,
    customer: Option<&CustomerId>,
    paging: &Paging,
) -> Result<Page<Event>, Problem> {
    let after: i64 = paging.cursor()?.unwrap_or(0);
    loop {
        // No more alerts fire than this reader takes, so that a great many at once hold up no other news.
        let (fired_any, sequenced_any): (bool, bool) =
            statement::<(sql::Bool, sql::Bool)>("SELECT fire_alerts($1), sequence_events($2)")
                .bind::<sql::Integer, _>(i32::from(paging.limit()))
                .bind::<sql::Integer, _>(SEQUENCER_BATCH)
                .get_result(conn)
                .await?;
        let events: Vec<Json<Event>> = statement::<sql::Json>(
            "SELECT to_json(found) FROM (
                 SELECT id, position, kind AS type, at, customer, data FROM events
                 WHERE position > $1 AND ($2::text IS NULL OR customer = $2) ORDER BY position LIMIT $3
             ) found",
        )
        .bind::<sql::BigInt, _>(after)
        .bind::<sql::Nullable<sql::Text>, _>(customer)
        .bind::<sql::BigInt, _>(paging.rows_to_fetch())
        .load(conn)
        .await?;
        // A backlog can be longer than one batch, with none of this customer's events in the first.
        if !events.is_empty() || !(fired_any || sequenced_any) {
            return Ok(paging.page(events, |Json(event)| event.position).map(|Json(event)| event));
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Waiting {
    /// How many seconds to wait if there is no event yet, up to 30.
    wait: Option<u32>,
}

/// Events, oldest first. Resume with the last `position` as `after`.
#[utoipa::path(
    tag = "feed",
    params(Paging, Waiting),
    security(("service" = ["feed"])),
    responses((status = 200, description = "The events after `after`.", body = Page<Event>))
)]
#[get("/v1/events")]
async fn list_events(
    caller: Caller,
    service: web::Data<Service>,
    paging: web::Query<Paging>,
    waiting: web::Query<Waiting>,
) -> Result<web::Json<Page<Event>>, Problem> {
    caller.require(Scope::Feed)?;
    let customer = match caller.customers() {
        Customers::Only(customer) => Some(customer),
        Customers::All | Customers::None => None,
    };
    let deadline = Instant::now() + Duration::from_secs(waiting.wait.unwrap_or(0).min(MAX_WAIT_SECONDS).into());
    loop {
        // Made before the read, so that a commit just after the read still wakes it.
        let news = service.feed.news.notified();
        let page = read(&mut *service.db.conn().await?, customer, &paging).await?;
        if !page.items.is_empty() || Instant::now() >= deadline || service.feed.dismissed.is_cancelled() {
            return Ok(web::Json(page));
        }
        tokio::select! {
            () = news => {}
            () = service.feed.dismissed.cancelled() => {}
            () = tokio::time::sleep_until(deadline.min(Instant::now() + RECHECK)) => {}
        }
    }
}
