use contract::access::{Customers, Scope};
use serde_json::{Value, json};
use testkit::http::{Client, Method, Response};
use uuid::Uuid;

use crate::shop::{Shop, draft_path, purchase, refund};

const SCOPES: [Scope; 6] = [Scope::Read, Scope::Draft, Scope::Confirm, Scope::Tickets, Scope::Feed, Scope::Manage];

struct Route {
    method: Method,
    template: String,
    /// Any one of them admits a caller.
    scopes: Vec<Scope>,
}

fn routes() -> Vec<Route> {
    let api = serde_json::to_value(commerce_api::openapi()).unwrap();
    let mut routes = Vec::new();
    // Stripe signs its webhooks instead, and they have tests of their own.
    for (template, operations) in
        api["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/v1/stripe/webhook")
    {
        for (method, operation) in operations.as_object().unwrap() {
            let security = operation["security"].as_array().unwrap().iter();
            let scopes = security.map(|way| serde_json::from_value(way["service"][0].clone()).unwrap()).collect();
            routes.push(Route { method: method.to_uppercase().parse().unwrap(), template: template.clone(), scopes });
        }
    }
    assert!(routes.len() >= 15);
    routes
}

impl Route {
    /// A well-formed request about `customer`, Ada's order and `draft`.
    async fn call(&self, client: &Client, customer: &str, draft: &Value) -> Response {
        let id = Uuid::new_v4().to_string();
        let parts = [
            ("{customer}", customer),
            ("{number}", "W100"),
            ("{job}", &id),
            ("{sku}", "MUG"),
            ("{alert}", &id),
            ("{draft}", draft["id"].as_str().unwrap()),
            ("{ticket}", &id),
            ("{action}", "claim"),
            ("{id}", &id),
            ("{decision}", "approve"),
        ];
        let path = parts.iter().fold(self.template.clone(), |path, (name, value)| path.replace(name, value));
        assert!(!path.contains('{'), "teach this test about {path}");
        let request = client.request(self.method.clone(), &path);
        let ticket = json!({"id": id, "conversation": id, "customer": customer, "summary": "", "staff": {"id": id, "name": "Sam"}});
        let body = if path.contains("tickets") {
            ticket
        } else if path.ends_with("alerts") {
            json!({"sku": "MUG", "when": "price_below", "price": 1})
        } else if path.ends_with("collect") {
            json!({"amount": 1})
        } else if path.contains("credits") {
            json!({"id": id, "kind": "shipping"})
        } else {
            purchase("bj", "MUG", 1)
        };
        client.send(if self.method == Method::GET { request } else { request.json(&body) }).await
    }
}

#[tokio::test]
async fn every_route_needs_a_token_with_its_documented_scope() {
    let shop = Shop::open().await;
    let draft = shop.draft(purchase("bj", "MUG", 1)).await.ok();
    let before = shop.snapshot().await;
    for route in routes() {
        route.call(&Client::new(shop.running.url(), ""), "ada", &draft).await.problem(401, "missing_token");
        route.call(&Client::new(shop.running.url(), "a.b.c"), "ada", &draft).await.problem(401, "invalid_token");
        let others: Vec<_> = SCOPES.into_iter().filter(|scope| !route.scopes.contains(scope)).collect();
        route.call(&shop.client(Customers::All, &others), "ada", &draft).await.problem(403, "missing_scope");
    }
    assert_eq!(shop.snapshot().await, before);
    for route in routes() {
        for scope in &route.scopes {
            let status = route.call(&shop.client(Customers::All, &[*scope]), "ada", &draft).await.status;
            assert!(![401, 403, 500].contains(&status), "{} with {scope}: {status}", route.template);
        }
    }
}

#[tokio::test]
async fn another_customer_s_resources_answer_exactly_as_missing_ones() {
    let shop = Shop::open().await;
    let draft = shop.draft(purchase("bj", "MUG", 1)).await.ok();
    let before = shop.snapshot().await;
    let bo = shop.client(Customers::Only("bo".parse().unwrap()), &SCOPES);
    for route in routes().iter().filter(|route| route.template.contains("{customer}")) {
        let missing = route.call(&shop.api, "nobody", &draft).await;
        assert_eq!(missing.status, 404, "{}", route.template);
        let mut attempts = vec![route.call(&bo, "ada", &draft).await];
        attempts.push(route.call(&shop.client(Customers::None, &SCOPES), "ada", &draft).await);
        if route.template.contains("{draft}") || route.template.contains("{number}") {
            attempts.push(route.call(&bo, "bo", &draft).await);
        }
        for attempt in attempts {
            assert_eq!((attempt.status, &attempt.body), (404, &missing.body), "{}", route.template);
        }
    }
    let foreign = bo.post("/v1/customers/bo/drafts", refund("W100")).await.problem(404, "order_not_found");
    assert_eq!(foreign, bo.post("/v1/customers/bo/drafts", refund("W999")).await.body);
    assert_eq!(shop.snapshot().await, before);
    assert_eq!(shop.api.get(&draft_path("ada", &draft)).await.ok()["status"], "pending");
}

#[tokio::test]
async fn jobs_need_a_token_for_all_customers() {
    let shop = Shop::open().await;
    let retry = format!("/v1/jobs/{}/retry", Uuid::new_v4());
    for customers in [Customers::Only("ada".parse().unwrap()), Customers::None] {
        let limited = shop.client(customers, &SCOPES);
        limited.get("/v1/jobs").await.problem(403, "all_customers_needed");
        limited.post(&retry, json!({})).await.problem(403, "all_customers_needed");
    }
}

#[test]
fn the_published_document_matches_the_code_and_is_whole() {
    let document = commerce_api::openapi().to_pretty_json().unwrap() + "\n";
    testkit::assert_matches_file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/commerce.json"), &document);
    let api: Value = serde_json::from_str(&document).unwrap();
    for reference in document.split("\"$ref\": \"#").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(api.pointer(reference).is_some(), "{reference} is not defined");
    }
}
