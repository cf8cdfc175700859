//! The rules for a parcel's leaving and its arrival, under the order's lock.

use chrono::{Duration, Utc};
use contract::{Delivery, NewShipment, NextStep, OrderStatus, PaymentStatus, Shipment, Units};
use diesel_async::AsyncPgConnection;
use platform::Problem;
use serde_json::json;

use super::settle::{self, Settlement};
use crate::{
    drafts::kind::merge_units,
    orders::{
        goods::count,
        locked::LockedOrder,
        store::{self, OrderRecord},
    },
    refusal::{Refusal, check_length, invalid_field, words},
};

const MAX_NAME_CHARS: usize = 200;
const MAX_LINK_CHARS: usize = 2_000;
/// How far a tool's clock may differ from ours.
const CLOCK_SLACK: Duration = Duration::minutes(5);

/// Customers click it, and any other scheme could run a script in their page.
pub fn is_web_link(link: &str) -> bool {
    let has_scheme = ["http://", "https://"].iter().any(|start| link.to_lowercase().starts_with(start));
    has_scheme && url::Url::parse(link).is_ok()
}

pub(super) fn has_tracking(parcel: &Shipment, tracking: &str) -> bool {
    parcel.tracking.eq_ignore_ascii_case(tracking.trim())
}

impl OrderRecord {
    /// Call once nothing is left to ship. The order is delivered if every parcel with goods in it has arrived.
    pub fn follow_parcels(&mut self) {
        let parcels = &self.shipments.0;
        let are_listed = parcels.iter().any(|parcel| !parcel.lines.is_empty());
        let with_goods = parcels.iter().filter(|parcel| !are_listed || !parcel.lines.is_empty());
        let arrivals: Option<Vec<_>> = with_goods.map(|parcel| parcel.delivered_at).collect();
        self.delivered_at = arrivals.into_iter().flatten().max();
        self.status = if self.delivered_at.is_some() { OrderStatus::Delivered } else { OrderStatus::Shipped };
    }
}

pub async fn ship(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    new: &NewShipment,
) -> Result<(), Problem> {
    let mut parcel = read(new)?;
    let order = &mut locked.order;
    let known = order.shipments.0.iter().position(|known| has_tracking(known, &parcel.tracking));
    // A label that was printed ahead now gets its goods.
    let label = known.filter(|at| {
        order.status == OrderStatus::Pending && order.shipments.0.get(*at).is_some_and(|label| label.lines.is_empty())
    });
    if known.is_some() && label.is_none() {
        return Ok(());
    }
    parcel.lines = pack(order, parcel.lines)?;
    let reserved = order.unreserve(&parcel.lines);
    if let Some(label) = label {
        parcel = fill_in(parcel, order.shipments.0.remove(label));
    }
    order.shipments.0.push(parcel);
    if order.unshipped().is_empty() {
        order.follow_parcels();
    }
    store::save(conn, order).await?;
    settle::apply(conn, &Settlement::of(order, reserved)).await?;
    locked.announce(conn, "order.shipped", json!({})).await
}

/// `parcel`, with what only `earlier` says of it.
pub(super) fn fill_in(parcel: Shipment, earlier: Shipment) -> Shipment {
    Shipment {
        carrier: parcel.carrier.or(earlier.carrier),
        url: parcel.url.or(earlier.url),
        expected_at: parcel.expected_at.or(earlier.expected_at),
        delivered_at: parcel.delivered_at.or(earlier.delivered_at),
        lines: if parcel.lines.is_empty() { earlier.lines } else { parcel.lines },
        ..parcel
    }
}

fn read(new: &NewShipment) -> Result<Shipment, Problem> {
    let optional = |field, text: &Option<String>, max_chars| {
        let given = text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        given.map(|text| check_length(field, text, max_chars).map(|()| text.to_owned())).transpose()
    };
    let url = optional("url", &new.url, MAX_LINK_CHARS)?;
    if url.as_deref().is_some_and(|link| !is_web_link(link)) {
        return Err(invalid_field("url", "must be a web address that starts with https:// or http://"));
    }
    Ok(Shipment {
        tracking: words("tracking", &new.tracking, MAX_NAME_CHARS)?,
        carrier: optional("carrier", &new.carrier, MAX_NAME_CHARS)?,
        url,
        expected_at: new.expected_at,
        delivered_at: None,
        overdue: false,
        lines: new.lines.as_deref().map(merge_units).transpose()?.unwrap_or_default(),
    })
}

