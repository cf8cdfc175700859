//! Turns an order in the file into lines and a ledger, and checks that its money adds up.

use std::collections::{HashMap, HashSet};

use contract::{CustomerId, MethodId, Money, OrderStatus, PaymentStatus, RefundStatus, Sku, Units};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::statement;

use super::{
    Place,
    order_file::{self, Order},
};
use crate::{
    catalog::products::Catalog,
    customers::MANUAL,
    orders::{
        ledger::{Ledger, PaymentRecord},
        lines::{self, Item, OrderLine, Share},
    },
    refunds::RefundRecord,
};

/// The stored variants, customers and payment methods that a batch of orders names.
pub struct References {
    items: HashMap<Sku, Item>,
    methods: HashMap<CustomerId, Vec<MethodId>>,
}

impl References {
    pub async fn load(conn: &mut AsyncPgConnection, orders: &[&Order]) -> diesel::QueryResult<Self> {
        let skus: HashSet<_> = orders.iter().flat_map(|order| &order.lines).map(|line| &line.sku).collect();
        let catalog = Catalog::with_skus(conn, skus.into_iter().collect()).await?;
        let customers: Vec<_> = orders.iter().map(|order| &order.customer).collect();
        let methods = statement::<(sql::Text, sql::Array<sql::Text>)>(
            "SELECT id, ARRAY(SELECT id FROM payment_methods WHERE customer = customers.id) FROM customers WHERE id = ANY($1)",
        );
        let methods: Vec<(CustomerId, Vec<MethodId>)> =
            methods.bind::<sql::Array<sql::Text>, _>(customers).load(conn).await?;
        Ok(Self {
            items: catalog.variants().map(|(product, variant)| (variant.sku.clone(), product.item(variant))).collect(),
            methods: methods.into_iter().collect(),
        })
    }
}

pub fn read(place: Place<'_>, order: &Order, references: &References) -> anyhow::Result<(Vec<OrderLine>, Ledger)> {
    let methods = references.methods.get(&order.customer).ok_or_else(|| {
        place.error("customer", format!("there is no customer {}; add them to `customers`", order.customer))
    })?;
    let lines = read_lines(place, order, references)?;
    let check_method = |field: String, method: &MethodId| {
        let cause =
            || format!("the customer has no method {method}; add it to their `payment_methods`, or use \"{MANUAL}\"");
        (method.as_ref() == MANUAL || methods.contains(method)).then_some(()).ok_or_else(|| place.error(field, cause()))
    };

    let mut ledger = Ledger::default();
    for (index, payment) in order.payments.iter().enumerate() {
        check_method(format!("payments[{index}].method"), &payment.method)?;
        let status = payment.status.unwrap_or(PaymentStatus::Collected);
        let record = PaymentRecord::new(payment.method.clone(), payment.amount, status);
        ledger.payments.push(PaymentRecord { reference: payment.reference.clone(), ..record });
    }
    for (index, refund) in order.refunds.iter().enumerate() {
        if let Some(method) = &refund.method {
            check_method(format!("refunds[{index}].method"), method)?;
        }
        let added = add_refund(&mut ledger, &lines, order, refund);
        added.map_err(|(field, cause)| place.error(format!("refunds[{index}].{field}"), cause))?;
    }
    Ok((lines, ledger))
}

