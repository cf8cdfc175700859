//! The staff's side: signing in, the queue, and working a ticket.

pub mod actions;
mod session;
mod views;

use utoipa_actix_web::service_config::ServiceConfig;

pub fn routes(config: &mut ServiceConfig<'_>) {
    config.configure(session::routes).configure(views::routes).configure(actions::routes);
}
