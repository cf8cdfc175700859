//! What the tests share. Everything here panics on failure, with a message that shows what was found.

pub mod database;
pub mod http;

use std::path::Path;
use std::time::{Duration, Instant};

/// How long a test waits before it calls something stuck. Generous, so that a busy machine fails no test.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Calls `probe` until it gives a value: `eventually("the reply", async || find_reply().await).await`.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Ok(Some(value)) = tokio::time::timeout(PATIENCE, probe()).await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what} after {PATIENCE:?}");
        tokio::time::sleep((started.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_millis(250))).await;
    }
}

/// Fails if a generated file has drifted from `contents`. With `UPDATE_PROTO=1`, rewrites the file instead.
#[track_caller]
pub fn assert_matches_file(path: impl AsRef<Path>, contents: impl AsRef<str>) {
    let (path, contents) = (path.as_ref(), contents.as_ref());
    if std::env::var_os("UPDATE_PROTO").is_some_and(|value| value == "1") {
        std::fs::create_dir_all(path.parent().expect("a file has a folder")).expect("make the file's folder");
        return std::fs::write(path, contents).expect("rewrite the generated file");
    }
    let fix = "Regenerate it with: UPDATE_PROTO=1 cargo test --workspace";
    let saved = match std::fs::read_to_string(path) {
        Ok(saved) => saved,
        Err(error) => panic!("cannot read {}: {error}. {fix}", path.display()),
    };
    let same = saved.lines().zip(contents.lines()).take_while(|(saved, generated)| saved == generated).count();
    assert!(
        saved.lines().eq(contents.lines()),
        "{} differs from the code at line {}. {fix}\n  file: {}\n  code: {}",
        path.display(),
        same + 1,
        saved.lines().nth(same).unwrap_or("(ends)"),
        contents.lines().nth(same).unwrap_or("(ends)"),
    );
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use reqwest::header::{CONTENT_TYPE, HeaderMap};
    use serde_json::json;

    use super::*;

    #[test]
    fn drift_fails_unless_the_file_is_being_rewritten() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a\nb\n").unwrap();
        assert_matches_file(&file, "a\nb\n");
        for drifted in ["a\n", "a\nc\n", "a\nb\nc\n"] {
            let passed = catch_unwind(|| assert_matches_file(&file, drifted)).is_ok();
            assert_eq!(passed, std::fs::read_to_string(&file).unwrap() == drifted);
        }
    }

    #[test]
    fn a_problem_needs_its_status_type_code_and_detail() {
        let accepted = |status, content_type: &str, code: &str, detail: &str| {
            let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type.parse().unwrap())]);
            let response = http::Response { status, headers, body: json!({"code": code, "detail": detail}) };
            catch_unwind(|| response.problem(404, "not_found")).is_ok()
        };
        assert!(accepted(404, "application/problem+json; charset=utf-8", "not_found", "No such order."));
        assert!(!accepted(400, "application/problem+json", "not_found", "No such order."));
        assert!(!accepted(404, "application/json", "not_found", "No such order."));
        assert!(!accepted(404, "application/problem+json", "gone", "No such order."));
        assert!(!accepted(404, "application/problem+json", "not_found", " "));
    }
}
