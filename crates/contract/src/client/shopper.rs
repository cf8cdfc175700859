//! Calls made for one customer.

use platform::{
    Problem,
    page::{Page, Paging},
};
use reqwest::{Method, RequestBuilder};

use super::{Caller, send};
use crate::{
    Alert, AlertId, Customer, CustomerId, Draft, DraftId, DraftRequest, Inventory, NewAlert, Order, OrderNumber,
    Product, Refund, Sku,
};

pub struct Shopper {
    pub(super) caller: Caller,
    pub(super) customer: CustomerId,
}

impl Shopper {
    pub async fn search_products(&self, query: &str, paging: &Paging) -> Result<Page<Product>, Problem> {
        send(self.caller.request(Method::GET, &["products"])?.query(&[("q", query)]).query(paging)).await
    }

    /// `region` is an id, a name or an alias. One that the shop does not have is refused.
    pub async fn inventory(&self, sku: &Sku, region: Option<&str>) -> Result<Inventory, Problem> {
        send(self.caller.request(Method::GET, &["inventory", sku.as_ref()])?.query(&[("region", region)])).await
    }

    pub async fn profile(&self) -> Result<Customer, Problem> {
        send(self.request(Method::GET, &[])?).await
    }

    /// Newest first.
    pub async fn orders(&self, paging: &Paging) -> Result<Page<Order>, Problem> {
        send(self.request(Method::GET, &["orders"])?.query(paging)).await
    }

    pub async fn order(&self, number: &OrderNumber) -> Result<Order, Problem> {
        send(self.request(Method::GET, &["orders", number.as_ref()])?).await
    }

    /// Newest first.
    pub async fn refunds(&self, paging: &Paging) -> Result<Page<Refund>, Problem> {
        send(self.request(Method::GET, &["refunds"])?.query(paging)).await
    }

    pub async fn draft(&self, request: &DraftRequest) -> Result<Draft, Problem> {
        send(self.request(Method::POST, &["drafts"])?.json(request)).await
    }

    /// Asking again for what is already waiting gives the same alert.
    pub async fn create_alert(&self, alert: &NewAlert) -> Result<Alert, Problem> {
        send(self.request(Method::POST, &["alerts"])?.json(alert)).await
    }

    /// Those still waiting, newest first.
    pub async fn alerts(&self, paging: &Paging) -> Result<Page<Alert>, Problem> {
        send(self.request(Method::GET, &["alerts"])?.query(paging)).await
    }

    pub async fn alert(&self, id: AlertId) -> Result<Alert, Problem> {
        send(self.request(Method::GET, &["alerts", &id.to_string()])?).await
    }

    /// One that has already fired comes back as it is.
    pub async fn remove_alert(&self, id: AlertId) -> Result<Alert, Problem> {
        send(self.request(Method::DELETE, &["alerts", &id.to_string()])?).await
    }

    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, Problem> {
        self.caller.request(method, &[&["customers", self.customer.as_ref()], path].concat())
    }
}

pub struct Confirmer {
    pub(super) caller: Caller,
    pub(super) customer: CustomerId,
}

impl Confirmer {
    /// Safe to repeat: the answer is the same each time, and so is a refusal.
    pub async fn confirm(&self, draft: DraftId) -> Result<Draft, Problem> {
        self.decide(draft, "confirm").await
    }

    pub async fn decline(&self, draft: DraftId) -> Result<Draft, Problem> {
        self.decide(draft, "decline").await
    }

    async fn decide(&self, draft: DraftId, decision: &str) -> Result<Draft, Problem> {
        let path = ["customers", self.customer.as_ref(), "drafts", &draft.to_string(), decision];
        send(self.caller.request(Method::POST, &path)?).await
    }
}
