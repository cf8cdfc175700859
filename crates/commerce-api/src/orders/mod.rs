//! Orders: what was bought, where the goods are, and the ledger of the money.

pub mod allowed;
pub mod cancel;
mod change;
pub mod goods;
pub mod ledger;
pub mod lines;
pub mod locked;
pub mod methods;
pub mod place;
pub mod store;
pub mod swap;

use actix_web::{get, web};
use chrono::Utc;
use contract::{CustomerId, Language, Money, NextStep, Order, OrderNumber, OrderStatus, PaymentStatus, access::Scope};
use platform::{
    Problem,
    page::{Page, Paging},
};
use utoipa_actix_web::service_config::ServiceConfig;

use self::{
    ledger::PaymentRecord,
    store::{OrderKey, OrderRecord, Target},
};
use crate::{
    Service,
    access::Caller,
    customers::{self, CustomerRecord},
    refusal::Refusal,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(get_order).service(list_orders);
}

pub fn not_found() -> Problem {
    let detail = "The customer has no order with that number. Check it against the list of their orders.";
    Problem::not_found("order_not_found", detail).next(&[NextStep::ListOrders, NextStep::Handoff])
}

/// The order that `target` belongs to, unlocked, for a `manage` route that only reads.
pub async fn read_to_manage(service: &Service, caller: &Caller, target: Target<'_>) -> Result<OrderRecord, Problem> {
    caller.require(Scope::Manage)?;
    let (mut conn, missing) = (service.db.conn().await?, target.not_found());
    let (customer, key) = store::locate(&mut conn, target).await?.ok_or_else(missing)?;
    caller.require_for(Scope::Manage, &customer, missing)?;
    store::find(&mut conn, &customer, &key).await?.ok_or_else(missing)
}

pub fn show(mut order: OrderRecord, language: Option<Language>) -> Result<Order, Problem> {
    let now = Utc::now();
    let under_way = matches!(order.status, OrderStatus::Pending | OrderStatus::Shipped);
    for shipment in &mut order.shipments.0 {
        shipment.overdue =
            under_way && shipment.delivered_at.is_none() && shipment.expected_at.is_some_and(|expected| expected < now);
    }
    let (lines, ledger) = (&order.lines.0, &order.ledger.0);
    Ok(Order {
        allowed: allowed::list(&order, now)?,
        lines: lines::show_all(lines, language)?,
        discount: Money::sum(lines.iter().map(|line| line.whole.discount))?,
        tax: Money::sum(lines.iter().map(|line| line.whole.tax))?,
        total: lines::total(lines, order.shipping)?,
        due: ledger.paid(PaymentStatus::Due)?,
        refunds: ledger
            .refunds
            .iter()
            .map(|refund| refund.show(&order.customer, &order.number, order.currency))
            .collect(),
        returns: ledger
            .returns
            .iter()
            .map(|sent| sent.show(&order.customer, &order.number, order.currency, &order.rules.0))
            .collect(),
        number: order.number,
        customer: order.customer,
        region: order.region,
        status: order.status,
        external: order.external,
        placed_at: order.placed_at,
        delivered_at: order.delivered_at,
        address: order.address.0,
        shipments: order.shipments.0,
        currency: order.currency,
        shipping: order.shipping,
        payments: order.ledger.0.payments.into_iter().filter_map(PaymentRecord::show).collect(),
        replaces: order.replaces,
    })
}

/// One of the customer's orders. `#`, spaces, case and width in the number do not matter.
#[utoipa::path(tag = "orders", security(("service" = ["read"])), responses((status = 200, description = "The order.", body = Order)))]
#[get("/v1/customers/{customer}/orders/{number}")]
async fn get_order(
    caller: Caller,
    service: web::Data<Service>,
    path: web::Path<(CustomerId, OrderNumber)>,
) -> Result<web::Json<Order>, Problem> {
    let (customer, number) = path.into_inner();
    caller.require_for(Scope::Read, &customer, not_found)?;
    let order = store::find(&mut *service.db.conn().await?, &customer, &OrderKey::of(&number)).await?;
    show(order.ok_or_else(not_found)?, caller.language).map(web::Json)
}

/// The customer's orders, newest first.
#[utoipa::path(
    tag = "orders",
    params(Paging),
    security(("service" = ["read"])),
    responses((status = 200, description = "A page of orders.", body = Page<Order>))
)]
#[get("/v1/customers/{customer}/orders")]
async fn list_orders(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Order>>, Problem> {
    caller.require_for(Scope::Read, &customer, customers::not_found)?;
    let after = paging.cursor()?.map(|number| OrderKey::of(&number));
    let mut conn = service.db.conn().await?;
    let orders = store::list(&mut conn, &customer, after.as_ref(), paging.rows_to_fetch()).await?;
    if orders.is_empty() {
        // Tells a customer with no orders from no customer.
        CustomerRecord::load(&mut conn, &customer).await?;
    }
    let orders = orders.into_iter().map(|order| show(order, caller.language)).collect::<Result<_, _>>()?;
    Ok(web::Json(paging.page(orders, |order| order.number.clone())))
}
