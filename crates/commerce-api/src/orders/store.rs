//! Reads and writes orders. One statement reads an order with its ledger and its rules, so they always agree.

use chrono::{DateTime, Utc};
use contract::{
    Address, Currency, CustomerId, Money, OrderNumber, OrderStatus, RefundId, RegionId, ReturnId, Shipment,
};
use diesel::{OptionalExtension, QueryResult, Queryable, sql_types as sql};
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::{Json, statement};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::{ledger::Ledger, lines::OrderLine};
use crate::shop::policy::Rules;

/// An order's number without what people vary when they type it: `#`, spaces, case and width.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct OrderKey(String);

impl OrderKey {
    pub fn of(number: &OrderNumber) -> Self {
        let kept = number.as_ref().nfkc().filter(|c| *c != '#' && !c.is_whitespace());
        Self(kept.flat_map(char::to_uppercase).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Queryable)]
pub struct OrderRecord {
    pub number: OrderNumber,
    pub customer: CustomerId,
    pub region: RegionId,
    pub status: OrderStatus,
    pub external: bool,
    pub placed_at: DateTime<Utc>,
    pub delivered_at: Option<DateTime<Utc>>,
    pub address: Json<Address>,
    pub shipments: Json<Vec<Shipment>>,
    pub lines: Json<Vec<OrderLine>>,
    pub currency: Currency,
    pub shipping: Money,
    pub replaces: Option<OrderNumber>,
    pub policy_version: i32,
    pub rules: Json<Rules>,
    pub ledger: Json<Ledger>,
}

impl OrderRecord {
    pub fn key(&self) -> OrderKey {
        OrderKey::of(&self.number)
    }
}

/// How a request names an order.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Order(&'a OrderNumber),
    Refund(RefundId),
    Return(ReturnId),
}

type Row = (
    sql::Text,
    sql::Text,
    sql::Text,
    sql::Text,
    sql::Bool,
    sql::Timestamptz,
    sql::Nullable<sql::Timestamptz>,
    sql::Json,
    sql::Json,
    sql::Json,
    sql::Text,
    sql::BigInt,
    sql::Nullable<sql::Text>,
    sql::Integer,
    sql::Json,
    sql::Json,
);

macro_rules! select_orders {
    ($rest:literal) => {
        statement::<Row>(concat!(
            "SELECT number, customer, region, status, external, placed_at, delivered_at, address, shipments, lines,
                    currency, shipping, replaces, policy_version, (SELECT rules FROM policies WHERE version = policy_version),
                    json_build_object(
                        'payments', ARRAY(SELECT p FROM payments p WHERE order_key = key ORDER BY position),
                        'refunds', ARRAY(SELECT r FROM refunds r WHERE order_key = key ORDER BY id),
                        'returns', ARRAY(SELECT r FROM returns r WHERE order_key = key ORDER BY id),
                        'holds', ARRAY(SELECT h FROM holds h WHERE order_key = key))
             FROM orders ",
            $rest
        ))
    };
}

pub async fn find(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    key: &OrderKey,
) -> QueryResult<Option<OrderRecord>> {
    let order = select_orders!("WHERE key = $1 AND customer = $2");
    order.bind::<sql::Text, _>(key.as_str()).bind::<sql::Text, _>(customer).get_result(conn).await.optional()
}

/// Whose order the target belongs to, and which.
pub async fn locate(conn: &mut AsyncPgConnection, target: Target<'_>) -> QueryResult<Option<(CustomerId, OrderKey)>> {
    let select = statement::<(sql::Text, sql::Text)>;
    let found: QueryResult<(CustomerId, String)> = match target {
        Target::Order(number) => {
            let found = select("SELECT customer, key FROM orders WHERE key = $1");
            found.bind::<sql::Text, _>(OrderKey::of(number).0).get_result(conn).await
        }
        Target::Refund(id) => {
            let found = select("SELECT customer, key FROM refunds JOIN orders ON key = order_key WHERE id = $1");
            found.bind::<sql::Uuid, _>(id).get_result(conn).await
        }
        Target::Return(id) => {
            let found = select("SELECT customer, key FROM returns JOIN orders ON key = order_key WHERE id = $1");
            found.bind::<sql::Uuid, _>(id).get_result(conn).await
        }
    };
    found.map(|(customer, key)| (customer, OrderKey(key))).optional()
}

/// Needs no query for an order's number.
pub async fn key_of(conn: &mut AsyncPgConnection, target: Target<'_>) -> QueryResult<Option<OrderKey>> {
    match target {
        Target::Order(number) => Ok(Some(OrderKey::of(number))),
        _ => Ok(locate(conn, target).await?.map(|(_, key)| key)),
    }
}

