//! The product search index. It is a cache that decides only which products match, and in what order.
//!
//! It is opened by the first search, and every search first brings it up to the stored catalogue version.

use std::{path::PathBuf, sync::Arc};

use platform::{Problem, db::Database, settings::Source};
use search::{Change, Document, Index, Matcher};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::products::{self, ProductRecord, VariantRecord};
use crate::shop::ShopRecord;

/// Bounds the memory of a first build.
const PRODUCTS_PER_BATCH: i64 = 5_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Where indexes outlast a restart. Without it they live in a temporary folder.
    cache_dir: Option<PathBuf>,
}

pub struct ProductIndex {
    cache_dir: Option<PathBuf>,
    /// Locked for the whole of a catch-up, which every search would have to wait for anyway.
    open: Arc<Mutex<Option<Arc<Index>>>>,
}

impl ProductIndex {
    pub fn new(source: &Source) -> anyhow::Result<Self> {
        Ok(Self { cache_dir: source.section::<Settings>("search")?.cache_dir, open: Arc::default() })
    }

    /// The ids of the products that match, best first. Hold no connection across this call.
    pub async fn search(
        &self,
        db: &Database,
        shop: &ShopRecord,
        query: &str,
        (limit, offset): (usize, usize),
    ) -> Result<Vec<String>, Problem> {
        let mut open = Arc::clone(&self.open).lock_owned().await;
        let index = if let Some(current) = open.clone().filter(|index| index.version() == shop.catalog_version) {
            drop(open);
            current
        } else {
            // A task of its own, so that a long build is not lost when its first caller gives up.
            let (db, cache_dir) = (db.clone(), self.cache_dir.clone());
            tokio::spawn(async move { catch_up(&db, cache_dir, &mut open).await })
                .await
                .map_err(Problem::internal)??
        };
        index.search(query, limit, offset).map_err(Problem::internal)
    }

    /// Removes a temporary folder now, since the process may end before the server's threads drop their state.
    pub fn close(&self) {
        if let Ok(mut open) = self.open.try_lock() {
            *open = None;
        }
    }
}

async fn catch_up(
    db: &Database,
    cache_dir: Option<PathBuf>,
    open: &mut Option<Arc<Index>>,
) -> Result<Arc<Index>, Problem> {
    // Read again under the lock: the caller's version may be older than the index by now.
    let shop = ShopRecord::load(&mut *db.conn().await?).await?;
    let index = match open {
        Some(index) => index,
        None => {
            let folder = cache_dir.map(|cache| cache.join(format!("products-{}", shop.id)));
            let opened = blocking(move || folder.map_or_else(Index::temporary, |folder| Index::open(&folder))).await?;
            open.insert(Arc::new(opened))
        }
    };
    if let Err(problem) = update(db, index, shop.catalog_version).await {
        // A damaged cache fails one batch and is then empty.
        tracing::warn!("updating the product index again after: {problem}");
        update(db, index, shop.catalog_version).await?;
    }
    Ok(Arc::clone(index))
}

async fn update(db: &Database, index: &Arc<Index>, target: i64) -> Result<(), Problem> {
    if index.version() > target {
        // The database was restored from a backup.
        let index = Arc::clone(index);
        blocking(move || index.rebuild(0, [])).await?;
    }
    let known = index.version();
    let mut after = (known, i64::MAX);
    while index.version() != target {
        let batch = products::changed_after(&mut *db.conn().await?, after, PRODUCTS_PER_BATCH).await?;
        after = batch.last().map_or(after, |last| (last.version, last.position));
        // Only the last batch moves the version, so an interrupted update is done again.
        let version = if i64::try_from(batch.len()) == Ok(PRODUCTS_PER_BATCH) { known } else { target };
        let index = Arc::clone(index);
        blocking(move || index.apply(version, batch.iter().map(change))).await?;
    }
    Ok(())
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
