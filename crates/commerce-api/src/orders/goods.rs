//! Where an order's units are: in a parcel, waiting for one, or refunded before they left.

use contract::{Fault, OrderStatus, Sku, Units};

use super::{
    lines::{OrderLine, Share},
    store::OrderRecord,
};
use crate::refunds::RefundRecord;

pub fn count<'a>(units: impl IntoIterator<Item = &'a Units>, sku: &Sku) -> u32 {
    units.into_iter().filter(|units| units.sku == *sku).fold(0, |sum, units| sum.saturating_add(units.quantity))
}

/// Each SKU once, in the order of its first mention, and none with no units.
pub fn tally<'a>(units: impl IntoIterator<Item = (&'a Sku, u32)>) -> Vec<Units> {
    let mut tallied: Vec<Units> = Vec::new();
    for (sku, quantity) in units.into_iter().filter(|(_, quantity)| *quantity > 0) {
        match tallied.iter_mut().find(|earlier| earlier.sku == *sku) {
            Some(earlier) => earlier.quantity = earlier.quantity.saturating_add(quantity),
            None => tallied.push(Units { sku: sku.clone(), quantity }),
        }
    }
    tallied
}

impl OrderRecord {
    /// Each share that has units, with its line.
    pub fn lines_of<'a>(&'a self, shares: &'a [Share]) -> impl Iterator<Item = (&'a OrderLine, Share)> {
        let line_of = |share: &Share| self.lines.0.iter().find(|line| line.whole.line == share.line);
        shares.iter().filter(|share| share.quantity > 0).filter_map(move |share| Some((line_of(share)?, *share)))
    }

    /// A shipment that names no goods is only a label, which shops print before anything leaves.
    pub fn is_half_shipped(&self) -> bool {
        self.status == OrderStatus::Pending && self.shipments.0.iter().any(|shipment| !shipment.lines.is_empty())
    }

    /// What is still to ship. Nothing else may be put in a parcel.
    pub fn unshipped(&self) -> Vec<Units> {
        let ordered = self.lines.0.iter().filter(|_| self.status == OrderStatus::Pending);
        let mut waiting = tally(ordered.map(|line| (&line.item.sku, line.whole.quantity)));
        let shipped = self.shipments.0.iter().flat_map(|shipment| &shipment.lines);
        let gone = shipped.chain(self.ledger.0.holds.iter().flat_map(|hold| &hold.dropped));
        for units in &mut waiting {
            units.quantity = units.quantity.saturating_sub(count(gone.clone(), &units.sku));
        }
        waiting.retain(|units| units.quantity > 0);
        waiting
    }

    /// Those of a request's units that are still to ship, and that approving it keeps from shipping.
    pub fn dropped_by(&self, request: &RefundRecord) -> Vec<Units> {
        let (ledger, unshipped) = (&self.ledger.0, self.unshipped());
        let (mut dropped, kept) =
            (self.units_of(ledger.shares(request.hold)), self.units_of(&ledger.left(&self.lines.0)));
        // A flaw is found in goods that have left, so as many as the customer keeps still ship. What is missing may
        // be just what has not left.
        let is_flaw = request.fault.is_some_and(|fault| fault != Fault::Missing);
        for units in &mut dropped {
            let still_wanted = if is_flaw { count(&kept, &units.sku) } else { 0 };
            units.quantity = units.quantity.min(count(&unshipped, &units.sku).saturating_sub(still_wanted));
        }
        dropped.retain(|units| units.quantity > 0);
        dropped
    }

    /// How many units have left and are held by no request.
    pub fn shipped_and_kept(&self, sku: &Sku) -> u32 {
        let ledger = &self.ledger.0;
        let claimed = ledger.under_review().next().map_or(0, |request| count(&self.dropped_by(request), sku));
        let waiting = count(&self.unshipped(), sku).saturating_sub(claimed);
        count(&self.units_of(&ledger.left(&self.lines.0)), sku).saturating_sub(waiting)
    }

    fn units_of(&self, shares: &[Share]) -> Vec<Units> {
        tally(self.lines_of(shares).map(|(line, share)| (&line.item.sku, share.quantity)))
    }

    /// Lowers the lines' reservations to what is still to ship, and says by how much. The caller saves the order and
    /// moves the stock.
    pub fn release_spare(&mut self) -> Vec<Units> {
        let unshipped = self.unshipped();
        let mut spare = tally(self.lines.0.iter().map(|line| (&line.item.sku, line.reserved)));
        for units in &mut spare {
            let mut needed = units.quantity.min(count(&unshipped, &units.sku));
            units.quantity -= needed;
            for line in self.lines.0.iter_mut().filter(|line| line.item.sku == units.sku) {
                line.reserved = needed.min(line.whole.quantity);
                needed -= line.reserved;
            }
        }
        spare
    }

    /// Takes up to `units` off the lines' reservations, and says how many there were to take. The caller saves the
    /// order and moves the stock.
    pub fn unreserve(&mut self, units: &[Units]) -> Vec<Units> {
        let take = |units: &Units| {
            let mut quantity = 0;
            for line in self.lines.0.iter_mut().filter(|line| line.item.sku == units.sku) {
                let taken = line.reserved.min(units.quantity - quantity);
                line.reserved -= taken;
                quantity += taken;
            }
            Units { sku: units.sku.clone(), quantity }
        };
        units.iter().map(take).filter(|units| units.quantity > 0).collect()
    }
}
