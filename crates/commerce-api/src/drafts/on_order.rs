//! The kinds that act on an existing order. They share finding it, locking it and its stock, and reading the catalogue,
//! so each supplies only a plan that touches no database, and what to do with the locked order.

use contract::{DraftKind, Fault, Line, Money, NextStep, Outcome, Overflow, Preview, Sku, Transfer, Units};
use diesel_async::AsyncPgConnection;
use platform::Problem;

use super::kind::{Context, Kind, blank};
use crate::{
    catalog::{products::Catalog, stock},
    orders::{
        allowed,
        ledger::{Hold, Part, Shortfall},
        lines::Share,
        locked::LockedOrder,
        store::{self, OrderRecord, Target},
    },
    refusal::Refusal,
};

pub trait OrderKind {
    /// What `apply` needs beyond the preview.
    type Effect;

    fn target(&self) -> Target<'_>;

    /// The variants that the plan looks up, and whose stock it may reserve or release.
    fn skus(&self) -> Vec<&Sku> {
        Vec::new()
    }

    fn plan(&self, scene: &Scene<'_>) -> Result<(Preview, Self::Effect), Problem>;

    async fn apply(
        conn: &mut AsyncPgConnection,
        locked: &mut LockedOrder<'_>,
        preview: &Preview,
        effect: Self::Effect,
    ) -> Result<Outcome, Problem>;
}

/// What a plan is made from.
pub struct Scene<'a> {
    pub context: &'a Context<'a>,
    pub order: &'a OrderRecord,
    pub catalog: &'a Catalog,
}

impl<K: OrderKind> Kind for K {
    type Effect = (OrderRecord, K::Effect);

    async fn lock(&self, conn: &mut AsyncPgConnection, context: &Context<'_>) -> Result<(), Problem> {
        // The plan refuses an order that is not there.
        let Some(key) = store::key_of(conn, self.target()).await? else { return Ok(()) };
        let region = store::lock(conn, &context.customer.id, &key).await?;
        match (region, self.skus()) {
            (Some(region), skus) if !skus.is_empty() => Ok(stock::lock(conn, &region, skus).await?),
            _ => Ok(()),
        }
    }

    async fn plan(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context<'_>,
    ) -> Result<(Preview, Self::Effect), Problem> {
        let missing = self.target().not_found();
        let key = store::key_of(conn, self.target()).await?.ok_or_else(missing)?;
        let order = store::find(conn, &context.customer.id, &key).await?.ok_or_else(missing)?;
        let skus = self.skus();
        let catalog = if skus.is_empty() { Catalog::default() } else { Catalog::with_skus(conn, skus).await? };
        let planned = OrderKind::plan(self, &Scene { context, order: &order, catalog: &catalog });
        let (preview, effect) = planned.map_err(|refusal| refusal.with("order", &order.number))?;
        Ok((preview, (order, effect)))
    }

    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context<'_>,
        preview: &Preview,
        (order, effect): Self::Effect,
    ) -> Result<Outcome, Problem> {
        let mut locked = LockedOrder { order, customer: context.customer.clone(), actor: context.actor };
        <K as OrderKind>::apply(conn, &mut locked, preview, effect).await
    }
}

impl Scene<'_> {
    pub fn allow(&self, kind: DraftKind, fault: Option<Fault>) -> Result<(), Problem> {
        allowed::require(self.order, kind, fault)
    }

    pub fn blank(&self) -> Preview {
        Preview { order: Some(self.order.number.clone()), ..blank(self.order.currency) }
    }

    /// A hold on `units`, or on all that are left. If no goods are then kept, it takes what is left of `shipping` too.
    pub fn hold(&self, units: Option<&[Units]>, shipping: Money) -> Result<Hold, Problem> {
        let lines = &self.order.lines.0;
        self.order.ledger.0.hold(lines, shipping, units).map_err(|Shortfall { sku, left }| {
            let refusal = if lines.iter().any(|line| line.item.sku == sku) {
                let detail =
                    format!("Only {left} of {sku} in this order are left for this. Ask for no more than that.");
                Problem::conflict("too_many_units", detail).with("available", left)
            } else {
                Problem::invalid("not_in_order", format!("The order has no {sku}. Name one of its lines."))
            };
            refusal.with("sku", sku).next(&[NextStep::ChooseLines])
        })
    }

    pub fn show(&self, shares: &[Share]) -> Result<Vec<Line>, Overflow> {
        self.order.lines_of(shares).map(|(line, share)| line.show(share, self.context.language)).collect()
    }

    /// What was paid for all that `hold` holds.
    pub fn worth(&self, hold: &Hold) -> Result<Money, Overflow> {
        self.order.lines_of(&hold.shares).try_fold(hold.shipping, |sum, (line, share)| sum.plus(line.value(share)?))
    }

    pub fn transfers(&self, parts: impl IntoIterator<Item = Part>) -> Vec<Transfer> {
        parts.into_iter().map(|part| self.context.customer.transfer(part.method, part.amount)).collect()
    }
}
