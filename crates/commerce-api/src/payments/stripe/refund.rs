//! One attempt to have Stripe pay a refund. Until Stripe says that it has failed, the refund stays `approved` or
//! `refunded`, and so gets no other attempt. An unknown outcome is never taken for a failure.

use anyhow::Context;
use chrono::{DateTime, Duration, Utc};
use contract::RefundId;
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
    jobs::{self, Job, Next},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    ACTOR, amount_parameter,
    assign::{self, parameter_for},
    client::{Answer, Form, Label, Object, form},
    next_look, stalled,
};
use crate::{
    Service,
    orders::{
        locked::LockedOrder,
        store::{OrderRecord, Target},
    },
    refunds::{self, RefundEvent, RefundRecord},
};

/// A refund that has succeeded can still fail for about 30 days.
const WATCHED_AFTER_SUCCESS: Duration = Duration::days(35);

platform::text_enum! {
    /// An attempt only ever moves down this list, so a stale look at Stripe undoes nothing.
    enum Status { Unsent, Unknown, Pending, Succeeded, Failed }
}

#[derive(Deserialize)]
struct Attempt {
    refund: RefundId,
    stripe_payment: String,
    parameters: Form,
    status: Status,
    stripe_id: Option<String>,
    changed_at: DateTime<Utc>,
}

#[derive(Deserialize)]
struct StripeRefund {
    #[serde(flatten)]
    label: Label,
    status: Option<String>,
    failure_reason: Option<String>,
}

impl Object for StripeRefund {
    const PATH: &'static str = "v1/refunds";

    fn label(&self) -> &Label {
        &self.label
    }
}

