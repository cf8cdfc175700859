//! What the pages' routes answer.

use actix_web::dev::ServiceResponse;
use actix_web::http::StatusCode;
use actix_web::{App, test};

async fn get(path: &str, accept_encoding: &str) -> ServiceResponse {
    let app = test::init_service(App::new().configure(web::configure)).await;
    let request = test::TestRequest::get().uri(path).insert_header(("accept-encoding", accept_encoding));
    test::call_service(&app, request.to_request()).await
}

fn header<'a>(response: &'a ServiceResponse, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

#[actix_web::test]
async fn pages_are_never_stale_and_their_assets_are_cached_for_good() {
    for path in ["/", "/desk", "/desk/"] {
        let page = get(path, "identity").await;
        assert_eq!(header(&page, "content-type"), "text/html; charset=utf-8");
        assert_eq!(header(&page, "cache-control"), "no-cache");
        assert!(header(&page, "content-security-policy").starts_with("default-src 'none'; script-src 'self';"));

        let html = String::from_utf8(test::read_body(page).await.to_vec()).unwrap();
        let assets: Vec<_> = html.split('"').filter(|value| value.starts_with("/assets/")).collect();
        assert!(assets.iter().any(|asset| asset.ends_with(".js")), "{html}");
        for asset in assets {
            let response = get(asset, "identity").await;
            assert_eq!(header(&response, "cache-control"), "public, max-age=31536000, immutable", "{asset}");
            assert_eq!(header(&response, "content-type").starts_with("text/javascript"), asset.ends_with(".js"));
        }
    }
}

#[actix_web::test]
async fn the_smallest_encoding_that_the_browser_takes_is_sent() {
    let mut sizes = Vec::new();
    for (accepted, sent) in [("gzip, deflate, br, zstd", "br"), ("gzip, br;q=0", "gzip"), ("zstd", "")] {
        let response = get("/", accepted).await;
        assert_eq!(header(&response, "content-encoding"), sent, "{accepted}");
        assert_eq!(header(&response, "vary"), "Accept-Encoding");
        sizes.push(test::read_body(response).await.len());
    }
    assert!(sizes.is_sorted_by(|smaller, larger| smaller < larger), "{sizes:?}");
}

#[actix_web::test]
async fn other_paths_are_left_to_the_application() {
    for path in ["/assets/missing.js", "/index.html", "/v1/config"] {
        assert_eq!(get(path, "gzip").await.status(), StatusCode::NOT_FOUND, "{path}");
    }
}
