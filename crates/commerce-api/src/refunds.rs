//! The `refund` draft: a request for review, which moves no money. Under the order's lock it takes a hold on its units
//! and amount, so that no later request can pay them back again.

use chrono::{DateTime, Utc};
use contract::{
    Allowed, DraftKind, Fault, Money, NextStep, OrderStatus, Outcome, PaymentStatus, Preview, RefundId, RefundStatus,
    RequestRefund,
};
use diesel_async::AsyncPgConnection;
use platform::Problem;
use serde_json::json;

use crate::{
    drafts::kind::{Context, Kind, merge_units},
    feed,
    orders::{
        self,
        ledger::{Hold, Ledger, RefundRecord, Shortfall},
        store::{self, OrderKey, OrderRecord},
    },
    refusal::{Refusal, check_length, invalid_field},
};

const MAX_REASON_CHARS: usize = 4_000;

/// Whether a refund can be asked for now without claiming a fault.
pub fn allowed(order: &OrderRecord) -> Option<Allowed> {
    check(order, None).ok().map(|()| Allowed { kind: DraftKind::Refund, until: deadline(order) })
}

/// An unknown delivery date sets none.
fn deadline(order: &OrderRecord) -> Option<DateTime<Utc>> {
    order.rules.0.refund_deadline(order.delivered_at.filter(|_| order.status == OrderStatus::Delivered)?)
}

/// The rules that do not depend on which lines are named.
fn check(order: &OrderRecord, fault: Option<Fault>) -> Result<(), Problem> {
    let ledger = &order.ledger.0;
    if order.external {
        let detail =
            "Another of the shop's systems manages this order, so it cannot be changed here. A person can help.";
        return Err(Problem::conflict("external_order", detail).next(&[NextStep::Handoff]));
    }
    if let Some(refund) = ledger.refunds.iter().find(|refund| refund.is_under_review()) {
        let detail = "A refund request for this order is already under review. Wait for the decision, or ask a person.";
        let refusal = Problem::conflict("refund_under_review", detail).with("refund", refund.id);
        return Err(refusal.next(&[NextStep::Wait, NextStep::Handoff]));
    }
    if order.status == OrderStatus::Cancelled {
        let detail = "This order was cancelled. If money for it has not come back, a person can look into it.";
        return Err(Problem::conflict("order_cancelled", detail).next(&[NextStep::Handoff]));
    }
    if ledger.paid(PaymentStatus::Collected)?.is_zero() {
        let detail =
            "No payment has been collected for this order, so there is none to refund. A person can cancel it.";
        let refusal = Problem::conflict("nothing_collected", detail).with("due", ledger.paid(PaymentStatus::Due)?);
        return Err(refusal.with("currency", order.currency).next(&[NextStep::Handoff]));
    }
    if ledger.refundable()?.is_zero() || ledger.left(&order.lines.0).iter().all(|left| left.quantity == 0) {
        let detail = "Everything in this order has been refunded, or its refund is on the way. A person can say more.";
        return Err(Problem::conflict("already_refunded", detail).next(&[NextStep::Handoff]));
    }
    if let Some(closed_at) = deadline(order).filter(|deadline| fault.is_none() && *deadline < Utc::now()) {
        let days = order.rules.0.refund_window_days;
        let detail = format!(
            "The {days}-day refund window closed on {}. If the goods are damaged, missing or wrong, ask again with \
             `fault`. Otherwise a person can help.",
            closed_at.date_naive()
        );
        let refusal = Problem::conflict("refund_window_closed", detail).with("window_days", days);
        return Err(refusal.with("closed_at", closed_at).next(&[NextStep::ReportFault, NextStep::Handoff]));
    }
    Ok(())
}

impl Kind for RequestRefund {
    type Effect = Hold;

    async fn lock(&self, conn: &mut AsyncPgConnection, context: &Context) -> Result<(), Problem> {
        Ok(store::lock(conn, &context.customer.id, &OrderKey::of(&self.order)).await?)
    }

