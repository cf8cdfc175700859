//! The `place_order` draft. Confirming reserves the stock and debits a gift card; any other charge is left due.

use contract::{
    Address, Currency, MethodId, MethodKind, Money, NextStep, OrderNumber, Outcome, Payment, PaymentMethod,
    PaymentStatus, PlaceOrder, Preview, RegionId, Transfer,
};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde_json::json;

use super::{
    ledger::Ledger,
    lines::{self, OrderLine, Share},
    store::{self, OrderKey},
};
use crate::{
    allocation,
    catalog::{products::Catalog, stock},
    customers::{self, CustomerRecord, MANUAL},
    drafts::kind::{Context, Kind, merge_units},
    feed,
    refusal::{Refusal, check_length, invalid_field},
};

const MAX_ADDRESS_CHARS: usize = 200;

pub struct NewOrder {
    region: RegionId,
    lines: Vec<OrderLine>,
    address: Address,
}

impl Kind for PlaceOrder {
    type Effect = NewOrder;

    async fn lock(&self, conn: &mut AsyncPgConnection, context: &Context) -> Result<(), Problem> {
        // The plan refuses a region that is gone.
        let Some(region) = context.shop.regions.find(&self.region) else { return Ok(()) };
        Ok(stock::lock(conn, &region.id, self.lines.iter().map(|units| &units.sku).collect()).await?)
    }

    async fn plan(&self, conn: &mut AsyncPgConnection, context: &Context) -> Result<(Preview, NewOrder), Problem> {
        let Context { shop, customer, language } = context;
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
                reserved: variant.tracked,
            });
        }
        let goods = lines::total(&lines, Money::ZERO)?;
        lines::allocate(&mut lines, Money::ZERO, allocation::per_million(goods, region.tax_per_million)?)?;
        let (shipping, currency) = (region.shipping_for(goods), shop.selling_currency()?);
        let total = lines::total(&lines, shipping)?;
        let address = choose_address(self.address.as_ref(), customer)?;
        let method = choose_method(self.method.as_ref(), customer, total, currency)?;
        let preview = Preview {
            order: None,
            region: Some(region.show(*language)),
            lines: lines::show_all(&lines, *language)?,
            address: Some(address.clone()),
            reason: None,
            currency,
            shipping,
            total,
            charges: if total.is_zero() { Vec::new() } else { vec![customer.transfer(method, total)] },
            refunds: Vec::new(),
        };
        Ok((preview, NewOrder { region: region.id.clone(), lines, address }))
    }

    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context,
        preview: &Preview,
        order: NewOrder,
    ) -> Result<Outcome, Problem> {
        let customer = &context.customer.id;
        stock::reserve(conn, &order.region, &order.lines).await?;
        let number = insert(conn, context, preview, &order).await?;
        let mut ledger = Ledger::default();
        for charge in &preview.charges {
            ledger.payments.push(take_payment(conn, &context.customer, charge).await?);
        }
        store::append(conn, &[(&OrderKey::of(&number), &ledger)]).await?;
        let due = ledger.paid(PaymentStatus::Due)?;
        let data = json!({"order": number, "total": preview.total, "due": due, "currency": preview.currency});
        feed::record(conn, "order.placed", Some(customer), data).await?;
        Ok(Outcome { order: Some(number), refunds: Vec::new(), due })
    }
}

async fn insert(
    conn: &mut AsyncPgConnection,
    context: &Context,
    preview: &Preview,
    order: &NewOrder,
) -> diesel::QueryResult<OrderNumber> {
    // Takes the next number again if an imported order has this one.
    loop {
        let inserted = statement::<sql::Text>(
            "INSERT INTO orders (key, number, customer, region, status, external, placed_at, address, shipments, lines,
                                 currency, shipping, policy_version)
             SELECT number, number, $1, $2, 'pending', false, now(), $3, '[]', $4, $5, $6, $7
             FROM (SELECT 'CH' || nextval('order_numbers') AS number) next
             ON CONFLICT (key) DO NOTHING RETURNING number",
        )
        .bind::<sql::Text, _>(&context.customer.id)
        .bind::<sql::Text, _>(&order.region)
        .bind::<sql::Json, _>(Json(&order.address))
        .bind::<sql::Json, _>(Json(&order.lines))
        .bind::<sql::Text, _>(preview.currency)
        .bind::<sql::BigInt, _>(preview.shipping)
        .bind::<sql::Integer, _>(context.shop.policy_version);
        if let Some(number) = inserted.get_result(conn).await.optional()? {
            return Ok(number);
        }
    }
}

async fn take_payment(
    conn: &mut AsyncPgConnection,
    customer: &CustomerRecord,
    charge: &Transfer,
) -> diesel::QueryResult<Payment> {
    let status = if charge.kind == MethodKind::GiftCard {
        customers::debit_gift_card(conn, &customer.id, charge).await?;
        PaymentStatus::Collected
    } else {
        PaymentStatus::Due
    };
    Ok(Payment { method: charge.method.clone(), amount: charge.amount, status, reference: None })
}

fn choose_address(given: Option<&Address>, customer: &CustomerRecord) -> Result<Address, Problem> {
    let Some(address) = given else {
        return customer.address.clone().filter(|own| !own.line1.is_empty()).ok_or_else(|| {
            let detail =
                "The customer has no address on file. Ask where the order should go, and send it as `address`.";
            Problem::invalid("address_required", detail).next(&[NextStep::GiveAddress])
        });
    };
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

fn choose_method(
    given: Option<&MethodId>,
    customer: &CustomerRecord,
    total: Money,
    currency: Currency,
) -> Result<MethodId, Problem> {
    let can_pay = |method: &&PaymentMethod| method.balance.is_none_or(|balance| balance >= total);
    let Some(given) = given else {
        let first = customer.methods().find(can_pay).map(|method| method.id.clone());
        return first.map_or_else(|| MANUAL.parse().map_err(Problem::internal), Ok);
    };
    let refusal = match customer.methods().find(|method| method.id == *given) {
        Some(PaymentMethod { balance: Some(balance), .. }) if *balance < total => {
            let (held, needed) = (currency.format(*balance), currency.format(total));
            let detail = format!("The gift card holds {held} and the order costs {needed}. Pay another way.");
            let refusal = Problem::conflict("insufficient_balance", detail);
            refusal.with("balance", balance).with("total", total).with("currency", currency)
        }
        None if given.as_ref() != MANUAL => {
            Problem::invalid("unknown_method", "The customer has no such method. Choose one of `methods`, or `manual`.")
        }
        _ => return Ok(given.clone()),
    };
    let usable: Vec<_> = customer.methods().filter(can_pay).collect();
    Err(refusal.with("method", given).with("methods", usable).next(&[NextStep::ChooseMethod]))
}
