//! Which language the server's own sentences are written in: the one that the customer last wrote.

use actix_web::{HttpRequest, http::header};
use contract::Language;

pub fn preferred(request: &HttpRequest) -> Language {
    let asked = request.headers().get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
    asked.and_then(Language::from_header).unwrap_or(Language::En)
}

/// Nothing for text that either could have written, such as an order number, a brand or "ok".
pub fn detect(text: &str) -> Option<Language> {
    let characters = text.chars().filter(|c| ('\u{4e00}'..='\u{9fff}').contains(c)).count();
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain_words =
        words().filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase())).count();
    if characters > plain_words {
        Some(Language::Zh)
    } else {
        (plain_words > 0 && words().nth(1).is_some()).then_some(Language::En)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_do_not_change_the_language() {
        let (zh, en) = (Some(Language::Zh), Some(Language::En));
        let cases = [
            ("北京还有黑色降噪耳机吗", zh),
            ("我想买 airpods pro", zh),
            ("Do you ship to 北京?", en),
            ("My orders", en),
            ("W1000001", None),
            ("iPhone Pro", None),
            ("ok", None),
        ];
        for (text, language) in cases {
            assert_eq!(detect(text), language, "{text}");
        }
    }
}
