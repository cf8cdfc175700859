//! What the chat page needs before anyone has signed in, and the demo's way of signing in.

use std::collections::HashMap;

use actix_web::{
    HttpRequest, get, post,
    web::{Data, Json},
};
use contract::{CustomerId, Language};
use platform::{Problem, http::Body};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{app::App, conversations::language};

const DEMO_TOKEN_LIFETIME: chrono::Duration = chrono::Duration::hours(12);

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(page_config).service(demo_token);
}

/// Turns on the customer picker, which lets anyone act as these customers.
#[derive(Deserialize)]
pub struct Demo {
    customers: Vec<DemoCustomer>,
    suggestions: HashMap<Language, Vec<String>>,
}

#[derive(Deserialize)]
struct DemoCustomer {
    id: CustomerId,
    name: HashMap<Language, String>,
    note: HashMap<Language, String>,
}

#[derive(Serialize, ToSchema)]
struct PageConfig {
    #[serde(skip_serializing_if = "Option::is_none")]
    shop_name: Option<String>,
    /// Whether a chat model is set.
    model: bool,
    max_message_chars: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    demo: Option<DemoGuide>,
}

#[derive(Serialize, ToSchema)]
struct DemoGuide {
    customers: Vec<DemoChoice>,
    suggestions: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct DemoChoice {
    id: CustomerId,
    name: String,
    note: String,
}

impl Demo {
    fn guide(&self, language: Language) -> DemoGuide {
        let text = |texts: &HashMap<Language, String>| texts.get(&language).cloned().unwrap_or_default();
        let choice =
            |who: &DemoCustomer| DemoChoice { id: who.id.clone(), name: text(&who.name), note: text(&who.note) };
        let suggestions = self.suggestions.get(&language).cloned().unwrap_or_default();
        DemoGuide { customers: self.customers.iter().map(choice).collect(), suggestions }
    }
}

/// What the chat page shows first, in the language of `Accept-Language`.
#[utoipa::path(tag = "page", responses((status = 200, body = PageConfig)))]
#[get("/v1/config")]
async fn page_config(app: Data<App>, request: HttpRequest) -> Json<PageConfig> {
    let language = language::preferred(&request);
    Json(PageConfig {
        shop_name: app.shop.get(language).await.name.clone(),
        model: app.model.is_some(),
        max_message_chars: app.limits.message_chars,
        demo: app.demo.as_ref().map(|demo| demo.guide(language)),
    })
}

#[derive(Deserialize, ToSchema)]
struct DemoSignIn {
    customer: CustomerId,
}

#[derive(Serialize, ToSchema)]
struct DemoToken {
    token: String,
}

/// A token for one of the demo's customers. Outside `up --demo` this answers 404.
#[utoipa::path(tag = "page", request_body = DemoSignIn, responses((status = 200, body = DemoToken)))]
#[post("/v1/demo/tokens")]
async fn demo_token(app: Data<App>, Body(sign_in): Body<DemoSignIn>) -> Result<Json<DemoToken>, Problem> {
    if !app.demo.iter().flat_map(|demo| &demo.customers).any(|known| known.id == sign_in.customer) {
        return Err(Problem::not_found("not_found", "There is no such demo customer."));
    }
    let token = app.customer_tokens.sign_for_demo(&sign_in.customer, DEMO_TOKEN_LIFETIME)?;
    Ok(Json(DemoToken { token }))
}
