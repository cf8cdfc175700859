//! Starts and stops an HTTP server.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::NonZeroUsize,
    time::Duration,
};

use actix_web::{
    App, HttpRequest, HttpResponse, HttpServer,
    dev::{ServerHandle, Service, ServiceRequest},
    http::header::ContentType,
    web::{self, Bytes},
};
use anyhow::Context;
use diesel_async::SimpleAsyncConnection;
use futures_util::future::{Either, TryFutureExt, err};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde::Deserialize;
use tracing::{Instrument, Span};
use utoipa::openapi::OpenApi;
use utoipa_actix_web::service_config::ServiceConfig;

use super::input;
use crate::{Problem, db::Database, settings::Source, telemetry};

/// Longer than the idle time of common clients and proxies, so that they close first and lose no request.
const KEEP_ALIVE: Duration = Duration::from_secs(130);
const FINISH_REQUESTS_SECONDS: u64 = 5;
const CONNECTIONS_PER_WORKER: usize = 100_000;

/// Registers a service's documented routes.
pub type Routes = fn(&mut ServiceConfig<'_>);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub host: IpAddr,
    pub workers: NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        // Half the cores: the other service and PostgreSQL share the machine, and idle workers cost wake-ups.
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self { host: Ipv4Addr::LOCALHOST.into(), workers: NonZeroUsize::new(cores / 2).unwrap_or(NonZeroUsize::MIN) }
    }
}

pub struct Server {
    address: SocketAddr,
    handle: ServerHandle,
}

impl Server {
    /// Serves `routes` and the health routes on `port` (0 picks a free one). `extend` adds state and pages.
    pub fn start(
        source: &Source,
        port: u16,
        db: Database,
        (routes, openapi): (Routes, fn() -> OpenApi),
        extend: impl Fn(&mut web::ServiceConfig) + Clone + Send + 'static,
    ) -> anyhow::Result<Self> {
        let settings: Settings = source.section("http")?;
        if let Err(error) = allow_many_connections() {
            tracing::warn!("cannot raise the limit on open files, which caps the open streams: {error}");
        }
        let traced = telemetry::exports_traces(source);
        let app = move || {
            let db = db.clone();
            App::new()
                .wrap_fn(move |request, service| {
                    if let Err(problem) = refuse_nul(&request) {
                        return Either::Right(err(problem.into()));
                    }
                    let span = if traced { request_span(&request) } else { Span::none() };
                    let answered = service.call(request).inspect_ok(|response| {
                        Span::current().record("http.response.status_code", response.status().as_u16());
                    });
                    Either::Left(answered.instrument(span))
                })
                .configure(input::configure)
                .configure(|config| routes(&mut ServiceConfig::new(config)))
                .route("/healthz", web::get().to(healthy))
                .route("/readyz", web::get().to(move || ready(db.clone())))
                .route("/openapi.json", web::get().to(move || document(openapi)))
                .configure(extend.clone())
                .default_service(web::to(unknown_route))
        };
        let server = HttpServer::new(app)
            .workers(settings.workers.get())
            .max_connections(CONNECTIONS_PER_WORKER)
            .keep_alive(KEEP_ALIVE)
            .tcp_nodelay(true)
            // Otherwise a stream whose reader has left stays open until the next write.
            .h1_allow_half_closed(false)
            .shutdown_timeout(FINISH_REQUESTS_SECONDS)
            .disable_signals()
            .bind((settings.host, port))
            .with_context(|| format!("cannot listen on {}:{port}; choose another port", settings.host))?;
        let address = *server.addrs().first().context("the server has no address")?;
        let running = server.run();
        let handle = running.handle();
        tokio::spawn(running);
        Ok(Self { address, handle })
    }

    /// How a program on this machine reaches the server.
    pub fn url(&self) -> String {
        let host = if self.address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.address.ip() };
        format!("http://{}", SocketAddr::new(host, self.address.port()))
    }

    /// Lets requests in flight finish, for a few seconds.
    pub async fn stop(self) {
        self.handle.stop(true).await;
    }
}

/// The usual soft limit of 1,024 open files (256 on macOS) is a few hundred customers.
fn allow_many_connections() -> nix::Result<()> {
    let most = if cfg!(target_os = "macos") { 10_240 } else { 1 << 20 };
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(most)), hard)
}

/// Names the route and never the URL, whose query can hold what a customer wrote.
fn request_span(request: &ServiceRequest) -> Span {
    let (method, route) = (request.method(), request.match_pattern().unwrap_or_default());
    tracing::info_span!(
        "request",
        otel.name = format!("{method} {route}"),
        otel.kind = "server",
        http.request.method = %method,
        http.route = route,
        http.response.status_code = tracing::field::Empty,
    )
}

fn refuse_nul(request: &ServiceRequest) -> Result<(), Problem> {
    let target = request.uri().path_and_query().map(|target| target.as_str()).unwrap_or_default();
    if target.contains("%00") { Err(input::nul_character()) } else { Ok(()) }
}

async fn healthy() -> HttpResponse {
    HttpResponse::Ok().json(serde_json::json!({"status": "ok"}))
}

async fn ready(db: Database) -> Result<HttpResponse, Problem> {
    db.conn().await?.batch_execute("SELECT 1").await?;
    Ok(healthy().await)
}

async fn document(openapi: fn() -> OpenApi) -> Result<HttpResponse, Problem> {
    let json = Bytes::from(openapi().to_json().map_err(Problem::internal)?);
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(json))
}

async fn unknown_route(request: HttpRequest) -> Result<HttpResponse, Problem> {
    let detail = format!("No route answers {} on this path. /openapi.json lists the routes.", request.method());
    Err(Problem::not_found("unknown_route", detail))
}
