//! Says how a draft's successor differs from it.

use contract::{Change, Line, Preview, Transfer};

/// For two previews that differ. The list is never empty.
pub fn between(old: &Preview, new: &Preview) -> Vec<Change> {
    let same_goods = |old: &Line, new: &Line| {
        (&old.sku, &old.name, &old.options, old.quantity) == (&new.sku, &new.name, &new.options, new.quantity)
    };
    let pairs = || old.lines.iter().zip(&new.lines).chain(old.new_lines.iter().zip(&new.new_lines));
    let repriced = pairs().filter(|(old, new)| old.sku == new.sku && old.unit_price != new.unit_price);
    let mut changes: Vec<_> = repriced
        .map(|(old, new)| Change::Price { sku: new.sku.clone(), from: old.unit_price, to: new.unit_price })
        .collect();

    if old.total != new.total {
        changes.push(Change::Total { from: old.total, to: new.total });
    }
    if (&old.address, &old.previous_address, &old.region) != (&new.address, &new.previous_address, &new.region) {
        changes.push(Change::Address);
    }
    if !methods(old).eq(methods(new)) {
        changes.push(Change::Payment);
    }
    // What is left when nothing else differs is how the same total is made up.
    if changes.is_empty() || old.lines.len() != new.lines.len() || !pairs().all(|(old, new)| same_goods(old, new)) {
        changes.push(Change::Lines);
    }
    changes
}

fn methods(preview: &Preview) -> impl Iterator<Item = Transfer> {
    let transfers = preview.charges.iter().chain(&preview.refunds).chain(&preview.voided);
    transfers.map(|transfer| Transfer { amount: contract::Money::ZERO, ..transfer.clone() })
}