/// What goes in the parcel: `asked`, or with none all that is left.
fn pack(order: &OrderRecord, asked: Vec<Units>) -> Result<Vec<Units>, Problem> {
    refuse_cancelled(order)?;
    let (ledger, unshipped) = (&order.ledger.0, order.unshipped());
    // An imported refund may name no units.
    let granted = ledger.refunds.iter().any(|refund| refund.binds() && refund.hold.is_none());
    let all_paid_back = granted && ledger.under_review().next().is_none() && ledger.refundable()?.is_zero();
    let due = ledger.paid(PaymentStatus::Due)?;
    if !due.is_zero() && !unshipped.is_empty() {
        let detail =
            format!("{} is still due, so this order is held. Ship it once it is paid.", order.currency.format(due));
        let refusal = Problem::conflict("payment_due", detail).with("due", due).with("currency", order.currency);
        return Err(refusal.next(&[NextStep::Wait]));
    }
    if unshipped.is_empty() || all_paid_back {
        let refusal = Problem::conflict("nothing_to_ship", "Everything in this order has shipped or been refunded.");
        return Err(refusal.with("order_status", order.status).next(&[NextStep::Reload]));
    }
    if let Some(Units { sku, quantity }) = asked.iter().find(|units| units.quantity > count(&unshipped, &units.sku)) {
        let left = count(&unshipped, sku);
        let refusal = if order.lines.0.iter().any(|line| line.item.sku == *sku) {
            let detail =
                format!("{left} of {sku} can still ship, not {quantity}. The rest has shipped or been refunded.");
            Problem::conflict("too_many_units", detail).with("available", left)
        } else {
            Problem::invalid("not_in_order", format!("This order has no {sku}. Choose from `unshipped`."))
        };
        return Err(refusal.with("sku", sku).with("unshipped", unshipped).next(&[NextStep::ChooseLines]));
    }
    Ok(if asked.is_empty() { unshipped } else { asked })
}

fn refuse_cancelled(order: &OrderRecord) -> Result<(), Problem> {
    if order.status == OrderStatus::Cancelled {
        let refusal = Problem::conflict("order_cancelled", "This order was cancelled, so nothing of it may be sent.");
        return Err(refusal.next(&[NextStep::Handoff]));
    }
    Ok(())
}

pub async fn deliver(
    conn: &mut AsyncPgConnection,
    locked: &mut LockedOrder<'_>,
    delivery: &Delivery,
) -> Result<(), Problem> {
    let order = &mut locked.order;
    refuse_cancelled(order)?;
    let now = Utc::now();
    if delivery.at.is_some_and(|at| at > now + CLOCK_SLACK || at + CLOCK_SLACK < order.placed_at) {
        return Err(invalid_field("at", "must be between the placing of the order and now"));
    }
    let (at, tracking) = (delivery.at.unwrap_or(now), delivery.tracking.as_deref());
    let is_meant = |parcel: &Shipment| tracking.is_none_or(|tracking| has_tracking(parcel, tracking));
    if tracking.is_some() && !order.shipments.0.iter().any(is_meant) {
        let refusal = Problem::invalid("unknown_shipment", "This order has no parcel with that tracking number.");
        return Err(refusal.next(&[NextStep::FixRequest]));
    }
    let has_left = |parcel: &Shipment| tracking.is_some() && is_meant(parcel) && !parcel.lines.is_empty();
    match order.status {
        OrderStatus::Delivered => return Ok(()),
        OrderStatus::Pending if !order.shipments.0.iter().any(has_left) => {
            let detail = "`unshipped` has not left yet. Add its shipment first, or name a parcel that has left.";
            let refusal = Problem::conflict("not_shipped", detail).with("unshipped", order.unshipped());
            return Err(refusal.next(&[NextStep::FixRequest]));
        }
        _ => {}
    }
    let arriving = order.shipments.0.iter_mut().filter(|parcel| is_meant(parcel) && parcel.delivered_at.is_none());
    let arrived = arriving.fold(false, |_, parcel| parcel.delivered_at.replace(at).is_none());
    if order.shipments.0.is_empty() {
        // Imported as shipped, with no parcel.
        (order.status, order.delivered_at) = (OrderStatus::Delivered, Some(at));
    } else if order.status == OrderStatus::Shipped {
        order.follow_parcels();
    }
    let event = match order.status {
        OrderStatus::Delivered => "order.delivered",
        _ if arrived => "shipment.delivered",
        _ => return Ok(()),
    };
    store::save(conn, order).await?;
    locked.announce(conn, event, json!({})).await
}
