use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{document, find, index_of};
use crate::{Change, Index, tokenize};

const PIECES: [&str; 20] = [
    "耳机", "黑色", "伞", "的", "你好", "降噪", "the", "Kettles", "lamp", "3", "1.", "'", " ", " ", "-", "\n", "İ",
    "ﷺ", "\u{301}", "🦀",
];

fn any_text(rng: &mut StdRng) -> String {
    let piece = |rng: &mut StdRng| match rng.random_range(0..6) {
        0 => rng.random::<char>().to_string(),
        1 => rng.random_range('\0'..'\u{3400}').to_string(),
        _ => PIECES.choose(rng).unwrap().to_string(),
    };
    (0..rng.random_range(1..12)).map(|_| piece(rng)).collect()
}

#[test]
fn any_text_gives_terms_without_spaces() {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..3000 {
        let text = any_text(&mut rng);
        assert!(tokenize(&text).iter().all(|term| !term.is_empty() && !term.contains(char::is_whitespace)), "{text:?}");
    }
}

#[test]
fn a_document_is_found_by_its_own_title() {
    let mut rng = StdRng::seed_from_u64(2);
    let titles: Vec<String> = (0..200).map(|_| any_text(&mut rng)).filter(|title| !title.trim().is_empty()).collect();
    let index = index_of(titles.iter().enumerate().map(|(n, title)| document(&n.to_string(), title, "", "")));
    for (n, title) in titles.iter().enumerate() {
        assert!(index.search(title, 10, 0).unwrap().contains(&n.to_string()), "{title:?}");
    }
}

#[test]
fn an_index_kept_up_by_batches_answers_like_a_new_one() {
    let mut rng = StdRng::seed_from_u64(3);
    let (updated, mut documents) = (Index::temporary().unwrap(), BTreeMap::new());
    for version in 1..=12 {
        let mut changes = Vec::new();
        for _ in 0..15 {
            let id = rng.random_range(0..40).to_string();
            if rng.random_bool(0.2) {
                documents.remove(&id);
                changes.push(Change::Delete(id));
            } else {
                let new = document(&id, &any_text(&mut rng), &any_text(&mut rng), &any_text(&mut rng));
                documents.insert(id, new.clone());
                changes.push(Change::Upsert(new));
            }
        }
        updated.apply(version, changes).unwrap();
    }
    let new = index_of(documents.into_values());
    for _ in 0..100 {
        let query = any_text(&mut rng);
        assert_eq!(find(&updated, &query), find(&new, &query), "{query:?}");
    }
}

#[test]
fn a_short_page_is_a_slice_of_all_the_hits() {
    let mut rng = StdRng::seed_from_u64(4);
    let index = Index::temporary().unwrap();
    for version in 1..=3 {
        let any =
            |n| document(&format!("{n}-{version}"), &any_text(&mut rng), &any_text(&mut rng), &any_text(&mut rng));
        index.apply(version, (0..100).map(any).map(Change::Upsert)).unwrap();
    }
    for _ in 0..200 {
        let (query, limit, offset) = (any_text(&mut rng), rng.random_range(1..20), rng.random_range(0..5));
        let expected: Vec<_> = index.search(&query, 300, 0).unwrap().into_iter().skip(offset).take(limit).collect();
        assert_eq!(index.search(&query, limit, offset).unwrap(), expected, "{query:?}");
    }
}
