//! What the tests of changes, returns and refunds share: a shop with T-shirts, and the checks that every write gets.

use contract::access::{Customers, Scope};
use futures_util::future::join_all;
use serde_json::{Value, json};
use testkit::http::Response;

use crate::shop::{Shop, draft_path, each, with};

pub fn tees(medium_price: i64) -> Value {
    let tee = |sku, price| json!({"sku": sku, "price": price, "stock": {"bj": 10, "sh": 60}});
    json!({"products": [{"id": "tee", "name": "T-shirt", "variants": [tee("S", 400), tee("M", medium_price), tee("L", 1000)]}]})
}

pub fn units(kind: &str, order: &str, sku: &str, quantity: u32) -> Value {
    json!({"kind": kind, "order": order, "reason": "Changed my mind", "lines": [{"sku": sku, "quantity": quantity}]})
}

pub fn swap(kind: &str, order: &str, sku: &str, quantity: u32, new_sku: &str) -> Value {
    json!({"kind": kind, "order": order, "lines": [{"sku": sku, "quantity": quantity, "new_sku": new_sku}]})
}

pub fn cancel(order: &str) -> Value {
    json!({"kind": "cancel_order", "order": order, "reason": "Changed my mind"})
}

pub fn by(method: &str, request: Value) -> Value {
    with(request, json!({"method": method}))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Some members of each item of a list, such as `card 600 due`.
pub fn rows(list: &Value, members: &str) -> Vec<String> {
    let row = |item: &Value| {
        let cells = members.split(' ').map(|member| item[member].to_string().replace('"', ""));
        cells.collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

pub fn money(list: &Value) -> Vec<String> {
    rows(list, "method amount status")
}

impl Shop {
    /// With Ada's order W300 of three T-shirts in M, delivered and paid by card unless `more` says otherwise.
    pub async fn with_tees(more: Value) -> Self {
        let shop = Self::open().await;
        shop.import(&tees(600)).await;
        shop.import_order(with(json!({"lines": [{"sku": "M", "quantity": 3, "unit_price": 600}]}), more)).await;
        shop
    }

    /// What can be sold of S, M and L in Beijing.
    pub async fn tees_left(&self) -> Value {
        join_all(["S", "M", "L"].map(async |sku| self.stock(sku).await["bj"].take())).await.into()
    }

    pub async fn allowed(&self, order: &str) -> Value {
        each(&self.order(order).await["allowed"], "kind")
    }

    pub async fn act(&self, list: &str, id: &Value, action: &str) -> Response {
        self.api.post(&format!("/v1/{list}/{}/{action}", text(id)), json!({"note": "Sam's note"})).await
    }

    /// Carries out a request that can be met only once, and checks on the way that no other customer and no other scope
    /// can, that one of several rival drafts wins, and that confirming it again changes nothing.
    pub async fn carry_out_once(&self, request: Value) -> Value {
        let before = self.snapshot().await;
        let drafts = join_all((0..4).map(|_| async { self.draft(request.clone()).await.ok() })).await;
        let confirm = format!("{}/confirm", draft_path("ada", &drafts[0]));
        let bo = self.client(Customers::Only("bo".parse().unwrap()), &[Scope::Draft, Scope::Confirm]);
        if request["kind"] != "change_default_address" {
            assert_eq!(bo.post("/v1/customers/bo/drafts", request.clone()).await.status, 404);
        }
        bo.post(&confirm, json!({})).await.problem(404, "draft_not_found");
        let tool = self.client(Customers::All, &[Scope::Read, Scope::Draft, Scope::Manage]);
        tool.post(&confirm, json!({})).await.problem(403, "missing_scope");
        assert_eq!(self.snapshot().await, before);

        let answers = join_all(drafts.iter().map(|draft| self.decide(draft, "confirm"))).await;
        let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
        assert_eq!((won.len(), lost.iter().filter(|answer| answer.status == 409).count()), (1, 3), "{request}");
        let (confirmed, after) = (&won[0].body, self.snapshot().await);
        assert_eq!(self.decide(confirmed, "confirm").await.ok(), *confirmed);
        assert_eq!(self.snapshot().await, after);
        confirmed.clone()
    }

    /// Posts to a `manage` route, and checks on the way that no other customer and no other scope can, that rival calls
    /// agree, and that a repeat changes nothing.
    pub async fn manage_once(&self, path: &str, body: Value) -> Value {
        let before = self.snapshot().await;
        let bo = self.client(Customers::Only("bo".parse().unwrap()), &[Scope::Manage]);
        assert_eq!(bo.post(path, body.clone()).await.status, 404);
        let tool = self.client(Customers::All, &[Scope::Read, Scope::Draft, Scope::Confirm]);
        tool.post(path, body.clone()).await.problem(403, "missing_scope");
        assert_eq!(self.snapshot().await, before);

        let answers = join_all((0..4).map(|_| async { self.api.post(path, body.clone()).await.ok() })).await;
        let after = self.snapshot().await;
        let again = self.api.post(path, body).await.ok();
        assert!(answers.iter().all(|answer| *answer == again), "{path}: {answers:?}");
        assert_eq!(self.snapshot().await, after);
        again
    }

    pub async fn act_once(&self, list: &str, id: &Value, action: &str) -> Value {
        self.manage_once(&format!("/v1/{list}/{}/{action}", text(id)), json!({"note": "Sam's note"})).await
    }

    /// The events of the customers' orders, without those of imports.
    pub async fn news(&self) -> Value {
        let events = self.api.get("/v1/events?limit=200").await.ok();
        events["items"].as_array().unwrap().iter().filter(|event| event["type"] != "store.imported").cloned().collect()
    }
}
