//! The shop's name, regions and policies, which every turn needs and which change only with an import.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use contract::{Language, Shop, client::Commerce};
use parking_lot::Mutex;

const FRESH_FOR: Duration = Duration::from_secs(2);

pub struct ShopCache {
    commerce: Commerce,
    known: Mutex<HashMap<Language, (Instant, Arc<Shop>)>>,
}

impl ShopCache {
    pub fn new(commerce: Commerce) -> Self {
        Self { commerce, known: Mutex::default() }
    }

    /// While the Commerce API is down this is the last that was known, or an empty shop.
    pub async fn get(&self, language: Language) -> Arc<Shop> {
        let stale = match self.known.lock().get_mut(&language) {
            Some((fetched, shop)) if fetched.elapsed() < FRESH_FOR => return Arc::clone(shop),
            Some((fetched, shop)) => {
                // Others keep to the old copy while this caller fetches the new.
                *fetched = Instant::now();
                Arc::clone(shop)
            }
            None => Arc::default(),
        };
        let shop = self.commerce.shop(language).await.map_or(stale, Arc::new);
        self.known.lock().insert(language, (Instant::now(), Arc::clone(&shop)));
        shop
    }
}
