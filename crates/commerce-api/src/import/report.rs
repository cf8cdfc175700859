//! What an import did.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ImportReport {
    /// The name, currency or policy.
    pub shop_changed: bool,
    pub regions: Tally,
    pub products: Tally,
    pub customers: Tally,
    pub orders: Tally,
    /// What was assumed where the file did not say.
    #[serde(skip)]
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub added: usize,
    pub changed: usize,
    pub unchanged: usize,
}

impl Tally {
    /// Counts one record, and says whether it has to be written.
    pub(super) fn count<T: PartialEq>(&mut self, stored: Option<T>, read: T) -> bool {
        let is_same = stored.map(|stored| stored == read);
        *match is_same {
            None => &mut self.added,
            Some(false) => &mut self.changed,
            Some(true) => &mut self.unchanged,
        } += 1;
        is_same != Some(true)
    }
}

impl ImportReport {
    pub fn changed_anything(&self) -> bool {
        self.shop_changed || self.tallies().iter().any(|(_, tally)| tally.added + tally.changed > 0)
    }

    fn tallies(&self) -> [(&str, Tally); 4] {
        [("Regions", self.regions), ("Products", self.products), ("Customers", self.customers), ("Orders", self.orders)]
    }
}

impl fmt::Display for ImportReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shop: {}", if self.shop_changed { "changed" } else { "unchanged" })?;
        for (list, Tally { added, changed, unchanged }) in self.tallies() {
            write!(f, "\n{list}: {added} added, {changed} changed, {unchanged} unchanged")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\nNote: {note}"))
    }
}
