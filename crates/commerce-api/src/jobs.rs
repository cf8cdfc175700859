//! The kinds of job that this service runs, and the routes through which people look after them.

use std::sync::Arc;

use actix_web::{HttpResponse, get, post, web};
use contract::access::Scope;
use platform::{
    Problem,
    jobs::{self, JobRecord, JobStatus, Worker},
    page::{Page, Paging},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;
use uuid::Uuid;

use crate::{Service, access::Caller, payments};

/// A kind of job implements `Job` with `Service` as its context, and is registered here.
pub fn worker(service: Arc<Service>) -> Worker<Service> {
    Worker::new(service.db.clone(), service, |service| service.feed.wake())
        .register::<payments::ReportOverdue>()
        .register::<payments::ReportStalled>()
        .register::<payments::SyncCheckout>()
        .register::<payments::SyncRefund>()
        .register::<crate::returns::ExpireReturn>()
}

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.service(list_jobs).service(retry_job);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JobFilter {
    status: Option<JobStatus>,
}

/// Background work that has not finished, oldest first.
#[utoipa::path(
    tag = "jobs",
    params(JobFilter, Paging),
    security(("service" = ["manage"])),
    responses((status = 200, description = "A page of jobs.", body = Page<JobRecord>))
)]
#[get("/v1/jobs")]
async fn list_jobs(
    caller: Caller,
    service: web::Data<Service>,
    filter: web::Query<JobFilter>,
    paging: web::Query<Paging>,
) -> Result<web::Json<Page<JobRecord>>, Problem> {
    caller.require_for_all(Scope::Manage)?;
    jobs::list(&mut *service.db.conn().await?, filter.status, &paging).await.map(web::Json)
}

/// Runs a dead or failing job again now. Any other, or one that has finished and is gone, is left as it is.
#[utoipa::path(
    tag = "jobs",
    security(("service" = ["manage"])),
    responses((status = 204, description = "The job is due, running or finished."))
)]
#[post("/v1/jobs/{job}/retry")]
async fn retry_job(caller: Caller, service: web::Data<Service>, job: web::Path<Uuid>) -> Result<HttpResponse, Problem> {
    caller.require_for_all(Scope::Manage)?;
    jobs::retry(&mut *service.db.conn().await?, *job, caller.name()).await?;
    service.feed.wake();
    Ok(HttpResponse::NoContent().finish())
}
