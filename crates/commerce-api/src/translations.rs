//! The shop's own translations. Whatever one leaves out reads as it was imported.

use std::collections::BTreeMap;

use contract::{Language, Options};
use serde::{Deserialize, Serialize};

pub type Translations = BTreeMap<Language, Wording>;

/// The words for a shop, a region, a product or a policy text in one language.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wording {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A glossary of option names and values, such as `{"颜色": "Color", "黑色": "Black"}`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub options: BTreeMap<String, String>,
}

impl Wording {
    pub fn of(translations: &Translations, language: Option<Language>) -> &Self {
        static NONE: Wording = Wording { name: None, description: None, options: BTreeMap::new() };
        language.and_then(|language| translations.get(&language)).unwrap_or(&NONE)
    }

    pub fn name(&self, imported: &str) -> String {
        self.name.as_deref().unwrap_or(imported).to_owned()
    }

    pub fn description(&self, imported: &str) -> String {
        self.description.as_deref().unwrap_or(imported).to_owned()
    }

    pub fn options(&self, imported: &Options) -> Options {
        let word = |word: &String| self.options.get(word).unwrap_or(word).clone();
        imported.iter().map(|(name, value)| (word(name), word(value))).collect()
    }

    /// Only what it takes to name a variant with these options.
    pub fn for_variant(&self, options: &Options) -> Self {
        let words = options.keys().chain(options.values());
        let options = words.filter_map(|word| Some((word.clone(), self.options.get(word)?.clone()))).collect();
        Self { name: self.name.clone(), description: None, options }
    }
}
