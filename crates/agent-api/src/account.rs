//! What a card's form needs to know now, since the card itself shows things as they were.

use actix_web::{
    HttpRequest, get,
    web::{Data, Json, Path, Query},
};
use contract::{Order, OrderNumber, Product};
use platform::{
    Problem,
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{app::App, identity::customer::Customer};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(get_account).service(get_order).service(search_products);
}

/// The customer's address and payment methods.
#[utoipa::path(tag = "account", security(("customer" = [])), responses((status = 200, body = contract::Customer)))]
#[get("/v1/account")]
async fn get_account(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
) -> Result<Json<contract::Customer>, Problem> {
    customer.shopper(&app, &request).profile().await.map(Json)
}

/// One of the customer's orders, as it is now.
#[utoipa::path(tag = "account", security(("customer" = [])), responses((status = 200, body = Order)))]
#[get("/v1/orders/{number}")]
async fn get_order(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    number: Path<OrderNumber>,
) -> Result<Json<Order>, Problem> {
    customer.shopper(&app, &request).order(&number).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Key words, or a SKU to find its product with all its variants.
    #[serde(default)]
    q: String,
}

/// Products, best match first.
#[utoipa::path(tag = "account", security(("customer" = [])), params(Search, Paging), responses((status = 200, body = Page<Product>)))]
#[get("/v1/products")]
async fn search_products(
    app: Data<App>,
    customer: Customer,
    request: HttpRequest,
    search: Query<Search>,
    paging: Query<Paging>,
) -> Result<Json<Page<Product>>, Problem> {
    customer.shopper(&app, &request).search_products(&search.q, &paging).await.map(Json)
}
