//! The `place_order` draft. Confirming reserves the stock and debits a gift card; any other charge is left due.

use contract::{Address, Currency, Money, NextStep, OrderNumber, Outcome, PlaceOrder, Preview, RegionId, Transfer};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde_json::json;

use super::{
    ledger::{Ledger, PaymentRecord},
    lines::{self, OrderLine, Share},
    locked::{Actor, LockedOrder},
    methods,
    store::OrderKey,
};
use crate::{
    allocation,
    catalog::{products::Catalog, stock},
    customers::CustomerRecord,
    drafts::kind::{Context, Kind, blank, merge_units},
    payments,
    refusal::{Refusal, check_length, invalid_field},
};

const MAX_ADDRESS_CHARS: usize = 200;

/// An order whose stock is reserved already.
pub struct NewOrder {
    pub region: RegionId,
    pub lines: Vec<OrderLine>,
    pub address: Address,
    pub currency: Currency,
    pub shipping: Money,
    pub policy_version: i32,
    pub replaces: Option<OrderNumber>,
    /// What was paid on the order that it replaces.
    pub carried: Vec<PaymentRecord>,
    pub charge: Option<Transfer>,
}

impl Kind for PlaceOrder {
    type Effect = NewOrder;

    async fn lock(&self, conn: &mut AsyncPgConnection, context: &Context<'_>) -> Result<(), Problem> {
        // The plan refuses a region that is gone.
        let Some(region) = context.shop.regions.find(&self.region) else { return Ok(()) };
        Ok(stock::lock(conn, &region.id, self.lines.iter().map(|units| &units.sku).collect()).await?)
    }

    async fn plan(&self, conn: &mut AsyncPgConnection, context: &Context<'_>) -> Result<(Preview, NewOrder), Problem> {
        let Context { shop, customer, language, .. } = context;
        let wanted = merge_units(&self.lines)?;
        let region = shop.regions.resolve(&self.region, *language)?;
        let catalog = Catalog::with_skus(conn, wanted.iter().map(|units| &units.sku).collect()).await?;
        let mut lines = Vec::new();
        for (line, units) in (1..).zip(&wanted) {
            let (product, variant) = catalog.on_sale(&units.sku)?;
            stock::check(shop, (product, variant), region, units.quantity, *language)?;
            let whole = Share { line, quantity: units.quantity, discount: Money::ZERO, tax: Money::ZERO };
            lines.push(OrderLine {
                item: product.item(variant),
                unit_price: variant.price,
                whole,
                reserved: if variant.tracked { units.quantity } else { 0 },
            });
        }
        let goods = lines::total(&lines, Money::ZERO)?;
        lines::allocate(&mut lines, Money::ZERO, allocation::per_million(goods, region.tax_per_million)?)?;
        let (shipping, currency) = (region.shipping_for(goods), shop.selling_currency()?);
        let total = lines::total(&lines, shipping)?;
        let address = choose_address(self.address.as_ref(), customer)?;
        let charge = methods::to_charge(context, self.method.as_ref(), None, total, currency)?;
        let charge = Some(charge).filter(|_| !total.is_zero());
        let preview = Preview {
            region: Some(region.show(*language)),
            lines: lines::show_all(&lines, *language)?,
            address: Some(address.clone()),
            shipping,
            total,
            charges: charge.iter().cloned().collect(),
            ..blank(currency)
        };
        let (region, policy_version, carried) = (region.id.clone(), shop.policy_version, Vec::new());
        let order =
            NewOrder { region, lines, address, currency, shipping, policy_version, replaces: None, carried, charge };
        Ok((preview, order))
    }

    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context<'_>,
        _: &Preview,
        order: NewOrder,
    ) -> Result<Outcome, Problem> {
        stock::move_reserved(conn, &order.region, &order.lines, &[]).await?;
        place(conn, context.actor, context.customer.clone(), order).await?.outcome()
    }
}

/// Makes the order for a locked customer, and charges for it.
pub async fn place<'a>(
    conn: &mut AsyncPgConnection,
    actor: Actor<'a>,
    customer: CustomerRecord,
    new: NewOrder,
) -> Result<LockedOrder<'a>, Problem> {
    let number = insert(conn, &customer, &new).await?;
    let mut locked = LockedOrder::read(conn, actor, customer, &OrderKey::of(&number)).await?;
    if !new.carried.is_empty() {
        locked.append(conn, Ledger { payments: new.carried, ..Ledger::default() }).await?;
    }
    if let Some(charge) = &new.charge {
        payments::charge(conn, &mut locked, charge).await?;
    }
    let (total, due) = (lines::total(&new.lines, new.shipping)?, locked.outcome()?.due);
    let mut data = json!({"amount": total, "due": due});
    if let (Some(replaces), Some(data)) = (new.replaces, data.as_object_mut()) {
        data.insert("replaces".to_owned(), json!(replaces));
    }
    locked.announce(conn, "order.placed", data).await?;
    Ok(locked)
}

async fn insert(
    conn: &mut AsyncPgConnection,
    customer: &CustomerRecord,
    order: &NewOrder,
) -> diesel::QueryResult<OrderNumber> {
    // Takes the next number again if an imported order has this one.
    loop {
        let inserted = statement::<sql::Text>(
            "INSERT INTO orders (key, number, customer, region, status, external, placed_at, address, shipments, lines,
                                 currency, shipping, policy_version, replaces, changed_here)
             SELECT number, number, $1, $2, 'pending', false, now(), $3, '[]', $4, $5, $6, $7, $8, true
             FROM (SELECT 'CH' || nextval('order_numbers') AS number) next
             ON CONFLICT (key) DO NOTHING RETURNING number",
        )
        .bind::<sql::Text, _>(&customer.id)
        .bind::<sql::Text, _>(&order.region)
        .bind::<sql::Json, _>(Json(&order.address))
        .bind::<sql::Json, _>(Json(&order.lines))
        .bind::<sql::Text, _>(order.currency)
        .bind::<sql::BigInt, _>(order.shipping)
        .bind::<sql::Integer, _>(order.policy_version)
        .bind::<sql::Nullable<sql::Text>, _>(&order.replaces);
        if let Some(number) = inserted.get_result(conn).await.optional()? {
            return Ok(number);
        }
    }
}

fn choose_address(given: Option<&Address>, customer: &CustomerRecord) -> Result<Address, Problem> {
    let Some(address) = given else {
        return customer.address.clone().filter(|own| !own.line1.is_empty()).ok_or_else(|| {
            let detail =
                "The customer has no address on file. Ask where the order should go, and send it as `address`.";
            Problem::invalid("address_required", detail).next(&[NextStep::GiveAddress])
        });
    };
    check_address(address)
}

pub fn check_address(address: &Address) -> Result<Address, Problem> {
    if address.line1.trim().is_empty() {
        return Err(invalid_field("address.line1", "is empty; give the street address").next(&[NextStep::GiveAddress]));
    }
    let Address { name, phone, line1, line2, city, state, postal_code, country } = address;
    let parts = [line1, line2, city, state, postal_code, country].into_iter().chain(name).chain(phone);
    for part in parts {
        check_length("address", part, MAX_ADDRESS_CHARS)?;
    }
    Ok(address.clone())
}