/// Newest first, starting after the customer's order `after`.
pub async fn list(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    after: Option<&OrderKey>,
    rows: i64,
) -> QueryResult<Vec<OrderRecord>> {
    select_orders!(
        "WHERE customer = $1
           AND ($2::text IS NULL OR (placed_at, key) < (SELECT placed_at, key FROM orders WHERE key = $2 AND customer = $1))
         ORDER BY placed_at DESC, key DESC LIMIT $3"
    )
    .bind::<sql::Text, _>(customer)
    .bind::<sql::Nullable<sql::Text>, _>(after.map(OrderKey::as_str))
    .bind::<sql::BigInt, _>(rows)
    .load(conn)
    .await
}

/// Holds the order and its ledger still. Read them in a later statement, whose snapshot follows the wait.
pub async fn lock(
    conn: &mut AsyncPgConnection,
    customer: &CustomerId,
    key: &OrderKey,
) -> QueryResult<Option<RegionId>> {
    let lock = statement::<sql::Text>("SELECT region FROM orders WHERE key = $1 AND customer = $2 FOR NO KEY UPDATE");
    lock.bind::<sql::Text, _>(key.as_str()).bind::<sql::Text, _>(customer).get_result(conn).await.optional()
}

pub async fn mark_changed(conn: &mut AsyncPgConnection, key: &OrderKey) -> QueryResult<()> {
    let mark = statement::<()>("UPDATE orders SET changed_here = true WHERE key = $1 AND NOT changed_here");
    mark.bind::<sql::Text, _>(key.as_str()).execute(conn).await.map(drop)
}

/// Writes what can change in a locked order, other than its ledger.
pub async fn save(conn: &mut AsyncPgConnection, order: &OrderRecord) -> QueryResult<()> {
    statement::<()>(
        "UPDATE orders SET status = $2, delivered_at = $3, address = $4, shipments = $5, lines = $6, changed_here = true
         WHERE key = $1",
    )
    .bind::<sql::Text, _>(order.key().0)
    .bind::<sql::Text, _>(order.status)
    .bind::<sql::Nullable<sql::Timestamptz>, _>(order.delivered_at)
    .bind::<sql::Json, _>(&order.address)
    .bind::<sql::Json, _>(&order.shipments)
    .bind::<sql::Json, _>(&order.lines)
    .execute(conn)
    .await
    .map(drop)
}

#[derive(Debug, Serialize)]
struct Entry<'a, T> {
    order_key: &'a OrderKey,
    #[serde(flatten)]
    entry: &'a T,
}

/// Adds entries to the ends of these orders' ledgers.
pub async fn append(conn: &mut AsyncPgConnection, additions: &[(&OrderKey, &Ledger)]) -> QueryResult<()> {
    fn entries<'a, T>(additions: &[(&'a OrderKey, &'a Ledger)], part: fn(&Ledger) -> &[T]) -> Json<Vec<Entry<'a, T>>> {
        let of_order = |&(order_key, ledger)| part(ledger).iter().map(move |entry| Entry { order_key, entry });
        Json(additions.iter().flat_map(of_order).collect())
    }
    statement::<()>(
        "WITH new_payments AS (
             INSERT INTO payments (id, order_key, position, method, amount, status, reference, url, due_at, carried)
             SELECT id, order_key,
                    (SELECT count(*) FROM payments WHERE order_key = new.order_key)
                        + row_number() OVER (PARTITION BY order_key ORDER BY ordinality),
                    method, amount, status, reference, url, due_at, carried
             FROM json_populate_recordset(NULL::payments, $1) WITH ORDINALITY new
         ), new_holds AS (
             INSERT INTO holds SELECT * FROM json_populate_recordset(NULL::holds, $2)
         ), new_returns AS (
             INSERT INTO returns SELECT * FROM json_populate_recordset(NULL::returns, $4)
         )
         INSERT INTO refunds SELECT * FROM json_populate_recordset(NULL::refunds, $3)",
    )
    .bind::<sql::Json, _>(entries(additions, |ledger| &ledger.payments))
    .bind::<sql::Json, _>(entries(additions, |ledger| &ledger.holds))
    .bind::<sql::Json, _>(entries(additions, |ledger| &ledger.refunds))
    .bind::<sql::Json, _>(entries(additions, |ledger| &ledger.returns))
    .execute(conn)
    .await
    .map(drop)
}
