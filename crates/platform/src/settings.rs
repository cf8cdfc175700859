//! Settings come from the environment: `COUNTERHAND_SECTION__KEY`, and a few well-known plain names.

use anyhow::anyhow;
use config::{Config, ConfigError, Environment};
use serde::de::DeserializeOwned;

const PREFIX: &str = "COUNTERHAND";

const PLAIN_NAMES: [(&str, &str); 4] = [
    ("DATABASE_URL", "database.url"),
    ("LLM_API_KEY", "llm.api_key"),
    ("LLM_BASE_URL", "llm.base_url"),
    ("LLM_MODEL", "llm.model"),
];

/// Every variable that is set. An empty one counts as unset.
#[derive(Clone)]
pub struct Source {
    variables: config::Map<String, String>,
}

impl Source {
    pub fn from_env() -> Self {
        let readable =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        readable.collect()
    }

    pub fn get(&self, variable: &str) -> Option<&str> {
        self.variables.get(variable).map(String::as_str)
    }

    /// Supplies `variable` unless the operator has.
    #[must_use]
    pub fn or(mut self, variable: &str, value: impl Into<String>) -> Self {
        self.variables.entry(variable.to_owned()).or_insert_with(|| value.into());
        self
    }

    #[must_use]
    pub fn without(mut self, variable: &str) -> Self {
        self.variables.remove(variable);
        self
    }

    /// Reads the variables that start with `COUNTERHAND_{name}__`.
    pub fn section<T: DeserializeOwned + Default>(&self, name: &str) -> anyhow::Result<T> {
        let prefixed = Environment::with_prefix(PREFIX).prefix_separator("_").separator("__");
        let mut builder = Config::builder().add_source(prefixed.source(Some(self.variables.clone())));
        for (variable, key) in PLAIN_NAMES {
            builder = builder.set_override_option(key, self.get(variable))?;
        }
        let section: config::Value = match builder.build()?.get(name) {
            Err(ConfigError::NotFound(_)) => return Ok(T::default()),
            section => section?,
        };
        serde_path_to_error::deserialize(section).map_err(|error| {
            let key = error.path().iter().map(|part| format!("__{part}")).collect::<String>();
            anyhow!("{PREFIX}_{} is wrong: {}", format!("{name}{key}").to_uppercase(), error.inner())
        })
    }

    pub fn required(&self, variable: &str) -> anyhow::Result<&str> {
        self.get(variable).ok_or_else(|| anyhow!("{variable} is not set"))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Source {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self { variables: variables.filter(|(_, value)| !value.is_empty()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, serde::Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Llm {
        model: Option<String>,
        retries: u32,
    }

    #[test]
    fn plain_and_prefixed_names_fill_one_section() {
        let source = Source::from_iter([("LLM_MODEL", "007"), ("COUNTERHAND_LLM__RETRIES", "3"), ("LLM_API_KEY", "")]);
        assert_eq!(source.section::<Llm>("llm").unwrap(), Llm { model: Some("007".into()), retries: 3 });
        assert_eq!(source.section::<Llm>("absent").unwrap(), Llm::default());
    }

    #[test]
    fn a_wrong_setting_is_named() {
        for (variable, value) in [("COUNTERHAND_LLM__RETRYS", "3"), ("COUNTERHAND_LLM__RETRIES", "many")] {
            let message = Source::from_iter([(variable, value)]).section::<Llm>("llm").unwrap_err().to_string();
            assert!(message.contains(variable), "{message}");
        }
    }
}
