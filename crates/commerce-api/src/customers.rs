//! Customers and their ways to pay.

use actix_web::{get, web};
use contract::{
    Address, ChangeDefaultAddress, Customer, CustomerId, MethodId, MethodKind, Money, NextStep, Outcome, PaymentMethod,
    Preview, Transfer, access::Scope,
};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::Deserialize;
use serde_json::json;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Service,
    access::Caller,
    drafts::kind::{Context, Kind, blank},
    feed,
    orders::place::check_address,
    refusal::{Refusal, nothing_to_change},
};

/// The id of the method that every customer has: settling with the shop directly.
pub const MANUAL: &str = "manual";

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(get_customer);
}

#[derive(Clone, Deserialize)]
pub struct CustomerRecord {
    pub id: CustomerId,
    name: String,
    email: Option<String>,
    phone: Option<String>,
    pub address: Option<Address>,
    methods: Vec<MethodRecord>,
}

#[derive(Clone, Deserialize)]
struct MethodRecord {
    #[serde(flatten)]
    method: PaymentMethod,
    active: bool,
}

impl CustomerRecord {
    pub async fn load(conn: &mut AsyncPgConnection, id: &CustomerId) -> Result<Self, Problem> {
        let found = statement::<sql::Json>(
            "SELECT to_json(found) FROM (
                 SELECT *, ARRAY(SELECT m FROM payment_methods m WHERE customer = $1 ORDER BY position) AS methods
                 FROM customers WHERE id = $1
             ) found",
        );
        let found = found.bind::<sql::Text, _>(id).get_result(conn).await.optional()?;
        found.map(|Json(customer)| customer).ok_or_else(not_found)
    }

    /// The methods that can pay for something new.
    pub fn methods(&self) -> impl Iterator<Item = &PaymentMethod> {
        self.methods.iter().filter(|stored| stored.active).map(|stored| &stored.method)
    }

    /// The balance of `method`, if it is a gift card that can still be used.
    pub fn gift_balance(&self, method: &MethodId) -> Option<Money> {
        self.methods().find(|stored| stored.id == *method)?.balance
    }

    /// Describes money moving by `method`, which may be one that the shop has since dropped.
    pub fn transfer(&self, method: MethodId, amount: Money) -> Transfer {
        let stored = self.methods.iter().map(|stored| &stored.method).find(|stored| stored.id == method);
        let kind = stored.map_or(MethodKind::Manual, |stored| stored.kind);
        Transfer { method, kind, label: stored.and_then(|stored| stored.label.clone()), amount }
    }

    fn show(self) -> Customer {
        let payment_methods = self.methods().cloned().collect();
        let Self { id, name, email, phone, address, .. } = self;
        Customer { id, name, email, phone, address, payment_methods }
    }
}

/// Holds the customer's address and gift cards still until the transaction ends.
pub async fn lock(conn: &mut AsyncPgConnection, id: &CustomerId) -> diesel::QueryResult<()> {
    let lock = statement::<()>("SELECT FROM customers WHERE id = $1 FOR NO KEY UPDATE");
    lock.bind::<sql::Text, _>(id).execute(conn).await.map(drop)
}

/// Adds `change`, which may be negative, to the balance of a locked customer's gift card.
pub async fn move_balance(
    conn: &mut AsyncPgConnection,
    customer: &mut CustomerRecord,
    card: &MethodId,
    change: Money,
) -> diesel::QueryResult<()> {
    let moved = statement::<sql::BigInt>(
        "UPDATE payment_methods SET balance = balance + $3 WHERE customer = $1 AND id = $2 RETURNING balance",
    );
    let moved = moved.bind::<sql::Text, _>(&customer.id).bind::<sql::Text, _>(card).bind::<sql::BigInt, _>(change);
    let balance = moved.get_result(conn).await?;
    if let Some(stored) = customer.methods.iter_mut().find(|stored| stored.method.id == *card) {
        stored.method.balance = Some(balance);
    }
    Ok(())
}

impl Kind for ChangeDefaultAddress {
    type Effect = Address;

    async fn lock(&self, _: &mut AsyncPgConnection, _: &Context<'_>) -> Result<(), Problem> {
        Ok(())
    }

    async fn plan(&self, _: &mut AsyncPgConnection, context: &Context<'_>) -> Result<(Preview, Address), Problem> {
        let (address, previous_address) = (check_address(&self.address)?, context.customer.address.clone());
        if previous_address.as_ref() == Some(&address) {
            return Err(nothing_to_change("This is already the customer's address."));
        }
        let currency = context.shop.currency.ok_or_else(|| {
            let detail = "The shop has nothing on sale yet, so it takes no drafts. A person can help.";
            Problem::conflict("shop_not_ready", detail).next(&[NextStep::Handoff])
        })?;
        Ok((Preview { address: Some(address.clone()), previous_address, ..blank(currency) }, address))
    }

    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        Context { customer, actor, .. }: &Context<'_>,
        _: &Preview,
        address: Address,
    ) -> Result<Outcome, Problem> {
        let update = statement::<()>("UPDATE customers SET address = $2 WHERE id = $1");
        update.bind::<sql::Text, _>(&customer.id).bind::<sql::Json, _>(Json(&address)).execute(conn).await?;
        feed::record(conn, "customer.changed", Some(&customer.id), json!({"by": actor.name, "draft": actor.draft}))
            .await?;
        Ok(Outcome { order: None, refunds: Vec::new(), return_id: None, due: Money::ZERO })
    }
}

pub fn not_found() -> Problem {
    let detail = "The shop has no record of this customer. Check the id, or ask a person for help.";
    Problem::not_found("customer_not_found", detail).next(&[NextStep::Handoff])
}

/// A customer, with their address and payment methods.
#[utoipa::path(tag = "customers", security(("service" = ["read"])), responses((status = 200, description = "The customer.", body = Customer)))]
#[get("/v1/customers/{customer}")]
async fn get_customer(
    caller: Caller,
    service: web::Data<Service>,
    customer: web::Path<CustomerId>,
) -> Result<web::Json<Customer>, Problem> {
    caller.require_for(Scope::Read, &customer, not_found)?;
    Ok(web::Json(CustomerRecord::load(&mut *service.db.conn().await?, &customer).await?.show()))
}