pub async fn request(conn: &mut AsyncPgConnection, order: &OrderRecord, refund: &RefundRecord) -> Result<(), Problem> {
    let id = Uuid::now_v7();
    let payment = refund.stripe_payment.as_deref().unwrap_or_default();
    let parameter = parameter_for(payment).ok_or_else(|| Problem::internal("the refund has no Stripe payment"))?;
    let parameters = form([
        (parameter, payment.to_owned()),
        ("amount", amount_parameter(refund.amount, order.currency)?),
        (Label::PARAMETER, id.to_string()),
        ("metadata[order]", order.number.to_string()),
        ("metadata[refund]", refund.id.to_string()),
    ]);
    statement::<()>(
        "INSERT INTO stripe_refunds (id, refund, retries, stripe_payment, parameters) VALUES ($1, $2, $3, $4, $5)",
    )
    .bind::<sql::Uuid, _>(id)
    .bind::<sql::Uuid, _>(refund.id)
    .bind::<sql::Integer, _>(refund.retries)
    .bind::<sql::Text, _>(payment)
    .bind::<sql::Json, _>(Json(parameters))
    .execute(conn)
    .await?;
    stalled::watch(conn, id).await?;
    Ok(jobs::enqueue(conn, &SyncRefund { attempt: id, watch: true }).await?)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SyncRefund {
    pub(super) attempt: Uuid,
    /// Keeps looking until nothing more can happen. Each attempt has one such job.
    pub(super) watch: bool,
}

impl Job for SyncRefund {
    const KIND: &'static str = "stripe.refund";
    type Context = Service;

    async fn run(self, service: &Service) -> anyhow::Result<Next> {
        let attempt = load(&mut *service.db.conn().await?, self.attempt).await?;
        let Some(attempt) = attempt.filter(|attempt| attempt.status != Status::Failed) else { return Ok(Next::Done) };
        let (seen, stripe_id, failure) = match self.ask(service, &attempt).await? {
            Answer::Refused(cause) => {
                tracing::warn!(refund = %attempt.refund, "Stripe refused a refund: {cause}");
                (Status::Failed, None, Some(cause.code))
            }
            Answer::Done(found) => {
                let status = match found.status.as_deref() {
                    Some("succeeded") => Status::Succeeded,
                    Some("failed" | "canceled") => Status::Failed,
                    _ => Status::Pending,
                };
                (status, Some(found.label.id), found.failure_reason.or(found.status))
            }
        };
        let Attempt { status, changed_at, .. } = if seen > attempt.status {
            self.record(service, attempt.refund, seen, stripe_id, failure).await?
        } else {
            attempt
        };
        let is_safe = status == Status::Succeeded && Utc::now() - changed_at > WATCHED_AFTER_SUCCESS;
        let is_over = status == Status::Failed || is_safe;
        Ok(if self.watch && !is_over { Next::AgainAt(next_look(changed_at)) } else { Next::Done })
    }
}

impl SyncRefund {
    async fn ask(&self, service: &Service, attempt: &Attempt) -> anyhow::Result<Answer<StripeRefund>> {
        let client = &service.payments.stripe()?.client;
        if let Some(id) = &attempt.stripe_id {
            return client.get(id, &[]).await.map(Answer::Done);
        }
        if attempt.status == Status::Unsent {
            let mark =
                statement::<()>("UPDATE stripe_refunds SET status = 'unknown' WHERE id = $1 AND status = 'unsent'");
            mark.bind::<sql::Uuid, _>(self.attempt).execute(&mut *service.db.conn().await?).await?;
        } else {
            // The key alone is not enough: it replays a 500, and after 24 hours it would pay again.
            let filter = parameter_for(&attempt.stripe_payment).context("the attempt has no Stripe payment")?;
            if let Some(found) = client.find(self.attempt, (filter, &attempt.stripe_payment)).await? {
                return Ok(Answer::Done(found));
            }
        }
        client.create(self.attempt, &attempt.parameters).await
    }

    /// Gives the attempt as it is afterwards.
    async fn record(
        &self,
        service: &Service,
        refund: RefundId,
        status: Status,
        stripe_id: Option<String>,
        failure: Option<String>,
    ) -> Result<Attempt, Problem> {
        let mut conn = service.db.conn().await?;
        conn.transaction(async |conn| {
            let mut locked = LockedOrder::open(conn, service.actor(ACTOR), Target::Refund(refund)).await?;
            let attempt = load(conn, self.attempt).await?.ok_or_else(|| Problem::internal("the attempt is gone"))?;
            // A refusal says nothing about a refund that a rival run has seen at Stripe meanwhile.
            if status <= attempt.status || stripe_id.is_none() && attempt.stripe_id.is_some() {
                return Ok(attempt);
            }
            statement::<()>("UPDATE stripe_refunds SET status = $2, stripe_id = $3, changed_at = now() WHERE id = $1")
                .bind::<sql::Uuid, _>(self.attempt)
                .bind::<sql::Text, _>(status)
                .bind::<sql::Nullable<sql::Text>, _>(&stripe_id)
                .execute(conn)
                .await?;
            match status {
                Status::Succeeded => refunds::apply(conn, &mut locked, refund, RefundEvent::Pay, None).await?,
                Status::Failed => {
                    let failed = RefundRecord { failure, ..locked.ledger().refund(refund)?.clone() };
                    assign::save(conn, &mut locked, failed).await?;
                    refunds::apply(conn, &mut locked, refund, RefundEvent::ProviderFail, None).await?;
                }
                Status::Unsent | Status::Unknown | Status::Pending => {}
            }
            Ok(Attempt { status, changed_at: Utc::now(), ..attempt })
        })
        .await
    }
}

/// None for an attempt of another installation that shares the Stripe account.
async fn load(conn: &mut AsyncPgConnection, id: Uuid) -> Result<Option<Attempt>, Problem> {
    let found = statement::<sql::Json>("SELECT to_json(attempt) FROM stripe_refunds attempt WHERE id = $1");
    Ok(found.bind::<sql::Uuid, _>(id).get_result(conn).await.optional()?.map(|Json(attempt)| attempt))
}
