//! Imports customers. A field that is left out stays as it is. Payment methods, where they are given, are all that
//! the customer has: any other can no longer pay.

use std::collections::HashMap;

use contract::{CustomerId, MethodId, MethodKind, Money};
use diesel::sql_types as sql;
use diesel_async::{AsyncPgConnection, RunQueryDsl};
use platform::db::statement;
use serde_json::json;

use super::{
    BATCH, ImportReport, Place, by_key, digest,
    file::{Address, Customer, Method},
    stored_digests, write,
};
use crate::customers::MANUAL;

/// A gift card's balance now, and the one that the last import gave.
type Balances = (Money, Money);

pub async fn load(conn: &mut AsyncPgConnection, listed: &[Customer], report: &mut ImportReport) -> anyhow::Result<()> {
    let customers = by_key(("customer", "id"), listed, |customer| customer.id.as_ref(), |customer| &customer.id)?;
    for batch in customers.chunks(BATCH) {
        let select = "SELECT id, imported_digest FROM customers WHERE id = ANY($1)";
        let stored = stored_digests(conn, select, batch.iter().map(|(_, place, _)| place.id).collect()).await?;
        let (mut changed, mut rows) = (Vec::new(), Vec::new());
        for &(_, place, customer) in batch {
            let digest = digest(customer)?;
            if report.customers.count(stored.get(place.id), &digest) {
                let Customer { id, name, email, phone, address, .. } = customer;
                let address = address.as_ref().and_then(Address::filled);
                rows.push(json!({
                    "id": id, "name": name, "email": email, "phone": phone, "address": address,
                    "imported_address": address, "imported_digest": digest,
                }));
                changed.extend(customer.payment_methods.is_some().then_some((place, customer)));
            }
        }
        // This locks the customers, so their balances hold still from here on.
        let upsert = "
            INSERT INTO customers SELECT * FROM json_populate_recordset(NULL::customers, $1)
            ON CONFLICT (id) DO UPDATE SET
                name = excluded.name, email = coalesce(excluded.email, customers.email),
                phone = coalesce(excluded.phone, customers.phone),
                address = CASE WHEN excluded.imported_address IS DISTINCT FROM customers.imported_address
                               THEN coalesce(excluded.address, customers.address) ELSE customers.address END,
                imported_address = coalesce(excluded.imported_address, customers.imported_address),
                imported_digest = excluded.imported_digest";
        write(conn, upsert, &rows).await?;
        save_methods(conn, &changed).await?;
    }
    Ok(())
}

async fn save_methods(conn: &mut AsyncPgConnection, changed: &[(Place<'_>, &Customer)]) -> anyhow::Result<()> {
    let ids: Vec<_> = changed.iter().map(|(place, _)| place.id).collect();
    let gift_cards: Vec<(CustomerId, MethodId, Balances)> =
        statement::<(sql::Text, sql::Text, (sql::BigInt, sql::BigInt))>(
            "WITH dropped AS (UPDATE payment_methods SET active = false WHERE customer = ANY($1) RETURNING *)
         SELECT customer, id, balance, imported_balance FROM dropped WHERE kind = 'gift_card'",
        )
        .bind::<sql::Array<sql::Text>, _>(ids)
        .load(conn)
        .await?;
    let gift_cards: HashMap<_, _> =
        gift_cards.iter().map(|(customer, id, balances)| ((customer, id), *balances)).collect();

    let mut rows = Vec::new();
    for (place, customer) in changed {
        let mut seen = std::collections::HashSet::new();
        for (position, method) in customer.payment_methods.iter().flatten().enumerate() {
            let wrong = |field, cause: &str| place.error(format!("payment_methods[{position}].{field}"), cause);
            if method.id.as_ref() == MANUAL || !seen.insert(&method.id) {
                return Err(wrong(
                    "id",
                    &format!("the customer already has a method {}; choose another id", method.id),
                ));
            }
            let stored = gift_cards.get(&(&customer.id, &method.id)).copied();
            let (balance, imported) = balances(method, stored).map_err(|cause| wrong("balance", &cause))?.unzip();
            rows.push(json!({
                "customer": customer.id, "id": method.id, "position": position, "kind": method.kind,
                "label": method.label, "balance": balance, "imported_balance": imported, "active": true,
            }));
        }
    }
    let upsert = "
        INSERT INTO payment_methods SELECT * FROM json_populate_recordset(NULL::payment_methods, $1)
        ON CONFLICT (customer, id) DO UPDATE SET
            position = excluded.position, kind = excluded.kind, label = excluded.label, balance = excluded.balance,
            imported_balance = excluded.imported_balance, active = true";
    write(conn, upsert, &rows).await
}

/// When both the file and a purchase here have changed a balance, either figure could make or destroy money.
fn balances(method: &Method, stored: Option<Balances>) -> Result<Option<Balances>, String> {
    match (method.kind == MethodKind::GiftCard, method.balance, stored) {
        (false, None, None) => Ok(None),
        (false, Some(_), _) => Err("only a gift card has one; remove it, or make `kind` gift_card".to_owned()),
        (false, None, Some(_)) => {
            Err("this method is a gift card, and cannot become another kind; use a new id".to_owned())
        }
        (true, None, None) => Err("a new gift card needs one".to_owned()),
        (true, None, Some(stored)) => Ok(Some(stored)),
        (true, Some(read), Some((now, imported))) if read == imported => Ok(Some((now, imported))),
        (true, Some(read), Some((now, imported))) if now != imported && now != read => Err(format!(
            "the card has been used here since it was imported with {}, and now holds {1}; leave the balance out, or \
             import {1} first and the new balance after that",
            imported.0, now.0
        )),
        (true, Some(read), _) => Ok(Some((read, read))),
    }
}
