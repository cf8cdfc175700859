//! Logs on stderr, and traces over OTLP when an endpoint is set. Neither may hold secrets or message text.

use std::io::IsTerminal;

use anyhow::Context;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use serde::Deserialize;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::settings::Source;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// A level, or `target=level` pairs with commas between.
    level: String,
    json: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { level: "info,actix_server=warn,tantivy=warn,tokio_postgres=warn".to_owned(), json: false }
    }
}

/// Sends the last spans when dropped.
#[must_use]
pub struct Telemetry(Option<SdkTracerProvider>);

pub(crate) fn exports_traces(source: &Source) -> bool {
    source.get("OTEL_EXPORTER_OTLP_ENDPOINT").or(source.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")).is_some()
}

pub fn init(source: &Source, service: &'static str) -> anyhow::Result<Telemetry> {
    let settings: Settings = source.section("log")?;
    let level: Targets = settings.level.parse().context("COUNTERHAND_LOG__LEVEL is not a log level")?;
    let lines = fmt::layer().with_writer(std::io::stderr);
    let lines =
        if settings.json { lines.json().boxed() } else { lines.with_ansi(std::io::stderr().is_terminal()).boxed() };

    let provider = exports_traces(source).then(|| tracer_provider(source, service)).transpose()?;
    let traces = provider.as_ref().map(|provider| tracing_opentelemetry::layer().with_tracer(provider.tracer(service)));
    tracing_subscriber::registry().with(lines).with(traces).with(level).try_init()?;
    Ok(Telemetry(provider))
}

fn tracer_provider(source: &Source, service: &'static str) -> anyhow::Result<SdkTracerProvider> {
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let name = source.get("OTEL_SERVICE_NAME").unwrap_or(service).to_owned();
    let resource = Resource::builder().with_service_name(name).build();
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build())
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.as_ref().map(SdkTracerProvider::shutdown) {
            tracing::warn!("the last spans were not exported: {error}");
        }
    }
}
