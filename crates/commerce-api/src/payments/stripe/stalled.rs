//! Calls for staff when Stripe has left a refund unsettled for a day. It is a job of its own and never calls Stripe, so
//! it runs even when the attempt's job is failing or dead.

use chrono::{DateTime, Duration, Utc};
use contract::RefundId;
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::statement,
    jobs::{self, Job, Next},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::{
    Service,
    orders::{locked::LockedOrder, store::Target},
};

const PATIENCE: Duration = Duration::days(1);

#[derive(Serialize, Deserialize)]
pub(crate) struct ReportStalled {
    attempt: Uuid,
}

pub async fn watch(conn: &mut AsyncPgConnection, attempt: Uuid) -> Result<(), Problem> {
    Ok(jobs::enqueue_at(conn, &ReportStalled { attempt }, Utc::now() + PATIENCE).await?)
}

impl Job for ReportStalled {
    const KIND: &'static str = "refund.report_stalled";
    type Context = Service;

    async fn run(self, service: &Service) -> anyhow::Result<Next> {
        let mut conn = service.db.conn().await?;
        let unsettled = statement::<(sql::Uuid, sql::Timestamptz)>(
            "SELECT refund, created_at FROM stripe_refunds WHERE id = $1 AND status NOT IN ('succeeded', 'failed')",
        );
        let unsettled =
            unsettled.bind::<sql::Uuid, _>(self.attempt).get_result::<(RefundId, DateTime<Utc>)>(&mut *conn);
        let Some((refund, created_at)) = unsettled.await.optional()? else { return Ok(Next::Done) };
        if Utc::now() < created_at + PATIENCE {
            return Ok(Next::AgainAt(created_at + PATIENCE));
        }
        conn.transaction(async |conn| {
            let locked = LockedOrder::open(conn, service.actor(Self::KIND), Target::Refund(refund)).await?;
            let mark = statement::<()>(
                "UPDATE stripe_refunds SET reported_stalled = true
                 WHERE id = $1 AND NOT reported_stalled AND status NOT IN ('succeeded', 'failed')",
            );
            if mark.bind::<sql::Uuid, _>(self.attempt).execute(conn).await? == 1 {
                let amount = locked.ledger().refund(refund)?.amount;
                locked.announce(conn, "refund.stalled", json!({"refund": refund, "amount": amount})).await?;
            }
            Ok::<_, Problem>(Next::Done)
        })
        .await
        .map_err(Into::into)
    }
}
