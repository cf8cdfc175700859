//! The product search index. It is a cache that decides only which products match, and in what order.
//!
//! A search first brings it up to the stored catalogue version, but waits only so long: the rest of a very large
//! import is indexed while searches go on. A large catalogue's index is whole before the server starts.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use diesel::sql_types as sql;
use diesel_async::RunQueryDsl;
use platform::{
    Problem,
    db::{Database, statement},
    settings::Source,
};
use search::{Change, Document, Index, Matcher};
use serde::Deserialize;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use super::products::{self, ProductRecord, VariantRecord};
use crate::shop::ShopRecord;

/// Bounds the memory of a build.
const PRODUCTS_PER_BATCH: i64 = 5_000;
/// Searches go ahead at the end of the first batch after this, well inside their callers' time limit.
const PATIENCE: Duration = Duration::from_secs(3);
/// How soon a large catalogue's import is noticed when nobody searches.
const RECHECK: Duration = Duration::from_secs(5);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Where indexes outlast a restart. Without it they live in a temporary folder.
    cache_dir: Option<PathBuf>,
}

pub struct ProductIndex(Arc<Shared>);

struct Shared {
    db: Database,
    cache_dir: Option<PathBuf>,
    /// Locked for the whole of a catch-up.
    open: Mutex<Option<Arc<Index>>>,
    /// The catalogue version whose searches need not wait, and their index.
    serving: watch::Sender<Option<(i64, Arc<Index>)>>,
    closing: CancellationToken,
}

impl ProductIndex {
    pub async fn start(source: &Source, db: Database) -> anyhow::Result<Self> {
        let Settings { cache_dir } = source.section("search")?;
        let (open, serving, closing) = Default::default();
        let shared = Arc::new(Shared { db, cache_dir, open, serving, closing });
        shared.warm().await?;
        let index = Self(Arc::clone(&shared));
        tokio::spawn(shared.closing.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(RECHECK).await;
                // A problem has logged its own cause.
                shared.warm().await.ok();
            }
        }));
        Ok(index)
    }

    /// The ids of the products that match, best first. Hold no connection across this call.
    pub async fn search(
        &self,
        shop: &ShopRecord,
        query: &str,
        (limit, offset): (usize, usize),
    ) -> Result<Vec<String>, Problem> {
        let index = Arc::clone(&self.0).index_for(shop.catalog_version).await?;
        index.search(query, limit, offset).map_err(Problem::internal)
    }

    /// Removes a temporary folder now, since the process may end before the server's threads drop their state.
    pub async fn close(&self) {
        self.0.closing.cancel();
        *self.0.open.lock().await = None;
        self.0.serving.send_replace(None);
    }
}

impl Shared {
    /// A small catalogue is left to its first search, which it barely delays, and takes no memory until then.
    async fn warm(self: &Arc<Self>) -> Result<(), Problem> {
        let served = self.serving.borrow().as_ref().map_or(0, |(version, _)| *version);
        let is_due = statement::<sql::Bool>(
            "SELECT catalog_version <> $1 AND (SELECT coalesce(max(position), 0) FROM products) > $2 FROM shop",
        );
        let is_due = is_due.bind::<sql::BigInt, _>(served).bind::<sql::BigInt, _>(PRODUCTS_PER_BATCH);
        let is_due: bool = is_due.get_result(&mut *self.db.conn().await?).await?;
        if is_due {
            tokio::spawn(Arc::clone(self).catch_up()).await.map_err(Problem::internal)??;
        }
        Ok(())
    }

    async fn index_for(self: Arc<Self>, version: i64) -> Result<Arc<Index>, Problem> {
        let mut serving = self.serving.subscribe();
        let mut catching_up = None;
        loop {
            if let Some((_, index)) = serving.borrow_and_update().as_ref().filter(|(served, _)| *served == version) {
                return Ok(Arc::clone(index));
            }
            // A task of its own, so that a long build is not lost when its first caller gives up.
            let task = catching_up.get_or_insert_with(|| tokio::spawn(Arc::clone(&self).catch_up()));
            tokio::select! {
                done = task => return done.map_err(Problem::internal)?,
                _ = serving.changed() => {}
            }
        }
    }