fn read_lines(place: Place<'_>, order: &Order, references: &References) -> anyhow::Result<Vec<OrderLine>> {
    if order.lines.is_empty() {
        return Err(place.error("lines", "it is empty; an order needs at least one line"));
    }
    let mut lines = Vec::new();
    let mut goods = Money::ZERO;
    for (index, read) in (0..).zip(&order.lines) {
        let wrong = |field, cause: &str| place.error(format!("lines[{index}].{field}"), cause);
        let item = item(read, references).ok_or_else(|| {
            wrong(
                "sku",
                &format!("no product has the SKU {}; add it to `products`, or give the line a `name`", read.sku),
            )
        })?;
        if read.quantity == 0 {
            return Err(wrong("quantity", "it must be at least 1"));
        }
        let (discount, tax) = (read.discount.unwrap_or_default(), read.tax.unwrap_or_default());
        let too_large = |_| wrong("unit_price", "the line's amount is too large");
        let cost = read.unit_price.times(read.quantity).and_then(|cost| cost.minus(discount)).map_err(too_large)?;
        if cost < Money::ZERO {
            return Err(wrong("discount", "it is more than the line costs"));
        }
        goods = goods.plus(cost).map_err(too_large)?;
        let whole = Share { line: index + 1, quantity: read.quantity, discount, tax };
        lines.push(OrderLine { item, unit_price: read.unit_price, whole, reserved: 0 });
    }
    let discount = order.discount.unwrap_or_default();
    if discount > goods {
        return Err(place.error("discount", format!("it is more than the lines cost, which is {}", goods.0)));
    }
    let allocated = lines::allocate(&mut lines, discount, order.tax.unwrap_or_default());
    let total = allocated.and_then(|()| lines::total(&lines, order.shipping.unwrap_or_default()));
    total.map_err(|_| place.error("lines", "the order's total is too large"))?;
    Ok(lines)
}

/// The catalogue names the line, unless the file does.
fn item(line: &order_file::Line, references: &References) -> Option<Item> {
    let mut item = match (&line.name, references.items.get(&line.sku)) {
        (Some(name), Some(known)) if *name != known.name => {
            Item { name: name.clone(), translations: Default::default(), ..known.clone() }
        }
        (_, Some(known)) => known.clone(),
        (name, None) => Item {
            sku: line.sku.clone(),
            name: name.clone()?,
            options: Default::default(),
            translations: Default::default(),
        },
    };
    if !line.options.0.is_empty() {
        item.options = line.options.to_map();
    }
    Some(item)
}

pub fn units(lines: &[order_file::Units]) -> Vec<Units> {
    lines.iter().map(|units| Units { sku: units.sku.clone(), quantity: units.quantity }).collect()
}

/// An error names the refund's field and the cause.
fn add_refund(
    ledger: &mut Ledger,
    lines: &[OrderLine],
    order: &Order,
    refund: &order_file::Refund,
) -> Result<(), (&'static str, String)> {
    let paid_by = ledger.payments.first().map(|payment| &payment.method);
    let method =
        refund.method.as_ref().or(paid_by).ok_or(("amount", "the order has no payment to refund".to_owned()))?;
    let mut record = RefundRecord {
        reason: refund.reason.clone(),
        created_at: order.time_of(refund),
        ..RefundRecord::new(method.clone(), refund.amount, refund.status.unwrap_or(RefundStatus::Refunded))
    };
    let left = ledger.refundable().map_err(|overflow| ("amount", overflow.to_string()))?;
    if record.amount.is_zero() {
        return Err(("amount", "it must be at least 1".to_owned()));
    }
    if record.binds() && record.amount > left {
        return Err(("amount", format!("only {} of what was collected is left to refund", left.0)));
    }
    if record.is_under_review() && ledger.refunds.iter().any(RefundRecord::is_under_review) {
        return Err(("status", "an order can have only one refund under review".to_owned()));
    }
    if record.binds() && !refund.lines.is_empty() {
        let hold = ledger.hold(lines, order.shipping.unwrap_or_default(), Some(&units(&refund.lines)));
        let mut hold =
            hold.map_err(|short| ("lines", format!("the order has only {} of {} to refund", short.left, short.sku)))?;
        let nothing_has_left = order.shipments.iter().all(|shipment| shipment.lines.is_empty());
        if order.status == OrderStatus::Pending && nothing_has_left && !record.is_under_review() {
            hold.dropped = units(&refund.lines);
        }
        record.hold = Some(hold.id);
        ledger.holds.push(hold);
    }
    ledger.refunds.push(record);
    Ok(())
}
