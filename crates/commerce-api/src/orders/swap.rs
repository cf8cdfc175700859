//! Putting other goods in the place of some of an order's: before they ship, in an exchange, or as a replacement.

use contract::{Money, NextStep, Overflow, Sku, Swap, Units};
use platform::Problem;

use super::{
    goods::tally,
    ledger::Hold,
    lines::{self, OrderLine, Share},
};
use crate::{
    allocation,
    catalog::stock,
    drafts::{kind::merge_units, on_order::Scene},
    refusal::Refusal,
};

#[derive(Clone, Copy)]
pub enum Pricing {
    /// The new variant's price today, with the discount that the old units had and tax at their rate.
    Current,
    /// Exactly what the old units cost.
    AsPaid,
}

pub struct Swapped {
    /// On the old units.
    pub hold: Hold,
    /// Numbered after the order's own, and in stock.
    pub new_lines: Vec<OrderLine>,
    pub old_value: Money,
    pub new_value: Money,
}

pub fn skus(swaps: &[Swap]) -> Vec<&Sku> {
    swaps.iter().flat_map(|swap| [&swap.sku, &swap.new_sku]).collect()
}

pub fn old_units(swaps: &[Swap]) -> Vec<Units> {
    swaps.iter().map(|swap| Units { sku: swap.sku.clone(), quantity: swap.quantity }).collect()
}

pub fn plan(scene: &Scene<'_>, swaps: &[Swap], pricing: Pricing) -> Result<Swapped, Problem> {
    let (units, bought) = (old_units(swaps), &scene.order.lines.0);
    // By SKU first, so that a refusal counts all that are left of it.
    scene.hold(Some(&merge_units(&units)?), Money::ZERO)?;
    let hold = Hold { shipping: Money::ZERO, ..scene.hold(Some(&units), Money::ZERO)? };

    // The hold has the shares of one swap after another.
    let mut shares = scene.order.lines_of(&hold.shares);
    let mut line = bought.iter().map(|line| line.whole.line).max().unwrap_or(0);
    let (mut new_lines, mut old_value) = (Vec::new(), Money::ZERO);
    for swap in swaps {
        let (product, variant) = scene.catalog.on_sale(&swap.new_sku)?;
        if !scene.catalog.variants().any(|(of, old)| old.sku == swap.sku && of.id == product.id) {
            return Err(different_product(swap));
        }
        let mut wanted = swap.quantity;
        while wanted > 0
            && let Some((old, share)) = shares.next()
        {
            (wanted, line) = (wanted - share.quantity, line + 1);
            let (unit_price, whole) = match pricing {
                Pricing::Current => (variant.price, reprice(share, old.unit_price, variant.price)?),
                Pricing::AsPaid => (old.unit_price, share),
            };
            let reserved = if variant.tracked { share.quantity } else { 0 };
            new_lines.push(OrderLine {
                item: product.item(variant),
                unit_price,
                whole: Share { line, ..whole },
                reserved,
            });
            old_value = old_value.plus(old.value(share)?)?;
        }
    }
    drop(shares);
    check_stock(scene, swaps)?;
    Ok(Swapped { new_value: lines::total(&new_lines, Money::ZERO)?, hold, new_lines, old_value })
}

/// At an unchanged price, the share is unchanged to the last minor unit.
fn reprice(share: Share, old_price: Money, new_price: Money) -> Result<Share, Overflow> {
    let new_cost = new_price.times(share.quantity)?;
    let discount = share.discount.min(new_cost);
    let taxed_before = old_price.times(share.quantity)?.minus(share.discount)?;
    Ok(Share { discount, tax: allocation::rescale(share.tax, taxed_before, new_cost.minus(discount)?)?, ..share })
}

fn different_product(Swap { sku, new_sku, .. }: &Swap) -> Problem {
    let detail =
        format!("{new_sku} is not a variant of the same product as {sku}. Choose one that is, or order it separately.");
    let refusal = Problem::conflict("different_product", detail).with("sku", sku).with("new_sku", new_sku);
    refusal.next(&[NextStep::SearchProducts, NextStep::Handoff])
}

fn check_stock(scene: &Scene<'_>, swaps: &[Swap]) -> Result<(), Problem> {
    let (shop, language) = (&scene.context.shop, scene.context.language);
    let region = shop.regions.resolve(scene.order.region.as_ref(), language)?;
    for Units { sku, quantity } in tally(swaps.iter().map(|swap| (&swap.new_sku, swap.quantity))) {
        let (product, variant) = scene.catalog.on_sale(&sku)?;
        // An order cannot move to another region, as a purchase can.
        stock::check(shop, (product, variant), region, quantity, language).map_err(|refusal| {
            let detail = format!(
                "This order's region has {} of {sku}, not {quantity}. Choose another variant, or ask for money back.",
                variant.available(&region.id)
            );
            Problem { detail, ..refusal }.next(&[NextStep::SearchProducts, NextStep::Handoff])
        })?;
    }
    Ok(())
}
