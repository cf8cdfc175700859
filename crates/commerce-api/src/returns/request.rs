//! The drafts that start a return, an exchange or a replacement. All three hold old units, and settle what those were
//! worth against any new ones.

use chrono::Utc;
use contract::{
    Address, DraftKind, ExchangeItems, Fault, MethodId, Money, NextStep, Outcome, PaymentStatus, Preview, ReplaceItems,
    ReturnId, ReturnItems, ReturnKind, ReturnLine, ReturnStatus, Sku, Swap, Units,
};
use diesel_async::AsyncPgConnection;
use platform::Problem;

use super::{ReturnRecord, change};
use crate::{
    drafts::{
        kind::merge_units,
        on_order::{OrderKind, Scene},
    },
    orders::{
        goods::count,
        ledger::{Hold, take},
        lines,
        locked::LockedOrder,
        methods::{self, PayBackTo},
        store::{OrderRecord, Target},
        swap::{self, Pricing, Swapped},
    },
    refusal::{MAX_REASON_CHARS, Refusal, optional_words, words},
};

type Planned = (ReturnRecord, Hold);

struct Request<'a> {
    kind: ReturnKind,
    lines: Vec<ReturnLine>,
    method: Option<&'a MethodId>,
    reason: Option<String>,
    fault: Option<Fault>,
}

/// `Swapped` has no new lines for a plain return.
fn plan(scene: &Scene<'_>, request: Request<'_>, goods: Swapped) -> Result<(Preview, Planned), Problem> {
    let Request { kind, lines, method, reason, fault } = request;
    let Swapped { hold, new_lines, old_value, new_value } = goods;
    let (order, ledger) = (scene.order, &scene.order.ledger.0);

    // Earlier credits can leave less than the goods were worth. The preview then shows that less comes back.
    let (owed, refundable) = (old_value.minus(new_value)?.max(Money::ZERO), ledger.refundable()?);
    let due = ledger.paid(PaymentStatus::Due)?;
    if owed > refundable && !due.is_zero() {
        let detail = "Part of this order has not been paid for yet. A person can set that against these items.";
        let refusal = Problem::conflict("payment_due", detail).with("due", due).with("currency", order.currency);
        return Err(refusal.next(&[NextStep::Handoff]));
    }
    let back = owed.min(refundable);
    let extra = new_value.minus(old_value)?.max(Money::ZERO);
    let to = if kind == ReturnKind::Return { PayBackTo::PayerOrGiftCard } else { PayBackTo::AnyMethod };
    let payback = methods::to_pay_back(scene, method, back, to)?;
    let charge =
        (!extra.is_zero()).then(|| methods::to_charge(scene.context, method, Some(order), extra, order.currency));
    let charge = charge.transpose()?;

    let mut standing = ledger.standing()?;
    for part in &mut standing {
        let paid_back = payback.iter().filter(|back| back.method == part.method).map(|back| back.amount);
        part.amount = part.amount.minus(Money::sum(paid_back)?)?.max(Money::ZERO);
    }
    let carried = take(&mut standing, old_value.min(new_value).min(refundable.minus(back)?));

    let used =
        charge.iter().map(|charge| &charge.method).chain(payback.iter().chain(&carried).map(|part| &part.method));
    let method = method.into_iter().chain(used).next().cloned().map_or_else(methods::manual, Ok)?;
    let address = (!new_lines.is_empty()).then(|| destination(scene)).transpose()?;
    let preview = Preview {
        lines: scene.show(&hold.shares)?,
        new_lines: lines::show_all(&new_lines, scene.context.language)?,
        address: address.clone(),
        instructions: (fault != Some(Fault::Missing)).then(|| order.rules.0.instructions(fault)),
        fault,
        reason: reason.clone(),
        shipping: hold.shipping,
        total: extra.max(back),
        charges: charge.into_iter().collect(),
        refunds: scene.transfers(payback.clone()),
        ..scene.blank()
    };
    let sent = ReturnRecord {
        id: ReturnId::mint(),
        hold: hold.id,
        kind,
        status: if kind == ReturnKind::Replacement { ReturnStatus::PendingReview } else { ReturnStatus::Open },
        lines,
        new_lines,
        address,
        method,
        balance: extra.minus(back)?,
        payback,
        carried,
        reason,
        fault,
        send_by: None,
        tracking: None,
        overdue: false,
        keep_items: false,
        note: None,
        new_order: None,
        created_at: Utc::now(),
    };
    Ok((preview, (sent, hold)))
}

