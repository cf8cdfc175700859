//! The `refund` and `withdraw_refund` drafts. A request moves no money: it waits for review, and holds its units and
//! amount so that nothing else can pay them back again.

use contract::{DraftKind, Money, NextStep, Outcome, Preview, RefundId, RefundStatus, RequestRefund, WithdrawRefund};
use diesel_async::AsyncPgConnection;
use platform::Problem;

use super::{RefundEvent, RefundRecord, change};
use crate::{
    drafts::{
        kind::merge_units,
        on_order::{OrderKind, Scene},
    },
    orders::{
        ledger::{Hold, Ledger},
        locked::LockedOrder,
        store::Target,
    },
    refusal::{MAX_REASON_CHARS, Refusal, words},
};

impl OrderKind for RequestRefund {
    type Effect = Hold;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Hold), Problem> {
        let reason = words("reason", &self.reason, MAX_REASON_CHARS)?;
        let units = self.lines.as_deref().map(merge_units).transpose()?;
        scene.allow(DraftKind::Refund, self.fault)?;
        let (order, ledger) = (scene.order, &scene.order.ledger.0);
        let hold = scene.hold(units.as_deref(), order.shipping)?;
        let lines = scene.show(&hold.shares)?;
        let worth = scene.worth(&hold)?;
        let refundable = ledger.refundable()?;
        if worth.is_zero() {
            let detail =
                "Nothing was paid for these items, so there is nothing to refund. A person can help with them.";
            return Err(
                Problem::conflict("nothing_to_refund", detail).next(&[NextStep::ChooseLines, NextStep::Handoff])
            );
        }
        // With no lines named, the request is for whatever is left. Named lines are never paid short.
        if units.is_some() && worth > refundable {
            let (asked, left) = (order.currency.format(worth), order.currency.format(refundable));
            let detail = format!(
                "These items cost {asked}, but only {left} is left to refund. Leave out `lines` to ask for that."
            );
            let refusal = Problem::conflict("refund_exceeds_paid", detail).with("refundable", refundable);
            return Err(refusal.with("currency", order.currency).next(&[NextStep::ChooseLines, NextStep::Handoff]));
        }
        let total = worth.min(refundable);
        let refunds = scene.transfers(ledger.route_back(total)?);
        let (fault, reason, shipping) = (self.fault, Some(reason), hold.shipping);
        Ok((Preview { lines, fault, reason, shipping, total, refunds, ..scene.blank() }, hold))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        hold: Hold,
    ) -> Result<Outcome, Problem> {
        let refunds = preview.refunds.iter().map(|back| RefundRecord {
            hold: Some(hold.id),
            reason: preview.reason.clone(),
            fault: preview.fault,
            ..RefundRecord::new(back.method.clone(), back.amount, RefundStatus::PendingReview)
        });
        let entries = Ledger { refunds: refunds.collect(), holds: vec![hold], ..Ledger::default() };
        Ok(Outcome { refunds: change::add(conn, locked, entries).await?, ..locked.outcome()? })
    }
}

impl OrderKind for WithdrawRefund {
    type Effect = RefundId;

    fn target(&self) -> Target<'_> {
        Target::Refund(self.refund)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, RefundId), Problem> {
        let ledger = &scene.order.ledger.0;
        let refund = ledger.refund(self.refund)?;
        if !refund.is_under_review() {
            return Err(change::wrong_status(refund));
        }
        scene.allow(DraftKind::WithdrawRefund, None)?;
        ledger.require_withdrawable(refund.hold)?;
        let preview = Preview {
            lines: scene.show(ledger.shares(refund.hold))?,
            refund: Some(refund.id),
            reason: refund.reason.clone(),
            total: Money::sum(ledger.under_review().map(|row| row.amount))?,
            ..scene.blank()
        };
        Ok((preview, refund.id))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        _: &Preview,
        id: RefundId,
    ) -> Result<Outcome, Problem> {
        let refunds = locked.ledger().under_review().map(|refund| refund.id).collect();
        change::apply(conn, locked, id, RefundEvent::Withdraw, None).await?;
        Ok(Outcome { refunds, ..locked.outcome()? })
    }
}
