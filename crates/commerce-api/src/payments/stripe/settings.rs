//! `COUNTERHAND_STRIPE__*`. An error names the variable and never shows its value.

use anyhow::{Context, bail, ensure};
use platform::settings::Source;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::{Host, Url};

const PREFIX: &str = "COUNTERHAND_STRIPE__";
const DEFAULT_BASE_URL: &str = "https://api.stripe.com";
const DEFAULT_MINUTES_TO_PAY: u32 = 60;
/// Stripe itself ends a Checkout page after 24 hours.
pub const MAX_MINUTES_TO_PAY: u32 = 24 * 60;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    secret_key: Option<SecretString>,
    webhook_secret: Option<SecretString>,
    success_url: Option<String>,
    base_url: Option<String>,
    due_minutes: Option<u32>,
}

pub struct Settings {
    pub secret_key: SecretString,
    pub webhook_secret: SecretString,
    /// As it was typed: parsing would escape Stripe's `{CHECKOUT_SESSION_ID}`.
    pub success_url: String,
    pub base_url: Url,
    pub time_to_pay: chrono::Duration,
}

impl Settings {
    /// None if nothing is set.
    pub fn read(source: &Source) -> anyhow::Result<Option<Self>> {
        let given: Given = source.section("stripe")?;
        if let Given { secret_key: None, webhook_secret: None, success_url: None, base_url: None, due_minutes: None } =
            given
        {
            return Ok(None);
        }
        let secret_key = secret(given.secret_key, "SECRET_KEY", "a secret or restricted API key", &["sk_", "rk_"])?;
        let webhook_secret =
            secret(given.webhook_secret, "WEBHOOK_SECRET", "the webhook endpoint's signing secret", &["whsec_"])?;
        let success_url =
            given.success_url.with_context(|| half_set("SUCCESS_URL", "the page that customers see after paying"))?;
        web_url("SUCCESS_URL", &success_url)?;
        let base_url = web_url("BASE_URL", given.base_url.as_deref().unwrap_or(DEFAULT_BASE_URL))?;
        ensure!(
            base_url.scheme() == "https" || is_loopback(&base_url),
            "{PREFIX}BASE_URL must start with https://, or the key would travel in the clear"
        );
        let minutes = given.due_minutes.unwrap_or(DEFAULT_MINUTES_TO_PAY);
        ensure!((1..=MAX_MINUTES_TO_PAY).contains(&minutes), "{PREFIX}DUE_MINUTES must be 1 to {MAX_MINUTES_TO_PAY}");
        let time_to_pay = chrono::Duration::minutes(minutes.into());
        Ok(Some(Self { secret_key, webhook_secret, success_url: success_url.trim().to_owned(), base_url, time_to_pay }))
    }
}

fn half_set(name: &str, meaning: &str) -> String {
    format!("Stripe is only partly set up: set {PREFIX}{name} to {meaning}, or unset every {PREFIX} variable")
}

fn secret(given: Option<SecretString>, name: &str, meaning: &str, starts: &[&str]) -> anyhow::Result<SecretString> {
    let given = given.with_context(|| half_set(name, meaning))?;
    let text = given.expose_secret().trim();
    ensure!(
        starts.iter().any(|start| text.starts_with(start)) && text.bytes().all(|byte| byte.is_ascii_graphic()),
        "{PREFIX}{name} must be {meaning}, which starts with {} and has no spaces",
        starts.join(" or ")
    );
    Ok(text.into())
}

fn web_url(name: &str, text: &str) -> anyhow::Result<Url> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => bail!("{PREFIX}{name} must be a URL that starts with https://"),
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(changed: &str, value: &str) -> anyhow::Result<Option<Settings>> {
        let whole =
            [("SECRET_KEY", "sk_hush\n"), ("WEBHOOK_SECRET", "whsec_hush"), ("SUCCESS_URL", "https://shop.example")];
        let variables = whole.into_iter().filter(|(name, _)| *name != changed).chain([(changed, value)]);
        Settings::read(&variables.map(|(name, value)| (format!("{PREFIX}{name}"), value)).collect())
    }

    #[test]
    fn stripe_is_off_or_whole_and_an_error_names_the_variable_but_no_secret() {
        assert!(Settings::read(&Source::from_iter([("OTHER", "1")])).unwrap().is_none());
        assert_eq!(read("BASE_URL", "").unwrap().unwrap().secret_key.expose_secret(), "sk_hush");
        let wrong = [
            ("SECRET_KEY", ""),
            ("SECRET_KEY", "pk_hush"),
            ("WEBHOOK_SECRET", ""),
            ("WEBHOOK_SECRET", "sk_hush"),
            ("SUCCESS_URL", ""),
            ("SUCCESS_URL", "shop.example/thanks"),
            ("BASE_URL", "http://stripe.example"),
            ("DUE_MINUTES", "1441"),
            ("SECRETKEY", "sk_hush"),
        ];
        for (name, value) in wrong {
            let error = format!("{:#}", read(name, value).err().unwrap());
            assert!(error.contains(&format!("{PREFIX}{name}")) && !error.contains("hush"), "{error}");
        }
    }
}