    async fn plan(&self, conn: &mut AsyncPgConnection, context: &Context) -> Result<(Preview, Hold), Problem> {
        if self.reason.trim().is_empty() {
            return Err(invalid_field("reason", "is empty; say why the customer wants the refund"));
        }
        check_length("reason", &self.reason, MAX_REASON_CHARS)?;
        let order = store::find(conn, &context.customer.id, &OrderKey::of(&self.order)).await?;
        let order = order.ok_or_else(orders::not_found)?;
        plan(self, &order, context).map_err(|refusal| refusal.with("order", &order.number))
    }

    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context,
        preview: &Preview,
        hold: Hold,
    ) -> Result<Outcome, Problem> {
        let created_at = Utc::now();
        let refunds = preview.refunds.iter().map(|transfer| RefundRecord {
            id: RefundId::mint(),
            hold: Some(hold.id),
            method: transfer.method.clone(),
            amount: transfer.amount,
            status: RefundStatus::PendingReview,
            reason: preview.reason.clone(),
            fault: self.fault,
            created_at,
        });
        let entries = Ledger { refunds: refunds.collect(), holds: vec![hold], payments: Vec::new() };
        let key = OrderKey::of(&self.order);
        store::append(conn, &[(&key, &entries)]).await?;
        store::mark_changed(conn, &key).await?;

        let refunds: Vec<_> = entries.refunds.iter().map(|refund| refund.id).collect();
        let data =
            json!({"order": preview.order, "refunds": refunds, "amount": preview.total, "currency": preview.currency});
        feed::record(conn, "refund.requested", Some(&context.customer.id), data).await?;
        Ok(Outcome { order: preview.order.clone(), refunds, due: Money::ZERO })
    }
}

fn plan(request: &RequestRefund, order: &OrderRecord, context: &Context) -> Result<(Preview, Hold), Problem> {
    let units = request.lines.as_deref().map(merge_units).transpose()?;
    check(order, request.fault)?;
    let (ledger, bought) = (&order.ledger.0, &order.lines.0);
    let hold = ledger.hold(bought, order.shipping, units.as_deref()).map_err(|short| too_many(order, &short))?;
    let mut lines = Vec::new();
    for line in bought {
        for share in hold.shares.iter().filter(|share| share.line == line.whole.line) {
            lines.push(line.show(*share, context.language)?);
        }
    }

    let (worth, refundable) =
        (Money::sum(lines.iter().map(|line| line.total))?.plus(hold.shipping)?, ledger.refundable()?);
    if worth.is_zero() {
        let detail = "Nothing was paid for these items, so there is nothing to refund. A person can help with them.";
        return Err(Problem::conflict("nothing_to_refund", detail).next(&[NextStep::ChooseLines, NextStep::Handoff]));
    }
    // With no lines named, the request is for whatever is left. Named lines are never paid short.
    if units.is_some() && worth > refundable {
        let (asked, left) = (order.currency.format(worth), order.currency.format(refundable));
        let detail =
            format!("These items cost {asked}, but only {left} is left to refund. Leave out `lines` to ask for that.");
        let refusal = Problem::conflict("refund_exceeds_paid", detail).with("refundable", refundable);
        return Err(refusal.with("currency", order.currency).next(&[NextStep::ChooseLines, NextStep::Handoff]));
    }
    let total = worth.min(refundable);
    let routes = ledger.route_back(total)?.into_iter();
    let preview = Preview {
        order: Some(order.number.clone()),
        region: None,
        lines,
        address: None,
        reason: Some(request.reason.trim().to_owned()),
        currency: order.currency,
        shipping: hold.shipping,
        total,
        charges: Vec::new(),
        refunds: routes.map(|(method, amount)| context.customer.transfer(method, amount)).collect(),
    };
    Ok((preview, hold))
}

fn too_many(order: &OrderRecord, Shortfall { sku, left }: &Shortfall) -> Problem {
    let refusal = if order.lines.0.iter().any(|line| line.item.sku == *sku) {
        let detail = format!("Only {left} of {sku} in this order can still be refunded. Ask for no more than that.");
        Problem::conflict("too_many_units", detail).with("available", left)
    } else {
        Problem::invalid("not_in_order", format!("The order has no {sku}. Name one of its lines."))
    };
    refusal.with("sku", sku).next(&[NextStep::ChooseLines])
}
