//! Shipping: the shop's tools report an order's parcels, and their arrival.
//!
//! An order is `pending` until its last units leave, and `shipped` until its last parcel arrives. No unit ships twice,
//! or after it was refunded, and shipping never changes what can be sold.

mod parcels;
pub mod reported;
pub mod settle;

use actix_web::{post, web};
use contract::{Delivery, NewShipment, NextStep, Order, OrderNumber, access::Scope};
use diesel_async::AsyncConnection;
pub use parcels::is_web_link;
use platform::{Problem, http::Body};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Service,
    access::Caller,
    orders::{self, locked::LockedOrder, store::Target},
    refusal::Refusal,
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(add_shipment).service(mark_delivered);
}

/// Records a parcel that has left. A tracking number that the order has already changes nothing.
#[utoipa::path(
    tag = "shipping",
    request_body = NewShipment,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The order, with the parcel.", body = Order))
)]
#[post("/v1/orders/{number}/shipments")]
async fn add_shipment(
    caller: Caller,
    service: web::Data<Service>,
    number: web::Path<OrderNumber>,
    body: Result<Body<NewShipment>, Problem>,
) -> Result<web::Json<Order>, Problem> {
    caller.require(Scope::Manage)?;
    let Body(parcel) = body?;
    record(&service, &caller, &number, Report::Shipped(parcel)).await
}

/// Records that one parcel, or the whole order, has arrived. A repeat changes nothing.
#[utoipa::path(
    tag = "shipping",
    request_body = Delivery,
    security(("service" = ["manage"])),
    responses((status = 200, description = "The order.", body = Order))
)]
#[post("/v1/orders/{number}/delivered")]
async fn mark_delivered(
    caller: Caller,
    service: web::Data<Service>,
    number: web::Path<OrderNumber>,
    body: Result<Body<Delivery>, Problem>,
) -> Result<web::Json<Order>, Problem> {
    caller.require(Scope::Manage)?;
    let Body(delivery) = body?;
    record(&service, &caller, &number, Report::Delivered(delivery)).await
}

enum Report {
    Shipped(NewShipment),
    Delivered(Delivery),
}

async fn record(
    service: &Service,
    caller: &Caller,
    number: &OrderNumber,
    report: Report,
) -> Result<web::Json<Order>, Problem> {
    let mut conn = service.db.conn().await?;
    let order = conn.transaction(async |conn| {
        let mut locked = LockedOrder::manage(conn, service, caller, Target::Order(number)).await?;
        if locked.order.external {
            let detail = "Another of the shop's systems manages this order. Import its parcels from there.";
            return Err(Problem::conflict("external_order", detail).next(&[NextStep::Handoff]));
        }
        match &report {
            Report::Shipped(parcel) => parcels::ship(conn, &mut locked, parcel).await?,
            Report::Delivered(delivery) => parcels::deliver(conn, &mut locked, delivery).await?,
        }
        orders::show(locked.order, caller.language)
    });
    let order = order.await?;
    service.feed.wake();
    Ok(web::Json(order))
}
