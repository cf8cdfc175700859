use crate::{Matcher, tokenize};

#[test]
fn text_is_folded_stemmed_and_split_by_script() {
    for (text, terms) in [
        ("AirPods3耳机", "airpod 3 耳 耳机 机"),
        ("ＵＳＢ－Ｃ　Cables", "usb c cabl"),
        ("黑色，耳机", "黑 黑色 色 耳 耳机 机"),
        ("Men's 1.5L kettle™.", "men 1.5 l kettl"),
        ("cafe\u{301} 🦀", "café"),
    ] {
        assert_eq!(tokenize(text).join(" "), terms);
    }
}

#[test]
fn the_variant_that_was_asked_for_scores_highest() {
    for (query, wanted, others) in [
        ("北京还有黑色降噪耳机吗", "黑色 Black", ["白色 White", "黑灰色 Charcoal"]),
        ("I'm after the blue one in L", "Blue L", ["Blue M", "Navy blue L"]),
        ("白色 1.5L", "白色 1.5 L", ["白色 1 L", "黑色 1.5 L"]),
    ] {
        let matcher = Matcher::new(query);
        for other in others {
            assert!(matcher.score(wanted) > matcher.score(other), "{query}: {other}");
        }
    }
    assert_eq!(Matcher::new("headphones").score("Black"), 0);
}
