//! Both services in this process, on a database of their own, with a small made-up shop.

use agent_api::{Accounts, CustomerTokens, Role};
use chrono::{Duration, Utc};
use contract::access::{Grant, service_keys};
use platform::settings::Source;
use serde_json::{Value, json};
use testkit::{database::TestDatabase, http::Client};

use super::{Chat, Link, Model, items};

pub const SECRETS: [(&str, &str); 2] = [
    ("SERVICE_TOKEN_SECRET", "service-secret-for-tests-0123456789"),
    ("CUSTOMER_JWT_SECRET", "customer-secret-for-tests-0123456789"),
];

/// Customer `c1` has the delivered order A1001 and the pending A1002, and `c2` the delivered B2001.
pub fn store(headphones_price: i64) -> Value {
    let address = |line1| json!({"line1": line1, "city": "北京", "country": "CN"});
    let methods = json!([{"id": "card", "kind": "card"}, {"id": "gift", "kind": "gift_card", "balance": 10_000}]);
    let customer =
        |id, name, line1| json!({"id": id, "name": name, "address": address(line1), "payment_methods": methods});
    let order = |number, customer, status: &str, line1| {
        let day = |ago| (Utc::now() - Duration::days(ago)).format("%Y-%m-%dT00:00:00Z").to_string();
        let delivered = status == "delivered";
        json!({
            "number": number, "customer": customer, "region": "bj", "status": status, "address": address(line1),
            "placed_at": day(3), "delivered_at": delivered.then(|| day(1)),
            "shipments": if delivered { json!([{"tracking": format!("TRACK-{number}")}]) } else { json!([]) },
            "lines": [{"sku": "K-RED", "quantity": 1, "unit_price": 4999}], "payments": [{"method": "card", "amount": 4999}],
        })
    };
    json!({
        "currency": "CNY",
        "policy": {"return_address": "示例仓库"},
        "regions": [{"id": "bj", "name": "北京", "aliases": ["Beijing"]}, {"id": "sh", "name": "上海"}],
        "products": [
            {"id": "headphones", "name": "降噪耳机", "variants": [
                {"sku": "HP-BLK", "options": {"颜色": "黑色"}, "price": headphones_price, "stock": {"bj": 7, "sh": 2}}]},
            {"id": "kettle", "name": "Electric Kettle", "variants": [
                {"sku": "K-RED", "options": {"color": "red"}, "price": 4999, "stock": {"bj": 3}},
                {"sku": "K-BLUE", "options": {"color": "blue"}, "price": 5999, "stock": {"bj": 3}}]},
        ],
        "customers": [customer("c1", "张三", "示例路1号"), customer("c2", "李四", "秘密路2号")],
        "orders": [
            order("A1001", "c1", "delivered", "示例路1号"),
            order("A1002", "c1", "pending", "示例路1号"),
            order("B2001", "c2", "delivered", "秘密路2号"),
        ],
    })
}

pub fn customer_client(agent_url: &str, id: &str) -> Client {
    let tokens = CustomerTokens::new(&Source::from_iter(SECRETS)).unwrap();
    Client::new(agent_url, tokens.sign(&id.parse().unwrap(), Duration::hours(1)).unwrap())
}

pub struct Shop {
    pub model: Model,
    pub link: Link,
    pub source: Source,
    pub agent: agent_api::Running,
    pub commerce: Client,
    _commerce: commerce_api::Running,
    pub database: TestDatabase,
}

impl Shop {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// An empty value unsets a variable.
    pub async fn with(settings: &[(&str, &str)]) -> Self {
        let (database, model) = (TestDatabase::new().await, Model::start());
        let mut variables = std::collections::HashMap::from(SECRETS);
        variables.extend([("DATABASE_URL", database.url()), ("LLM_BASE_URL", &model.url), ("LLM_MODEL", "scripted")]);
        variables.extend([("COUNTERHAND_LLM__RETRIES", "0"), ("COUNTERHAND_LIMITS__MESSAGES_PER_MINUTE", "1000")]);
        variables.extend(settings.iter().copied());
        let source = Source::from_iter(variables);

        let running = commerce_api::start(&source, 0).await.unwrap();
        commerce_api::import_store(&source, store(89_900).to_string().as_bytes()).await.unwrap();
        let token = service_keys(&source).unwrap().sign(&Grant::internal(), Duration::hours(1)).unwrap();
        let link = Link::to(&running.url()).await;
        let source = source.or("COMMERCE_URL", &link.url);
        let agent = agent_api::start(&source, 0, None).await.unwrap();
        Self { model, link, source, agent, commerce: Client::new(running.url(), token), _commerce: running, database }
    }

    pub async fn replica(&self) -> agent_api::Running {
        agent_api::start(&self.source, 0, None).await.unwrap()
    }

    pub fn customer(&self, id: &str) -> Client {
        customer_client(&self.agent.url(), id)
    }

    pub async fn chat(&self) -> Chat {
        Chat::start(self.customer("c1")).await
    }

    pub async fn staff_token(&self, name: &str, role: Role) -> String {
        let accounts = Accounts::open(&self.source).await.unwrap();
        accounts.issue_token(&accounts.ensure(name, Some(role)).await.unwrap(), Duration::hours(1)).await.unwrap()
    }

    pub async fn staff(&self, name: &str) -> Client {
        Client::new(self.agent.url(), self.staff_token(name, Role::Agent).await)
    }

    pub async fn order_count(&self) -> usize {
        items(self.commerce.get("/v1/customers/c1/orders").await.ok()).len()
    }

    pub async fn headphones_in_beijing(&self) -> Value {
        self.commerce.get("/v1/inventory/HP-BLK").await.ok()["stock"]["bj"].clone()
    }

    /// Each audited action with its status, oldest first.
    pub async fn audit(&self) -> Vec<String> {
        let rows =
            self.database.query_json("SELECT action || ' ' || status AS line FROM agent.audit ORDER BY id").await;
        super::column(&rows, "line").into_iter().map(str::to_owned).collect()
    }

    /// Moves the clock past the time at which open intents are taken up.
    pub async fn make_intents_due(&self) {
        self.database.execute("UPDATE agent.audit SET retry_at = now() WHERE retry_at IS NOT NULL").await;
    }
}
