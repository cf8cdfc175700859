//! An order's lines, and shares of them.

use contract::{Language, Line, Money, Options, Overflow, Sku};
use serde::{Deserialize, Serialize};

use crate::translations::{Translations, Wording};

/// A variant as it was named when it was bought.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub sku: Sku,
    pub name: String,
    pub options: Options,
    #[serde(default, skip_serializing_if = "Translations::is_empty")]
    pub translations: Translations,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OrderLine {
    pub item: Item,
    pub unit_price: Money,
    /// All of the line.
    pub whole: Share,
    /// How many of its units are counted in the region's reserved stock. Imported, untracked and shipped ones are not.
    pub reserved: u32,
}

/// Some units of one line, with the discount and tax that fall on them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    /// Names the line within its order for good, wherever it stands in the list.
    pub line: u32,
    pub quantity: u32,
    pub discount: Money,
    pub tax: Money,
}

impl OrderLine {
    /// What was paid for `share`.
    pub fn value(&self, share: Share) -> Result<Money, Overflow> {
        self.unit_price.times(share.quantity)?.minus(share.discount)?.plus(share.tax)
    }

    pub fn show(&self, share: Share, language: Option<Language>) -> Result<Line, Overflow> {
        let wording = Wording::of(&self.item.translations, language);
        Ok(Line {
            sku: self.item.sku.clone(),
            name: wording.name(&self.item.name),
            options: wording.options(&self.item.options),
            quantity: share.quantity,
            unit_price: self.unit_price,
            discount: share.discount,
            tax: share.tax,
            total: self.value(share)?,
        })
    }
}

pub fn show_all(lines: &[OrderLine], language: Option<Language>) -> Result<Vec<Line>, Overflow> {
    lines.iter().map(|line| line.show(line.whole, language)).collect()
}

pub fn total(lines: &[OrderLine], shipping: Money) -> Result<Money, Overflow> {
    lines.iter().try_fold(shipping, |total, line| total.plus(line.value(line.whole)?))
}

/// Adds a discount on the whole order, then a tax on it, to the lines in proportion to what each then costs.
pub fn allocate(lines: &mut [OrderLine], discount: Money, tax: Money) -> Result<(), Overflow> {
    let spread = |amount, lines: &[OrderLine]| {
        let before_tax = lines.iter().map(|line| line.value(Share { tax: Money::ZERO, ..line.whole }));
        crate::allocation::spread(amount, &before_tax.collect::<Result<Vec<_>, _>>()?)
    };
    for (part, line) in spread(discount, lines)?.into_iter().zip(&mut *lines) {
        line.whole.discount = line.whole.discount.plus(part)?;
    }
    for (part, line) in spread(tax, lines)?.into_iter().zip(lines) {
        line.whole.tax = line.whole.tax.plus(part)?;
    }
    Ok(())
}
