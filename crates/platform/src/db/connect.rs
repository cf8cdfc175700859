//! Opens connections whose `search_path` is one service's schema.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use diesel_async::AsyncPgConnection;
use rustls_platform_verifier::BuilderVerifierExt;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Config, NoTls, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// A frozen replica loses its locks, and those who wait for them do not fill the pool meanwhile.
const POOLED_OPTIONS: &str = "-c idle_in_transaction_session_timeout=10s -c lock_timeout=4s";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub url: Option<SecretString>,
    /// The most connections that one service keeps for queries.
    pub pool_size: std::num::NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        // Two for each core, as more only queue inside PostgreSQL, and each costs it memory.
        let cores = std::thread::available_parallelism().unwrap_or(std::num::NonZeroUsize::MIN);
        let pool_size = std::num::NonZeroUsize::MIN.saturating_add((cores.get() * 2).clamp(4, 16) - 1);
        Self { url: None, pool_size }
    }
}

#[derive(Clone)]
pub(super) struct Connector {
    config: Config,
    tls: Option<MakeRustlsConnect>,
}

impl Connector {
    pub fn new(settings: &Settings, schema: &str) -> anyhow::Result<Self> {
        let url = settings.url.as_ref().context("DATABASE_URL is not set")?.expose_secret();
        // The driver knows only `require`, which with rustls checks the certificate and the host name.
        let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse().context("DATABASE_URL is not a PostgreSQL URL")?;
        if config.get_ssl_mode() == SslMode::Prefer && is_this_machine(&config) {
            config.ssl_mode(SslMode::Disable);
        }
        // Compiling a query takes PostgreSQL longer than any of ours takes to run.
        let options = format!("{} -c jit=off -c search_path={schema}", config.get_options().unwrap_or_default());
        config.options(options.trim()).application_name(format!("counterhand-{schema}"));
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        let tls = (config.get_ssl_mode() != SslMode::Disable).then(tls).transpose()?;
        Ok(Self { config, tls })
    }

    /// A connection for the pool, and the task that drives it, which ends when the link does.
    pub async fn connect(&self) -> anyhow::Result<(AsyncPgConnection, JoinHandle<()>)> {
        let mut config = self.config.clone();
        config.options(format!("{} {POOLED_OPTIONS}", self.config.get_options().unwrap_or_default()));
        let (client, driver) = match self.tls.clone() {
            Some(tls) => drive(config.connect(tls).await?),
            None => drive(config.connect(NoTls).await?),
        };
        Ok((AsyncPgConnection::try_from(client).await?, driver))
    }

    /// A connection that also receives notifications.
    pub async fn connect_listener(&self) -> anyhow::Result<AsyncPgConnection> {
        Ok(match self.tls.clone() {
            Some(tls) => {
                let (client, link) = self.config.connect(tls).await?;
                AsyncPgConnection::try_from_client_and_connection(client, link).await?
            }
            None => {
                let (client, link) = self.config.connect(NoTls).await?;
                AsyncPgConnection::try_from_client_and_connection(client, link).await?
            }
        })
    }
}

fn drive<L>((client, link): (Client, L)) -> (Client, JoinHandle<()>)
where
    L: Future<Output = Result<(), tokio_postgres::Error>> + Send + 'static,
{
    let driver = tokio::spawn(async move {
        if let Err(error) = link.await {
            tracing::debug!("a database connection ended: {error}");
        }
    });
    (client, driver)
}

/// A local server's certificate is self-signed as a rule, and its traffic crosses no network.
fn is_this_machine(config: &Config) -> bool {
    config.get_hosts().iter().all(|host| match host {
        tokio_postgres::config::Host::Unix(_) => true,
        tokio_postgres::config::Host::Tcp(name) => {
            name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
        }
    })
}

fn tls() -> anyhow::Result<MakeRustlsConnect> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(MakeRustlsConnect::new(builder.with_platform_verifier()?.with_no_client_auth()))
}
