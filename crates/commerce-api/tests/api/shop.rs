//! A running Commerce API on a database of its own, stocked from `store.json`.

use chrono::{Duration, Utc};
use commerce_api::{ImportReport, Running};
use contract::access::{Customers, Grant, Scope, service_keys};
use platform::settings::Source;
use serde_json::{Value, json};
use testkit::{
    database::TestDatabase,
    http::{Client, Method, Response},
};

pub const STORE: &str = include_str!("store.json");

pub fn store() -> Value {
    serde_json::from_str(STORE).unwrap()
}

pub fn days_ago(days: i64) -> String {
    (Utc::now() - Duration::days(days)).to_rfc3339()
}

pub fn purchase(region: &str, sku: &str, quantity: u32) -> Value {
    json!({"kind": "place_order", "region": region, "lines": [{"sku": sku, "quantity": quantity}]})
}

pub fn refund(order: &str) -> Value {
    json!({"kind": "refund", "order": order, "reason": "Not needed"})
}

/// `object` with the members of `more`.
pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// One member of each item of a list.
pub fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

pub struct Shop {
    /// Has an internal tool's token.
    pub api: Client,
    pub source: Source,
    pub running: Running,
    pub db: TestDatabase,
}

impl Shop {
    pub async fn empty() -> Self {
        Self::with_settings(&[]).await
    }

    pub async fn with_settings(settings: &[(&str, &str)]) -> Self {
        let db = TestDatabase::new().await;
        let secret = "a made-up secret that is long enough";
        let source =
            Source::from_iter([&[("DATABASE_URL", db.url()), ("SERVICE_TOKEN_SECRET", secret)], settings].concat());
        let running = commerce_api::start(&source, 0).await.unwrap();
        db.execute("SET search_path = commerce").await;
        Self { api: client(&source, &running, &Grant::internal()), source, running, db }
    }

    pub async fn open() -> Self {
        let shop = Self::empty().await;
        shop.import(&store()).await;
        shop
    }

    pub fn client(&self, customers: Customers, scopes: &[Scope]) -> Client {
        client(&self.source, &self.running, &Grant { sub: "test".into(), customers, scopes: scopes.to_vec() })
    }

    pub async fn import(&self, file: &Value) -> ImportReport {
        commerce_api::import_store(&self.source, file.to_string().as_bytes()).await.unwrap()
    }

    pub async fn import_error(&self, file: &Value) -> String {
        format!("{:#}", commerce_api::import_store(&self.source, file.to_string().as_bytes()).await.unwrap_err())
    }

    /// Imports Ada's delivered order W300 of three mugs for 18.00, with the members of `more` in place of its own.
    pub async fn import_order(&self, more: Value) {
        let order = json!({
            "number": "W300", "customer": "ada", "region": "bj", "status": "delivered",
            "placed_at": days_ago(30), "delivered_at": days_ago(1),
            "lines": [{"sku": "MUG", "quantity": 3, "unit_price": 600}], "payments": [{"method": "card", "amount": 1800}],
        });
        self.import(&json!({"orders": [with(order, more)]})).await;
    }

    pub async fn get_in(&self, language: &str, path: &str) -> Value {
        self.api.send(self.api.request(Method::GET, path).header("Accept-Language", language)).await.ok()
    }

    /// Drafts for Ada.
    pub async fn draft(&self, request: Value) -> Response {
        self.api.post("/v1/customers/ada/drafts", request).await
    }

    /// Confirms or declines one of Ada's drafts.
    pub async fn decide(&self, draft: &Value, decision: &str) -> Response {
        self.api.post(&format!("{}/{decision}", draft_path("ada", draft)), json!({})).await
    }

    pub async fn carry_out(&self, request: Value) -> Value {
        self.decide(&self.draft(request).await.ok(), "confirm").await.ok()
    }

    /// One of Ada's orders.
    pub async fn order(&self, number: &str) -> Value {
        self.api.get(&format!("/v1/customers/ada/orders/{number}")).await.ok()
    }

    pub async fn stock(&self, sku: &str) -> Value {
        self.api.get(&format!("/v1/inventory/{sku}")).await.ok()["stock"].take()
    }

    pub async fn gift_balance(&self) -> Value {
        self.api.get("/v1/customers/ada").await.ok()["payment_methods"][1]["balance"].take()
    }

    /// Returns once no job is due or running.
    pub async fn finish_jobs(&self) {
        testkit::eventually("the jobs", async || {
            while self.running.run_job().await.unwrap() {}
            let busy = self.db.query_json("SELECT FROM jobs WHERE run_at <= now() OR status = 'running'").await;
            busy.is_empty().then_some(())
        })
        .await;
    }

    /// Runs every waiting job once now, whenever it is due, and then whatever those enqueue for now.
    pub async fn hurry_jobs(&self) {
        self.finish_jobs().await;
        self.db.execute("UPDATE jobs SET run_at = now() WHERE status IN ('waiting', 'failing')").await;
        self.finish_jobs().await;
    }

    pub async fn event_types(&self) -> Value {
        each(&self.api.get("/v1/events").await.ok()["items"], "type")
    }

    /// Every row of business state, with the transaction that last wrote it. Drafts and positions are not such state.
    pub async fn snapshot(&self) -> Vec<Value> {
        let tables = "shop policies regions products variants stock customers payment_methods orders payments holds refunds returns tickets";
        let selects = tables.split(' ').map(|table| format!("SELECT t.xmin::text || t::text AS row FROM {table} t"));
        let all: Vec<_> = selects.chain(["SELECT id::text FROM events".to_owned()]).collect();
        self.db.query_json(&format!("{} ORDER BY 1", all.join(" UNION ALL "))).await
    }
}

pub fn draft_path(customer: &str, draft: &Value) -> String {
    format!("/v1/customers/{customer}/drafts/{}", draft["id"].as_str().unwrap())
}

pub fn client(source: &Source, running: &Running, grant: &Grant) -> Client {
    Client::new(running.url(), service_keys(source).unwrap().sign(grant, Duration::hours(1)).unwrap())
}
