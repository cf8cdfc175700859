//! Loads a store file, in one transaction.
//!
//! An import applies what the file has changed since the last import, and nothing else. So a repeat writes nothing,
//! and sales, spending and requests made here meanwhile stand. What a file leaves out is left alone.

mod customers;
mod file;
mod loose;
mod order_file;
mod order_terms;
mod orders;
mod products;
mod report;
mod shop;

use std::{collections::HashMap, fmt::Display};

use anyhow::{anyhow, bail, ensure};
use aws_lc_rs::digest::SHA256;
use diesel::sql_types as sql;
use diesel_async::{AsyncConnection, AsyncPgConnection, RunQueryDsl, SimpleAsyncConnection};
use platform::db::{Json, statement};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use self::file::StoreFile;
pub use self::report::{ImportReport, Tally};
use crate::{feed, shipping::settle};

/// How many records one statement reads or writes.
const BATCH: usize = 2_000;

pub fn parse(bytes: &[u8]) -> anyhow::Result<StoreFile> {
    let (text, encoding, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_garbled, "the store file is not valid {} text; save it as UTF-8", encoding.name());
    let error = match serde_json::from_str(&text) {
        Ok(file) => return Ok(file),
        Err(error) if error.is_data() => error,
        Err(error) => bail!("the store file is not valid JSON: {error}"),
    };
    // Tracking the path is slow, so only a failure is parsed that way.
    let tracked = serde_path_to_error::deserialize::<_, StoreFile>(&mut serde_json::Deserializer::from_str(&text));
    let path = tracked.err().map(|error| error.path().clone()).filter(|path| path.iter().len() > 0);
    let path = path.ok_or_else(|| anyhow!("the store file is wrong: {error}"))?;
    let label = record_label(&text, &path).map(|label| format!(" ({label})")).unwrap_or_default();
    bail!("{path}{label}: {error}")
}

/// Names the record that `path` leads into, such as `order W1001`.
fn record_label(text: &str, path: &serde_path_to_error::Path) -> Option<String> {
    let mut segments = path.iter();
    let (Segment::Map { key: list }, Segment::Seq { index }) = (segments.next()?, segments.next()?) else {
        return None;
    };
    let lists: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    let records: Vec<&RawValue> = serde_json::from_str(lists.get(list)?.get()).ok()?;
    let record: serde_json::Value = serde_json::from_str(records.get(*index)?.get()).ok()?;
    let id = record.get("number").or_else(|| record.get("id")).filter(|id| !id.is_null())?;
    Some(format!("{} {}", list.trim_end_matches('s'), id.to_string().trim_matches('"')))
}

pub async fn load(conn: &mut AsyncPgConnection, file: &StoreFile) -> anyhow::Result<ImportReport> {
    let report = conn.transaction(async |conn| {
        // Imports take turns. A plan that is cached while a table is still empty must not scan it once it is large.
        conn.batch_execute("SELECT FROM shop FOR NO KEY UPDATE; SET LOCAL enable_seqscan = off").await?;
        let mut report = ImportReport::default();
        let shop = shop::load(conn, file, &mut report).await?;
        let counts = products::load(conn, &shop, &file.products, &mut report).await?;
        customers::load(conn, &file.customers, &mut report).await?;
        let settlements = orders::load(conn, &shop, &file.orders, &mut report).await?;
        if report.changed_anything() {
            conn.batch_execute("ANALYZE products, variants, customers, payment_methods, orders, payments").await?;
            // Last, as the lock order asks, and so that purchases wait for the shortest time.
            settle::apply_before(conn, &settlements, counts.iter().map(|count| (count.sku, count.region))).await?;
            // After the settlements, since a new count has left out what was shipped.
            products::set_stock(conn, counts).await?;
            feed::record(conn, "store.imported", None, serde_json::to_value(&report)?).await?;
        }
        anyhow::Ok(report)
    });
    let report = report.await?;
    if report.changed_anything() {
        // Drops the plans that servers cached while these were small. Earlier, it would hold up purchases.
        if let Err(error) = conn.batch_execute("ANALYZE stock, refunds, holds").await {
            tracing::warn!("the import has committed, but its tables were not analyzed: {error}");
        }
    }
    Ok(report)
}

/// A record's place in the file.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// In the singular.
    list: &'static str,
    index: usize,
    id: &'a str,
}

impl Place<'_> {
    fn error(self, field: impl Display, cause: impl Display) -> anyhow::Error {
        let Self { list, index, id } = self;
        anyhow!("{list}s[{index}].{field} ({list} {id}): {cause}")
    }
}

/// The records with their places, sorted by `key`, which is the order in which their rows lock. A key may stand once.
fn by_key<'a, T, K: Ord>(
    (list, id_field): (&'static str, &str),
    records: &'a [T],
    id: impl Fn(&'a T) -> &'a str,
    key: impl Fn(&'a T) -> K,
) -> anyhow::Result<Vec<(K, Place<'a>, &'a T)>> {
    let placed =
        records.iter().enumerate().map(|(index, record)| (key(record), Place { list, index, id: id(record) }, record));
    let mut sorted: Vec<_> = placed.collect();
    sorted.sort_by(|(one, ..), (other, ..)| one.cmp(other));
    for ((key, first, _), (next_key, second, _)) in sorted.iter().zip(sorted.iter().skip(1)) {
        if key == next_key {
            return Err(second.error(id_field, format!("{list}s[{}] has the same {id_field}; keep one", first.index)));
        }
    }
    Ok(sorted)
}

/// Tells whether a record has changed. It is of the record as read, so spelling and key order do not count.
fn digest(record: &impl Serialize) -> anyhow::Result<String> {
    let mut digest = hex::encode(aws_lc_rs::digest::digest(&SHA256, &serde_json::to_vec(record)?));
    digest.truncate(32);
    Ok(digest)
}

/// `sql` selects the id and digest of the records whose ids are `$1`.
async fn stored_digests(
    conn: &mut AsyncPgConnection,
    sql: &'static str,
    ids: Vec<&str>,
) -> anyhow::Result<HashMap<String, String>> {
    let stored = statement::<(sql::Text, sql::Text)>(sql).bind::<sql::Array<sql::Text>, _>(ids);
    Ok(stored.load::<(String, String)>(conn).await?.into_iter().collect())
}

/// Runs `sql` with `rows` as a JSON array in `$1`, unless there are none.
async fn write<T: Serialize + std::fmt::Debug + Sync>(
    conn: &mut AsyncPgConnection,
    sql: &'static str,
    rows: &[T],
) -> anyhow::Result<()> {
    if !rows.is_empty() {
        statement::<()>(sql).bind::<sql::Json, _>(Json(rows)).execute(conn).await?;
    }
    Ok(())
}
