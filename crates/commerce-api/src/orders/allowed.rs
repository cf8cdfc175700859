//! Which kinds of draft an order allows now, whatever lines or method they name. Plans and `Order.allowed` use the same
//! check. It runs on every read of an order, so a bar is a plain value, put into words only when it refuses something.

use chrono::{DateTime, Utc};
use contract::{Allowed, DraftKind, Fault, NextStep, OrderStatus, Overflow, PaymentStatus, RefundId, ReturnStatus};
use platform::Problem;
use strum::VariantArray;

use super::store::OrderRecord;
use crate::refusal::Refusal;

enum Bar {
    External,
    Status,
    HalfShipped,
    UnderReview(RefundId),
    NothingCollected,
    AllPaidBack,
    WindowClosed(DateTime<Utc>),
    /// There is no refund, return or payment for the kind to act on.
    NoSubject,
}

/// What the checks ask of an order, worked out once.
struct Facts<'a> {
    order: &'a OrderRecord,
    now: DateTime<Utc>,
    collected: bool,
    refundable: bool,
    due: bool,
    units_left: bool,
}

impl<'a> Facts<'a> {
    fn of(order: &'a OrderRecord, now: DateTime<Utc>) -> Result<Self, Overflow> {
        let ledger = &order.ledger.0;
        Ok(Self {
            order,
            now,
            collected: !ledger.paid(PaymentStatus::Collected)?.is_zero(),
            refundable: !ledger.refundable()?.is_zero(),
            due: !ledger.paid(PaymentStatus::Due)?.is_zero(),
            units_left: ledger.left(&order.lines.0).iter().any(|left| left.quantity > 0),
        })
    }

    /// Until when the kind is allowed, if a date decides that.
    fn check(&self, kind: DraftKind, faulty: bool) -> Result<Option<DateTime<Utc>>, Bar> {
        use {DraftKind::*, OrderStatus::*};
        let (order, ledger) = (self.order, &self.order.ledger.0);
        let need = |met: bool, bar: Bar| if met { Ok(None) } else { Err(bar) };
        let unshipped =
            || need(order.status == Pending, Bar::Status).and(need(!order.is_half_shipped(), Bar::HalfShipped));
        let goods_left = || need(self.units_left && (self.refundable || !self.collected), Bar::AllPaidBack);
        let collected = || need(self.collected, Bar::NothingCollected);
        let delivered = || need(order.status == Delivered, Bar::Status);
        need(!order.external, Bar::External)?;
        match kind {
            PlaceOrder | ChangeDefaultAddress => Err(Bar::NoSubject),
            CancelOrder | ChangeAddress => unshipped(),
            ChangeItems => unshipped().and(need(self.units_left, Bar::AllPaidBack)),
            // What an exchange carried over stays where it is.
            ChangePayment => {
                unshipped().and(need(self.due || self.refundable && order.replaces.is_none(), Bar::NoSubject))
            }
            Refund => {
                ledger.under_review().next().map_or(Ok(()), |refund| Err(Bar::UnderReview(refund.id)))?;
                need(order.status != Cancelled, Bar::Status).and(collected()).and(goods_left())?;
                if faulty { Ok(None) } else { self.window() }
            }
            ReturnItems => delivered().and(collected()).and(goods_left()).and(self.window()),
            ExchangeItems => delivered().and(goods_left()).and(self.window()),
            ReplaceItems => {
                let some_left = matches!(order.status, Shipped | Delivered) || order.is_half_shipped();
                need(some_left, Bar::Status).and(goods_left())
            }
            WithdrawRefund => need(ledger.under_review().next().is_some(), Bar::NoSubject),
            WithdrawReturn => need(ledger.returns.iter().any(|sent| sent.is_unfinished()), Bar::NoSubject),
            TrackReturn => {
                let open = ledger.returns.iter().filter(|sent| sent.status == ReturnStatus::Open);
                let deadlines = open.map(|sent| sent.expires_at());
                deadlines.reduce(|one, other| Some(one?.max(other?))).ok_or(Bar::NoSubject)
            }
        }
    }

