//! Settling by hand: what is due or owed stays so until staff or a tool say that it has been paid. Money may be on its
//! way where we cannot see it, so an overdue payment cancels nothing and goes to staff.

use anyhow::ensure;
use chrono::{DateTime, Duration, Utc};
use contract::{OrderNumber, PaymentId};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::statement,
    jobs::{self, Job, Next},
    settings::Source,
};
use serde::{Deserialize, Serialize};

use super::{Provider, Work};
use crate::{
    Service,
    orders::{ledger::PaymentRecord, locked::LockedOrder, store::Target},
    refunds::RefundRecord,
};

const MAX_DUE_HOURS: u32 = 366 * 24;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manual {
    due_hours: u32,
}

impl Default for Manual {
    fn default() -> Self {
        Self { due_hours: 72 }
    }
}

impl Manual {
    pub fn new(source: &Source) -> anyhow::Result<Self> {
        let manual: Self = source.section("payments")?;
        let fits = (1..=MAX_DUE_HOURS).contains(&manual.due_hours);
        ensure!(fits, "COUNTERHAND_PAYMENTS__DUE_HOURS must be 1 to {MAX_DUE_HOURS}");
        Ok(manual)
    }
}

impl Provider for Manual {
    fn collect<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        payment: &'a mut PaymentRecord,
    ) -> Work<'a> {
        let due_at = *payment.due_at.insert(Utc::now() + Duration::hours(self.due_hours.into()));
        let job = ReportOverdue { order: locked.order.number.clone(), payment: payment.id };
        Box::pin(async move { Ok(jobs::enqueue_at(conn, &job, due_at).await?) })
    }

    fn pay_out<'a>(
        &'a self,
        _: &'a mut AsyncPgConnection,
        _: &'a mut LockedOrder<'_>,
        _: &'a RefundRecord,
    ) -> Work<'a> {
        Box::pin(async { Ok(()) })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReportOverdue {
    order: OrderNumber,
    payment: PaymentId,
}

impl Job for ReportOverdue {
    const KIND: &'static str = "payment.report_overdue";
    type Context = Service;

    async fn run(self, service: &Service) -> anyhow::Result<Next> {
        let mut conn = service.db.conn().await?;
        let unpaid = statement::<(sql::Timestamptz, sql::Bool)>(
            "SELECT due_at, due_at <= now() FROM payments WHERE id = $1 AND status = 'due' AND amount > 0",
        );
        let unpaid = unpaid.bind::<sql::Uuid, _>(self.payment).get_result::<(DateTime<Utc>, bool)>(&mut *conn);
        match unpaid.await.optional()? {
            None => {}
            Some((due_at, false)) => return Ok(Next::AgainAt(due_at)),
            Some((_, true)) => {
                conn.transaction(async |conn| {
                    let locked = LockedOrder::open(conn, service.actor(Self::KIND), Target::Order(&self.order)).await?;
                    report_overdue(conn, &locked, self.payment).await
                })
                .await?;
            }
        }
        Ok(Next::Done)
    }
}

/// Calls for staff, once, if the payment is still due.
pub async fn report_overdue(
    conn: &mut AsyncPgConnection,
    locked: &LockedOrder<'_>,
    payment: PaymentId,
) -> Result<(), Problem> {
    let payment = super::find(locked, payment)?;
    let mark = statement::<()>("UPDATE payments SET reported_overdue = true WHERE id = $1 AND NOT reported_overdue");
    if super::is_due(&payment) && mark.bind::<sql::Uuid, _>(payment.id).execute(conn).await? == 1 {
        super::announce(conn, locked, "payment.overdue", &payment).await?;
    }
    Ok(())
}
