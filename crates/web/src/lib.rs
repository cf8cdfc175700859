//! The chat and desk pages, built and embedded.
//!
//! Files are compressed when they are built, never while serving. An asset's name holds a hash of its content, so it
//! is cached for good; a page names its assets, so it is always fetched again.

use actix_web::http::Method;
use actix_web::http::header::{self, AcceptEncoding, Encoding};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, web};

struct File {
    name: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
    brotli: &'static [u8],
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Nothing inline, and nothing from elsewhere but product pictures.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' https:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Serves the chat at `/`, the desk at `/desk`, and their files under `/assets`.
pub fn configure(config: &mut web::ServiceConfig) {
    for file in FILES {
        let (paths, cache) = match file.name {
            "index.html" => (vec!["/".to_owned()], "no-cache"),
            "desk.html" => (vec!["/desk".to_owned(), "/desk/".to_owned()], "no-cache"),
            asset => (vec![format!("/{asset}")], "public, max-age=31536000, immutable"),
        };
        let handler = move |request: HttpRequest| std::future::ready(respond(file, cache, &request));
        config.service(web::resource(paths).get(handler).route(web::method(Method::HEAD).to(handler)));
    }
}

fn respond(file: &File, cache: &'static str, request: &HttpRequest) -> HttpResponse {
    let mut response = HttpResponse::Ok();
    response
        .content_type(file.content_type)
        .insert_header((header::CACHE_CONTROL, cache))
        .insert_header((header::VARY, "Accept-Encoding"))
        .insert_header((header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"));
    let offered = [Encoding::brotli(), Encoding::gzip(), Encoding::identity()];
    let chosen = request.get_header::<AcceptEncoding>().and_then(|accepted| accepted.negotiate(offered.iter()));
    if chosen == Some(Encoding::brotli()) {
        response.insert_header(header::ContentEncoding::Brotli).body(file.brotli)
    } else if chosen == Some(Encoding::gzip()) {
        response.insert_header(header::ContentEncoding::Gzip).body(file.gzip)
    } else {
        response.body(file.plain)
    }
}
