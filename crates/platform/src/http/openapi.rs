//! A service's OpenAPI document, gathered from its handlers.

use actix_web::App;
use utoipa::{
    PartialSchema,
    openapi::{
        Content, Info, OpenApi, OpenApiBuilder, Ref, ResponseBuilder,
        security::{HttpAuthScheme, HttpBuilder, SecurityScheme},
    },
};
use utoipa_actix_web::AppExt;

use super::Routes;
use crate::Problem;

/// `bearers` names each kind of bearer token that the handlers' `security` refers to, and says what it is.
pub fn describe(title: &str, routes: Routes, bearers: &[(&str, &str)]) -> OpenApi {
    let blank = OpenApiBuilder::new().info(Info::new(title, env!("CARGO_PKG_VERSION"))).build();
    let (_, mut api) = App::new().into_utoipa_app().openapi(blank).configure(routes).split_for_parts();

    let components = api.components.get_or_insert_default();
    components.schemas.insert("Problem".to_owned(), Problem::schema());
    for (name, description) in bearers {
        let scheme = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(*description));
        components.add_security_scheme(*name, SecurityScheme::Http(scheme.build()));
    }

    let problem = ResponseBuilder::new()
        .description("The request was refused or failed.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for path in api.paths.paths.values_mut() {
        let operations = [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), problem.clone().into());
        }
    }
    api
}
