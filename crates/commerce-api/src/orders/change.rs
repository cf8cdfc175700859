//! The drafts that change an order of which nothing has left: its address, how it is paid, and its variants.

use contract::{
    ChangeAddress, ChangeItems, ChangePayment, DraftKind, Money, Outcome, PaymentStatus, Preview, Sku, Transfer,
};
use diesel_async::AsyncPgConnection;
use platform::{Problem, db::Json};
use serde_json::json;

use super::{
    goods::{count, tally},
    ledger::{Part, take},
    lines,
    locked::LockedOrder,
    methods::{self, PayBackTo},
    place::check_address,
    store::{self, Target},
    swap::{self, Pricing, Swapped},
};
use crate::{
    catalog::stock,
    drafts::{
        kind::merge_units,
        on_order::{OrderKind, Scene},
    },
    payments, refunds,
    refusal::nothing_to_change,
};

/// Announces the change, and moves its money exactly as the preview showed.
async fn settle(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    preview: &Preview,
) -> Result<Outcome, Problem> {
    locked.announce(conn, "order.changed", json!({"amount": preview.total})).await?;
    for voided in &preview.voided {
        payments::void_due(conn, locked, &voided.method, voided.amount).await?;
    }
    let part = |back: &Transfer| Part { method: back.method.clone(), amount: back.amount };
    let refunds = refunds::owe(conn, locked, &preview.refunds.iter().map(part).collect::<Vec<_>>(), None, None).await?;
    // Last, because a link's life depends on whether the order still holds money.
    for charge in &preview.charges {
        payments::charge(conn, locked, charge).await?;
    }
    Ok(Outcome { refunds, ..locked.outcome()? })
}

impl OrderKind for ChangeAddress {
    type Effect = contract::Address;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Self::Effect), Problem> {
        let (address, previous) = (check_address(&self.address)?, &scene.order.address.0);
        scene.allow(DraftKind::ChangeAddress, None)?;
        if address == *previous {
            return Err(nothing_to_change("The order already goes to this address."));
        }
        let preview =
            Preview { address: Some(address.clone()), previous_address: Some(previous.clone()), ..scene.blank() };
        Ok((preview, address))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        address: Self::Effect,
    ) -> Result<Outcome, Problem> {
        locked.order.address = Json(address);
        store::save(conn, &locked.order).await?;
        settle(conn, locked, preview).await
    }
}

/// What other methods have paid is owed back to them, what is due on them is voided, and the new one is charged both.
/// What is due on the new one itself is voided and charged again if its link has lapsed.
impl OrderKind for ChangePayment {
    type Effect = ();

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, ()), Problem> {
        scene.allow(DraftKind::ChangePayment, None)?;
        let (order, ledger) = (scene.order, &scene.order.ledger.0);
        let movable = if order.replaces.is_some() { Money::ZERO } else { ledger.refundable()? };
        let mut refunds = scene.transfers(ledger.route_back(movable)?);
        refunds.retain(|back| back.method != self.method);
        let mut voided = scene.transfers(ledger.by_method(PaymentStatus::Due)?);
        let is_paid = voided.is_empty();
        voided
            .retain(|due| due.method != self.method || payments::needs_link(scene.context.actor.payments, order, due));
        let total = Money::sum(refunds.iter().chain(&voided).map(|moved| moved.amount))?;
        if total.is_zero() {
            return Err(nothing_to_change(if is_paid {
                "The order is already paid this way."
            } else {
                "Payment is already due by this method, and has not arrived yet. See the order's `payments` for any link."
            }));
        }
        let charges = vec![methods::to_charge(scene.context, Some(&self.method), Some(order), total, order.currency)?];
        Ok((Preview { total, charges, refunds, voided, ..scene.blank() }, ()))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        (): (),
    ) -> Result<Outcome, Problem> {
        settle(conn, locked, preview).await
    }
}

/// A higher price is charged. A lower one comes off what is still due, and only the rest is owed back.
impl OrderKind for ChangeItems {
    type Effect = Swapped;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn skus(&self) -> Vec<&Sku> {
        swap::skus(&self.lines)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Swapped), Problem> {
        let old = merge_units(&swap::old_units(&self.lines))?;
        scene.allow(DraftKind::ChangeItems, None)?;
        let new = tally(self.lines.iter().map(|swap| (&swap.new_sku, swap.quantity)));
        if old.iter().all(|units| count(&new, &units.sku) == units.quantity) {
            return Err(nothing_to_change("The order would hold the same items as it does now."));
        }
        let swaps: Vec<_> = self.lines.iter().filter(|swap| swap.sku != swap.new_sku).cloned().collect();
        let swapped = swap::plan(scene, &swaps, Pricing::Current)?;
        let (order, ledger, method) = (scene.order, &scene.order.ledger.0, self.method.as_ref());
        let mut preview = Preview {
            lines: scene.show(&swapped.hold.shares)?,
            new_lines: lines::show_all(&swapped.new_lines, scene.context.language)?,
            ..scene.blank()
        };
        if swapped.new_value > swapped.old_value {
            preview.total = swapped.new_value.minus(swapped.old_value)?;
            preview.charges =
                vec![methods::to_charge(scene.context, method, Some(order), preview.total, order.currency)?];
        } else {
            let saved = swapped.old_value.minus(swapped.new_value)?;
            preview.voided = scene.transfers(take(&mut ledger.by_method(PaymentStatus::Due)?, saved));
            let voided = Money::sum(preview.voided.iter().map(|voided| voided.amount))?;
            let back = saved.minus(voided)?.min(ledger.refundable()?);
            preview.refunds = scene.transfers(methods::to_pay_back(scene, method, back, PayBackTo::AnyMethod)?);
            preview.total = voided.plus(back)?;
        }
        Ok((preview, swapped))
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        Swapped { hold, new_lines, .. }: Swapped,
    ) -> Result<Outcome, Problem> {
        let order = &mut locked.order;
        for line in &mut order.lines.0 {
            let leaving = hold.shares.iter().filter(|share| share.line == line.whole.line);
            line.whole = leaving.fold(line.whole, |whole, share| whole.without(*share));
        }
        let released = order.release_spare();
        stock::move_reserved(conn, &order.region, &new_lines, &released).await?;
        order.lines.0.retain(|line| line.whole.quantity > 0);
        order.lines.0.extend(new_lines);
        store::save(conn, order).await?;
        settle(conn, locked, preview).await
    }
}
