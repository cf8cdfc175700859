//! Customers and their ways to pay.

use actix_web::{get, web};
use contract::{
    Address, Customer, CustomerId, MethodId, MethodKind, Money, NextStep, PaymentMethod, Transfer, access::Scope,
};
use diesel::{OptionalExtension, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::{
    Problem,
    db::{Json, statement},
};
use serde::Deserialize;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{Service, access::Caller, refusal::Refusal};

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