    async fn catch_up(self: Arc<Self>) -> Result<Arc<Index>, Problem> {
        let mut open = self.open.lock().await;
        // Read again under the lock: the caller's version may be older than the index by now.
        let shop = ShopRecord::load(&mut *self.db.conn().await?).await?;
        let index = match &mut *open {
            Some(index) => index,
            closed => {
                let folder = self.cache_dir.as_ref().map(|cache| cache.join(format!("products-{}", shop.id)));
                let opened = blocking(move || folder.map_or_else(Index::temporary, |folder| Index::open(&folder)));
                closed.insert(Arc::new(opened.await?))
            }
        };
        let serve = || drop(self.serving.send_replace(Some((shop.catalog_version, Arc::clone(index)))));
        let started = Instant::now();
        let serve_if_late = || {
            if started.elapsed() > PATIENCE {
                serve();
            }
        };
        if let Err(problem) = self.update(index, shop.catalog_version, serve_if_late).await {
            // A damaged cache fails one batch and is then empty, so searches wait until it is whole again.
            tracing::warn!("updating the product index again after: {problem}");
            self.serving.send_replace(None);
            self.update(index, shop.catalog_version, || ()).await?;
        }
        serve();
        Ok(Arc::clone(index))
    }

    async fn update(&self, index: &Arc<Index>, target: i64, after_batch: impl Fn()) -> Result<(), Problem> {
        if index.version() > target {
            // The database was restored from a backup.
            let index = Arc::clone(index);
            blocking(move || index.rebuild(0, [])).await?;
        }
        let known = index.version();
        let mut batch = self.read_after((known, i64::MAX)).await?;
        while index.version() != target && !self.closing.is_cancelled() {
            let is_full = i64::try_from(batch.len()) == Ok(PRODUCTS_PER_BATCH);
            let after = batch.last().filter(|_| is_full).map(|last| (last.version, last.position));
            // Only the last batch moves the version, so an interrupted update is done again.
            let (index, version) = (Arc::clone(index), if is_full { known } else { target });
            let written = blocking(move || index.apply(version, batch.iter().map(change)));
            let next = async {
                match after {
                    Some(after) => self.read_after(after).await,
                    None => Ok(Vec::new()),
                }
            };
            // Both are awaited to their ends, so that no write outlives the lock.
            let (written, next) = tokio::join!(written, next);
            batch = written.and(next)?;
            after_batch();
        }
        Ok(())
    }

    async fn read_after(&self, after: (i64, i64)) -> Result<Vec<ProductRecord>, Problem> {
        Ok(products::changed_after(&mut *self.db.conn().await?, after, PRODUCTS_PER_BATCH).await?)
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> search::Result<T> + Send + 'static) -> Result<T, Problem> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::internal)?.map_err(Problem::internal)
}

fn change(product: &ProductRecord) -> Change {
    if product.variants.is_empty() {
        return Change::Delete(product.id.to_string());
    }
    let translations = || product.translations.values();
    let names = [product.name.as_str()].into_iter().chain(translations().filter_map(|words| words.name.as_deref()));
    let descriptions = [product.description.as_str()]
        .into_iter()
        .chain(translations().filter_map(|words| words.description.as_deref()));
    let mut keywords: Vec<_> = product.variants.iter().flat_map(|variant| option_values(product, variant)).collect();
    keywords.sort_unstable();
    keywords.dedup();
    Change::Upsert(Document {
        id: product.id.to_string(),
        keys: product.variants.iter().map(|variant| variant.sku.to_string()).collect(),
        title: names.collect::<Vec<_>>().join("\n"),
        keywords: keywords.into_iter().map(str::to_owned).collect(),
        body: descriptions.collect::<Vec<_>>().join("\n"),
    })
}

/// In every language.
fn option_values<'a>(product: &'a ProductRecord, variant: &'a VariantRecord) -> Vec<&'a str> {
    let spellings = |value| {
        [value].into_iter().chain(product.translations.values().filter_map(move |words| words.options.get(value)))
    };
    variant.options.values().flat_map(spellings).map(String::as_str).collect()
}

/// Puts first the variant whose SKU the query names, then those whose options it names.
pub fn rank_variants(products: &mut [ProductRecord], query: &str) {
    let matcher = Matcher::new(query);
    let words: Vec<_> = query.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).chain([query]).collect();
    for product in products {
        let mut variants = std::mem::take(&mut product.variants);
        variants.sort_by_cached_key(|variant| {
            let is_named = words.iter().any(|word| word.eq_ignore_ascii_case(variant.sku.as_ref()));
            std::cmp::Reverse((is_named, matcher.score(&option_values(product, variant).join(" "))))
        });
        product.variants = variants;
    }
}
