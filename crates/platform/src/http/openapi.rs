//! A service's OpenAPI document, gathered from its handlers.

use actix_web::App;
use utoipa::{
    PartialSchema,
    openapi::{
        Content, Info, OpenApi, OpenApiBuilder, Ref, RefOr, Required, ResponseBuilder,
        path::{Operation, ParameterBuilder, ParameterIn},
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
    for (template, path) in &mut api.paths.paths {
        let operations = [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            complete(operation, template);
            operation.responses.responses.insert("default".to_owned(), problem.clone().into());
        }
    }
    api
}

/// Adds what OpenAPI requires and a handler need not spell out: each path parameter, and each response's description.
fn complete(operation: &mut Operation, template: &str) {
    for name in template.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let parameters = operation.parameters.get_or_insert_default();
        if !parameters.iter().any(|known| matches!(known, RefOr::T(known) if known.name == name)) {
            let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
            parameters.push(parameter.schema(Some(String::schema())).build().into());
        }
    }
    for response in operation.responses.responses.values_mut() {
        if let RefOr::T(response) = response
            && response.description.is_empty()
        {
            "Success.".clone_into(&mut response.description);
        }
    }
}