    /// An unknown delivery date sets none.
    fn window(&self) -> Result<Option<DateTime<Utc>>, Bar> {
        let delivered_at = self.order.delivered_at.filter(|_| self.order.status == OrderStatus::Delivered);
        match delivered_at.and_then(|at| self.order.rules.0.refund_deadline(at)) {
            Some(deadline) if deadline < self.now => Err(Bar::WindowClosed(deadline)),
            deadline => Ok(deadline),
        }
    }

    fn list(&self) -> Vec<Allowed> {
        let allowed = |&kind| self.check(kind, false).ok().map(|until| Allowed { kind, until });
        DraftKind::VARIANTS.iter().filter_map(allowed).collect()
    }
}

pub fn list(order: &OrderRecord, now: DateTime<Utc>) -> Result<Vec<Allowed>, Overflow> {
    Ok(Facts::of(order, now)?.list())
}

/// Not even staff change an order that another system owns.
pub fn require_ours(order: &OrderRecord) -> Result<(), Problem> {
    if order.external { Err(external().with("order", &order.number).next(&[NextStep::Handoff])) } else { Ok(()) }
}

fn external() -> Problem {
    Problem::conflict(
        "external_order",
        "Another of the shop's systems manages this order, so it cannot be changed here.",
    )
}

/// A refusal says what is allowed instead.
pub fn require(order: &OrderRecord, kind: DraftKind, fault: Option<Fault>) -> Result<(), Problem> {
    let facts = Facts::of(order, Utc::now())?;
    let Err(bar) = facts.check(kind, fault.is_some()) else { return Ok(()) };
    let allowed = facts.list();
    let (mut refusal, first_step) = explain(&bar, order, kind)?;
    let kinds: Vec<_> = allowed.iter().map(|allowed| allowed.kind.as_ref()).collect();
    refusal.detail += &match kinds.as_slice() {
        [] => " A person can help.".to_owned(),
        kinds => format!(" Allowed now: {}. A person can help with anything else.", kinds.join(", ")),
    };
    let instead = (!allowed.is_empty()).then_some(NextStep::ChooseAction);
    let steps: Vec<_> = first_step.or(instead).into_iter().chain([NextStep::Handoff]).collect();
    Err(refusal.with("allowed", allowed).next(&steps))
}

fn explain(bar: &Bar, order: &OrderRecord, kind: DraftKind) -> Result<(Problem, Option<NextStep>), Overflow> {
    let refuse = |code, detail: &str| Problem::conflict(code, detail);
    let refusal = match bar {
        Bar::External => external(),
        Bar::Status if order.status == OrderStatus::Cancelled => refuse("order_cancelled", "This order was cancelled."),
        Bar::Status => {
            let detail = format!("This order is {}, which rules out {kind}.", order.status);
            refuse("wrong_status", &detail).with("order_status", order.status)
        }
        Bar::HalfShipped => {
            let detail = "Part of this order has shipped, so it can no longer be cancelled or changed. A refund can be \
                          asked for on what has not: see `unshipped`.";
            refuse("partly_shipped", detail).with("unshipped", order.unshipped())
        }
        Bar::UnderReview(refund) => {
            let detail = "A refund request for this order is already under review. Wait for the decision.";
            return Ok((refuse("refund_under_review", detail).with("refund", refund), Some(NextStep::Wait)));
        }
        Bar::NothingCollected => {
            let detail = "No payment has been collected for this order, so there is none to pay back.";
            let due = order.ledger.0.paid(PaymentStatus::Due)?;
            refuse("nothing_collected", detail).with("due", due).with("currency", order.currency)
        }
        Bar::AllPaidBack => {
            refuse("already_refunded", "Everything in this order has been refunded or sent back, or soon will be.")
        }
        Bar::WindowClosed(closed_at) => {
            let days = order.rules.0.refund_window_days;
            let detail = format!(
                "The {days}-day window for refunds, returns and exchanges closed on {}. If the goods are damaged, \
                 missing or wrong, ask for a refund or a replacement with `fault`.",
                closed_at.date_naive()
            );
            let refusal = refuse("refund_window_closed", &detail).with("window_days", days);
            return Ok((refusal.with("closed_at", closed_at), Some(NextStep::ReportFault)));
        }
        Bar::NoSubject => refuse("nothing_to_change", &format!("This order has nothing for {kind} to act on.")),
    };
    Ok((refusal, None))
}
