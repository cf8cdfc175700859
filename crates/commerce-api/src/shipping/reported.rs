//! Reconciles a store file with an order that has been changed here. The file may move its goods on, and never back.

use chrono::{DateTime, Utc};
use contract::{OrderStatus, Shipment, Units};

use super::{
    parcels::{fill_in, has_tracking},
    settle::Settlement,
};
use crate::orders::{goods::count, store::OrderRecord};

/// What the file says cannot be squared with what happened here. Each message tells a person what to do.
#[derive(strum::Display)]
pub enum Conflict {
    #[strum(to_string = "this order was cancelled here, and may have been paid back; check what became of its goods, \
                         then mark it cancelled or leave it out")]
    ShippedThoughCancelled,
    #[strum(to_string = "goods of this order have left, so it cannot be cancelled; refund or return them here, and \
                         restore its status or leave it out")]
    CancelledThoughShipped,
    #[strum(to_string = "this order was charged or paid here, and an import moves no money; cancel it here with a \
                         `cancel_order` draft, then import the file again")]
    CancelledThoughCharged,
}

/// Updates `order`, which the caller saves, and gives the reservations that this ends.
pub fn merge(
    order: &mut OrderRecord,
    status: OrderStatus,
    delivered_at: Option<DateTime<Utc>>,
    parcels: &[Shipment],
    charged_here: bool,
) -> Result<Vec<Settlement>, Conflict> {
    use OrderStatus::*;
    let mut ended = order.unshipped();
    order.status = match (order.status, status) {
        (Cancelled, Shipped | Delivered) => return Err(Conflict::ShippedThoughCancelled),
        (Shipped | Delivered, Cancelled) => return Err(Conflict::CancelledThoughShipped),
        (Pending, Cancelled) if order.is_half_shipped() => return Err(Conflict::CancelledThoughShipped),
        (Pending, Cancelled) if charged_here => return Err(Conflict::CancelledThoughCharged),
        (here, Pending) | (here @ Delivered, Shipped) => here,
        (_, reported) => reported,
    };
    order.delivered_at = delivered_at.or(order.delivered_at);
    for parcel in parcels {
        match order.shipments.0.iter_mut().find(|known| has_tracking(known, &parcel.tracking)) {
            Some(known) => {
                // What is in a parcel that has left has been taken from stock, and stays so.
                let lines = if known.lines.is_empty() { &parcel.lines } else { &known.lines }.clone();
                *known = fill_in(Shipment { lines, ..parcel.clone() }, known.clone());
            }
            None => order.shipments.0.push(parcel.clone()),
        }
    }
    let waiting = order.unshipped();
    if order.is_half_shipped() && waiting.is_empty() {
        order.follow_parcels();
    }
    for Units { sku, quantity } in &mut ended {
        *quantity = quantity.saturating_sub(count(&waiting, sku));
    }
    let reserved = order.unreserve(&ended);
    Ok(Settlement::of(order, reserved))
}