/// Where new goods go. An imported order may have no address.
fn destination(scene: &Scene<'_>) -> Result<Address, Problem> {
    let mut known = std::iter::once(&scene.order.address.0).chain(&scene.context.customer.address);
    known.find(|address| !address.line1.trim().is_empty()).cloned().ok_or_else(|| {
        let detail = "Neither this order nor the customer has an address. Ask where the new goods should go, save it \
                      with `change_default_address`, and ask again.";
        Problem::invalid("address_required", detail).next(&[NextStep::GiveAddress])
    })
}

/// Of a half-shipped order, only what is in a parcel can be replaced.
fn require_shipped(order: &OrderRecord, asked: &[Units], fault: Fault) -> Result<(), Problem> {
    let unshipped = order.unshipped();
    for Units { sku, quantity } in asked.iter().filter(|units| count(&unshipped, &units.sku) > 0) {
        if fault == Fault::Missing {
            let detail = format!("Some of {sku} has not left yet: see `unshipped`. Wait for it, or ask for a refund.");
            let refusal = Problem::conflict("partly_shipped", detail).with("unshipped", &unshipped);
            return Err(refusal.next(&[NextStep::Wait, NextStep::Handoff]));
        }
        let available = order.shipped_and_kept(sku);
        if *quantity > available {
            let detail =
                format!("Only {available} of {sku} have shipped and are left for this. Ask for no more than that.");
            let refusal = Problem::conflict("too_many_units", detail).with("sku", sku).with("available", available);
            return Err(refusal.next(&[NextStep::ChooseLines]));
        }
    }
    Ok(())
}

async fn start(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    (sent, hold): Planned,
) -> Result<Outcome, Problem> {
    let return_id = Some(sent.id);
    change::add(conn, locked, sent, hold).await?;
    Ok(Outcome { return_id, ..locked.outcome()? })
}

fn plain_lines(lines: &[Units]) -> Vec<ReturnLine> {
    lines.iter().map(|units| ReturnLine { sku: units.sku.clone(), quantity: units.quantity, new_sku: None }).collect()
}

impl OrderKind for ReturnItems {
    type Effect = Planned;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Planned), Problem> {
        let (units, reason) =
            (merge_units(&self.lines)?, optional_words("reason", self.reason.as_deref(), MAX_REASON_CHARS)?);
        scene.allow(DraftKind::ReturnItems, None)?;
        let hold = scene.hold(Some(&units), scene.order.shipping)?;
        let goods = Swapped { old_value: scene.worth(&hold)?, hold, new_lines: Vec::new(), new_value: Money::ZERO };
        let (lines, method) = (plain_lines(&self.lines), self.method.as_ref());
        plan(scene, Request { kind: ReturnKind::Return, lines, method, reason, fault: None }, goods)
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        _: &Preview,
        planned: Planned,
    ) -> Result<Outcome, Problem> {
        start(conn, locked, planned).await
    }
}

/// The new variant may be the old one: the customer still gets other goods.
impl OrderKind for ExchangeItems {
    type Effect = Planned;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn skus(&self) -> Vec<&Sku> {
        swap::skus(&self.lines)
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Planned), Problem> {
        let reason = optional_words("reason", self.reason.as_deref(), MAX_REASON_CHARS)?;
        scene.allow(DraftKind::ExchangeItems, None)?;
        let goods = swap::plan(scene, &self.lines, Pricing::Current)?;
        let line = |Swap { sku, quantity, new_sku }| ReturnLine { sku, quantity, new_sku: Some(new_sku) };
        let (lines, method) = (self.lines.iter().cloned().map(line).collect(), self.method.as_ref());
        plan(scene, Request { kind: ReturnKind::Exchange, lines, method, reason, fault: None }, goods)
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        _: &Preview,
        planned: Planned,
    ) -> Result<Outcome, Problem> {
        start(conn, locked, planned).await
    }
}

impl OrderKind for ReplaceItems {
    type Effect = Planned;

    fn target(&self) -> Target<'_> {
        Target::Order(&self.order)
    }

    fn skus(&self) -> Vec<&Sku> {
        self.lines.iter().map(|units| &units.sku).collect()
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Planned), Problem> {
        let (reason, fault) = (Some(words("reason", &self.reason, MAX_REASON_CHARS)?), Some(self.fault));
        scene.allow(DraftKind::ReplaceItems, fault)?;
        require_shipped(scene.order, &merge_units(&self.lines)?, self.fault)?;
        let same =
            |units: &Units| Swap { sku: units.sku.clone(), quantity: units.quantity, new_sku: units.sku.clone() };
        let goods = swap::plan(scene, &self.lines.iter().map(same).collect::<Vec<_>>(), Pricing::AsPaid)?;
        let lines = plain_lines(&self.lines);
        plan(scene, Request { kind: ReturnKind::Replacement, lines, method: None, reason, fault }, goods)
    }

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        _: &Preview,
        planned: Planned,
    ) -> Result<Outcome, Problem> {
        start(conn, locked, planned).await
    }
}
