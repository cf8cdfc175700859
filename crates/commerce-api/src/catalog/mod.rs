//! Products, their search and their regional stock.

mod index;
pub mod products;
pub mod stock;

use actix_web::{get, http::StatusCode, web};
use contract::{Inventory, Product, Sku, access::Scope};
pub use index::ProductIndex;
use platform::{
    Problem,
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use self::products::{Catalog, ProductRecord};
use crate::{Service, access::Caller, shop::ShopRecord};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_products).service(get_inventory);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Words, a whole sentence or a SKU, in Chinese or English. Without any, the whole catalogue is listed.
    q: Option<String>,
}

/// Products on sale, best match first.
#[utoipa::path(
    tag = "catalog",
    params(Search, Paging),
    security(("service" = ["read"])),
    responses((status = 200, description = "A page of products.", body = Page<Product>))
)]
#[get("/v1/products")]
async fn list_products(
    caller: Caller,
    service: web::Data<Service>,
    search: web::Query<Search>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<Product>>, Problem> {
    caller.require(Scope::Read)?;
    let mut shop = ShopRecord::load(&mut *service.db.conn().await?).await?;
    let page = match search.q.as_deref().unwrap_or_default().trim() {
        "" => {
            let after = paging.cursor()?.unwrap_or(0);
            let listed = products::list(&mut *service.db.conn().await?, after, paging.rows_to_fetch()).await?;
            paging.page(listed, |product| product.position)
        }
        query => find(&service, &shop, query, &paging).await?,
    };
    if page.items.iter().any(|product| product.version > shop.catalog_version) {
        // An import has committed meanwhile, and may have brought the currency or a region.
        shop = ShopRecord::load(&mut *service.db.conn().await?).await?;
    }
    let items = page.items.iter().map(|product| product.show(&shop, caller.language)).collect::<Result<_, _>>()?;
    Ok(web::Json(Page { items, next: page.next }))
}

async fn find(
    service: &Service,
    shop: &ShopRecord,
    query: &str,
    paging: &Paging,
) -> Result<Page<ProductRecord>, Problem> {
    let (limit, offset) = (usize::from(paging.limit()), paging.cursor::<usize>()?.unwrap_or(0));
    let ids = service.index.search(shop, query, (limit + 1, offset)).await?;
    let ids = paging.page(ids, |_| offset.saturating_add(limit));
    let mut items = Vec::new();
    if !ids.items.is_empty() {
        items = products::with_ids(&mut *service.db.conn().await?, &ids.items).await?;
        items.retain(|product| !product.variants.is_empty());
        index::rank_variants(&mut items, query);
    }
    Ok(Page { items, next: ids.next })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Place {
    /// A region's id, name or alias. Without one, every region is counted.
    region: Option<String>,
}

/// How many of one variant can still be sold.
#[utoipa::path(
    tag = "catalog",
    params(Place),
    security(("service" = ["read"])),
    responses((status = 200, description = "The variant's stock.", body = Inventory))
)]
#[get("/v1/inventory/{sku}")]
async fn get_inventory(
    caller: Caller,
    service: web::Data<Service>,
    sku: web::Path<Sku>,
    place: web::Query<Place>,
) -> Result<web::Json<Inventory>, Problem> {
    caller.require(Scope::Read)?;
    let mut conn = service.db.conn().await?;
    let catalog = Catalog::with_skus(&mut conn, vec![&sku]).await?;
    let (product, variant) =
        catalog.on_sale(&sku).map_err(|unknown| Problem { status: StatusCode::NOT_FOUND.as_u16(), ..unknown })?;
    let shop = ShopRecord::load(&mut conn).await?;
    let stock = match place.region.as_deref().filter(|name| !name.trim().is_empty()) {
        Some(name) => variant.stock_in([&shop.regions.resolve(name, caller.language)?.id]),
        None => variant.stock_in(shop.regions.iter().map(|region| &region.id)),
    };
    let product = product.show(&shop, caller.language)?;
    Ok(web::Json(Inventory { sku: sku.into_inner(), tracked: variant.tracked, stock, product }))
}
