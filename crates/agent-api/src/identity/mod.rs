//! Who is calling: a customer with the shop's token, or a member of staff.

pub mod accounts;
pub mod customer;
pub mod staff;

use actix_web::{HttpRequest, web::Data};
use platform::Problem;

use crate::app::App;

fn app_of(request: &HttpRequest) -> Result<&Data<App>, Problem> {
    request.app_data().ok_or_else(|| Problem::internal("the server has no application state"))
}
