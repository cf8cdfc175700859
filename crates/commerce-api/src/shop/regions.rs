//! Regions, and the many ways in which people name one. A name that fits none is refused, never taken for "no stock".

use contract::{Language, Money, NextStep, Region, RegionId};
use platform::Problem;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{
    refusal::Refusal,
    translations::{Translations, Wording},
};

/// Words for a kind of place, which people add or leave out. The longer of two that end alike comes first.
const SUFFIXES: [&str; 12] =
    ["特别行政区", "自治区", "地区", "仓库", "市", "省", "仓", " city", " province", " shi", " region", " warehouse"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegionRecord {
    pub id: RegionId,
    pub name: String,
    pub aliases: Vec<String>,
    pub translations: Translations,
    pub shipping: Money,
    pub free_shipping_from: Option<Money>,
    pub tax_per_million: u32,
}

impl RegionRecord {
    pub fn show(&self, language: Option<Language>) -> Region {
        Region { id: self.id.clone(), name: Wording::of(&self.translations, language).name(&self.name) }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let translated = self.translations.values().filter_map(|wording| wording.name.as_deref());
        [self.id.as_ref(), &self.name].into_iter().chain(self.aliases.iter().map(String::as_str)).chain(translated)
    }

    pub fn shipping_for(&self, goods: Money) -> Money {
        if self.free_shipping_from.is_some_and(|from| goods >= from) { Money::ZERO } else { self.shipping }
    }
}

/// In the order of their first import.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Regions(pub Vec<RegionRecord>);

impl Regions {
    pub fn iter(&self) -> impl Iterator<Item = &RegionRecord> {
        self.0.iter()
    }

    pub fn show(&self, language: Option<Language>) -> Vec<Region> {
        self.iter().map(|region| region.show(language)).collect()
    }

    pub fn find(&self, name: &str) -> Option<&RegionRecord> {
        self.iter().find(|region| region.id.as_ref() == name).or_else(|| {
            let asked = Spelling::of(name);
            // Only one side may lose its suffix: 吉林市 is not 吉林省.
            self.only(|known| known.whole == asked.whole)
                .or_else(|| self.only(|known| known.whole == asked.stem || known.stem == asked.whole))
        })
    }

    pub fn resolve(&self, name: &str, language: Option<Language>) -> Result<&RegionRecord, Problem> {
        self.find(name).ok_or_else(|| {
            let regions = self.show(language);
            let names: Vec<_> = regions.iter().map(|region| region.name.as_str()).collect();
            let advice = match names.as_slice() {
                [] => "It has no regions yet.".to_owned(),
                names => format!("Choose one of: {}.", names.join(", ")),
            };
            let detail = format!("The shop has no region by that name, which says nothing about stock. {advice}");
            Problem::invalid("unknown_region", detail).with("regions", regions).next(&[NextStep::ChooseRegion])
        })
    }

    fn only(&self, fits: impl Fn(&Spelling) -> bool) -> Option<&RegionRecord> {
        let mut fitting = self.iter().filter(|region| region.names().any(|name| fits(&Spelling::of(name))));
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

/// A name without its case, width, spaces and punctuation.
pub struct Spelling {
    pub whole: String,
    stem: String,
}

impl Spelling {
    pub fn of(name: &str) -> Self {
        let folded = name.nfkc().collect::<String>().to_lowercase().replace(|c: char| !c.is_alphanumeric(), " ");
        let folded = folded.trim();
        let stem = SUFFIXES.iter().find_map(|suffix| folded.strip_suffix(suffix)).unwrap_or(folded);
        Self { whole: folded.replace(' ', ""), stem: stem.replace(' ', "") }
    }
}
