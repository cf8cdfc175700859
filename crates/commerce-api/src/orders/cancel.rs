//! Cancelling an order of which nothing has left: by the `cancel_order` draft, or because it was never paid.

use contract::{CancelOrder, DraftKind, OrderStatus, Outcome, PaymentStatus, Preview, RefundId, RefundStatus};
use diesel_async::AsyncPgConnection;
use platform::Problem;
use serde_json::json;

use super::{
    locked::LockedOrder,
    store::{self, Target},
};
use crate::{
    catalog::stock,
    drafts::on_order::{OrderKind, Scene},
    payments,
    refunds::{self, RefundEvent},
    refusal::{MAX_REASON_CHARS, words},
};

/// Releases the order's stock, voids what is due, and owes back all that was collected and is not yet on its way back.
/// A refund request under review is cancelled, since this pays it. `event` is `order.cancelled` or `order.expired`.
///
/// The caller has checked that the order is `pending` and not half shipped.
pub async fn cancel(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    event: &str,
    reason: Option<&str>,
) -> Result<Vec<RefundId>, Problem> {
    let under_review = locked.ledger().under_review().next().map(|refund| refund.id);
    if let Some(refund) = under_review {
        refunds::apply(conn, locked, refund, RefundEvent::Withdraw, None).await?;
    }
    let order = &mut locked.order;
    order.status = OrderStatus::Cancelled;
    let released = order.release_spare();
    store::save(conn, order).await?;
    stock::move_reserved(conn, &order.region, &[], &released).await?;
    for due in locked.ledger().by_method(PaymentStatus::Due)? {
        payments::void_due(conn, locked, &due.method, due.amount).await?;
    }
    let amount = locked.ledger().refundable()?;
    locked.announce(conn, event, json!({"amount": amount})).await?;
    let parts = locked.ledger().route_back(amount)?;
    refunds::owe(conn, locked, &parts, None, reason).await
}

impl OrderKind for CancelOrder {
    type Effect = ();

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, ()), Problem> {
        let reason = words("reason", &self.reason, MAX_REASON_CHARS)?;
        scene.allow(DraftKind::CancelOrder, None)?;
        let order = scene.order;
        let mut ledger = order.ledger.0.clone();
        let refund = ledger.under_review().next().map(|refund| refund.id);
        for withdrawn in ledger.refunds.iter_mut().filter(|refund| refund.is_under_review()) {
            withdrawn.status = RefundStatus::Cancelled;
        }
        let (back, voided) = (ledger.refundable()?, ledger.by_method(PaymentStatus::Due)?);
        let preview = Preview {
            lines: scene.show(&ledger.left(&order.lines.0))?,
            refund,
            reason: Some(reason),
            shipping: ledger.shipping_left(order.shipping),
            total: back,
            refunds: scene.transfers(ledger.route_back(back)?),
            voided: scene.transfers(voided),
            ..scene.blank()
        };
        Ok((preview, ()))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        (): (),
    ) -> Result<Outcome, Problem> {
        let refunds = cancel(conn, locked, "order.cancelled", preview.reason.as_deref()).await?;
        Ok(Outcome { refunds, ..locked.outcome()? })
    }
}
