use std::fs;

use super::{document, find};
use crate::{Change, Index};

fn upsert(id: &str, title: &str) -> Change {
    Change::Upsert(document(id, title, "", ""))
}

#[test]
fn batches_and_their_version_outlast_the_index() {
    let cache = tempfile::tempdir().unwrap();
    let index = Index::open(cache.path()).unwrap();
    assert_eq!(index.version(), 0);
    index.apply(3, [upsert("a", "Kettle"), upsert("b", "Kettle"), upsert("c", "Kettle")]).unwrap();
    index.apply(7, [upsert("a", "Lamp"), Change::Delete("b".into())]).unwrap();
    index.apply(8, []).unwrap();
    drop(index);

    let index = Index::open(cache.path()).unwrap();
    assert_eq!(index.version(), 8);
    assert_eq!(find(&index, "kettle"), ["c"]);
    assert_eq!(find(&index, "lamp"), ["a"]);

    index.rebuild(2, [document("d", "Lamp", "", "")]).unwrap();
    assert_eq!(index.version(), 2);
    assert_eq!(find(&index, "kettle lamp"), ["d"]);
}

#[test]
fn two_indexes_in_one_cache_keep_apart() {
    let cache = tempfile::tempdir().unwrap();
    let first = Index::open(cache.path()).unwrap();
    first.apply(1, [upsert("a", "Kettle")]).unwrap();
    let second = Index::open(cache.path()).unwrap();
    assert_eq!(second.version(), 0);
    second.apply(1, [upsert("b", "Kettle")]).unwrap();
    first.apply(2, []).unwrap();
    assert_eq!(find(&first, "kettle"), ["a"]);
    assert_eq!(find(&second, "kettle"), ["b"]);
}

#[test]
fn a_damaged_cache_opens_empty() {
    let flip = |mut bytes: Vec<u8>| {
        bytes[0] ^= 0xff;
        Some(bytes)
    };
    let damages: [fn(_) -> _; 3] = [flip, |_| Some(Vec::new()), |_| None];
    for ending in ["meta.json", ".idx", ".term", ".fast"] {
        for damage in damages {
            let cache = tempfile::tempdir().unwrap();
            Index::open(cache.path()).unwrap().apply(1, [upsert("a", "Kettle")]).unwrap();
            let mut files = fs::read_dir(cache.path().join("0")).unwrap().map(|entry| entry.unwrap().path());
            let file = files.find(|path| path.to_string_lossy().ends_with(ending)).unwrap();
            match damage(fs::read(&file).unwrap()) {
                Some(bytes) => fs::write(&file, bytes).unwrap(),
                None => fs::remove_file(&file).unwrap(),
            }

            let index = Index::open(cache.path()).unwrap();
            assert_eq!(index.version(), 0, "{ending}");
            index.apply(1, [upsert("b", "Kettle")]).unwrap();
            assert_eq!(find(&index, "kettle"), ["b"]);
        }
    }
}

#[test]
fn a_cache_deleted_while_open_fails_one_batch_and_starts_again() {
    let cache = tempfile::tempdir().unwrap();
    let index = Index::open(cache.path()).unwrap();
    index.apply(1, [upsert("a", "Kettle")]).unwrap();
    fs::remove_dir_all(cache.path()).unwrap();
    assert!(index.apply(2, [upsert("b", "Lamp")]).is_err());
    assert_eq!(index.version(), 0);
    index.apply(2, [upsert("a", "Kettle"), upsert("b", "Lamp")]).unwrap();
    assert_eq!(find(&index, "kettle lamp"), ["a", "b"]);
}
