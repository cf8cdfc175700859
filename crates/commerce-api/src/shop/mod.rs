//! The shop as a whole: its name, currency, regions and policy.

pub mod policy;
pub mod regions;

use actix_web::{get, web};
use contract::{Currency, Language, Shop, access::Scope};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::Deserialize;
use utoipa_actix_web::service_config::ServiceConfig;

use self::{
    policy::{OwnText, Rules},
    regions::Regions,
};
use crate::{
    Service,
    access::Caller,
    translations::{Translations, Wording},
};

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(get_shop);
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ShopRecord {
    pub id: uuid::Uuid,
    pub name: Option<String>,
    pub currency: Option<Currency>,
    pub translations: Translations,
    pub policy_version: i32,
    pub rules: Rules,
    pub policy_texts: Vec<OwnText>,
    pub catalog_version: i64,
    pub regions: Regions,
}

impl ShopRecord {
    pub async fn load(conn: &mut AsyncPgConnection) -> diesel::QueryResult<Self> {
        let found = statement::<sql::Json>(
            "SELECT to_json(found) FROM (
                 SELECT shop.*, rules, ARRAY(SELECT regions FROM regions ORDER BY position) AS regions
                 FROM shop JOIN policies ON version = policy_version
             ) found",
        );
        found.get_result(conn).await.map(|Json(shop)| shop)
    }

    /// For pricing a product. An import that brings products must name the currency.
    pub fn selling_currency(&self) -> Result<Currency, Problem> {
        self.currency.ok_or_else(|| Problem::internal("the shop has products but no currency"))
    }

    fn show(&self, language: Option<Language>) -> Shop {
        Shop {
            name: self.name.as_deref().map(|name| Wording::of(&self.translations, language).name(name)),
            currency: self.currency,
            regions: self.regions.show(language),
            policies: policy::texts(self, language),
        }
    }
}

/// The shop's name, currency, regions and policies.
#[utoipa::path(tag = "shop", security(("service" = ["read"])), responses((status = 200, description = "The shop.", body = Shop)))]
#[get("/v1/shop")]
async fn get_shop(caller: Caller, service: web::Data<Service>) -> Result<web::Json<Shop>, Problem> {
    caller.require(Scope::Read)?;
    Ok(web::Json(ShopRecord::load(&mut *service.db.conn().await?).await?.show(caller.language)))
}
