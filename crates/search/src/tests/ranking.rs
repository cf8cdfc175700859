use super::{document, find, index_of};
use crate::{Document, Index};

fn shop() -> Index {
    index_of([
        document("headphones", "降噪耳机\nNoise-cancelling headphones", "黑色 black 白色 white", "你好，安静的世界。"),
        document("cable", "有线话筒\nWired microphone 2", "黑色 black", "还有一根线，可以接耳机。Takes headphones."),
        document("umbrella", "折叠雨伞\nFolding umbrella", "黑色 black brolly", "什么天气都不怕。Where it is windy."),
        document("purifier", "空气净化器\nAir purifier", "白色 white", "It is quiet, and you have my word."),
        document("flask", "保温杯\nVacuum flask 500 ml", "白色 white", "不锈钢内胆。Stainless steel."),
    ])
}

#[test]
fn chinese_words_are_found_inside_a_sentence() {
    let text = "黑色降噪耳机支持七天退货";
    for document in [document("a", text, "", ""), document("a", "", "", text)] {
        let index = index_of([document]);
        assert_eq!(find(&index, "耳机"), ["a"]);
        assert_eq!(find(&index, "退货"), ["a"]);
    }
}

#[test]
fn a_question_finds_its_subject_and_nothing_else() {
    let index = shop();
    for (query, id) in [
        ("北京还有黑色降噪耳机吗", "headphones"),
        ("do you have any black headphones left?", "headphones"),
        ("title:HEADPHONE^9 AND (\"*", "headphones"),
        ("伞", "umbrella"),
        ("我想买一把伞", "umbrella"),
        ("有黑色伞吗", "umbrella"),
        ("is there a brolly in Beijing", "umbrella"),
        ("有没有杯子", "flask"),
        ("有不锈钢的吗", "flask"),
        ("钢", "flask"),
        ("500ml", "flask"),
        ("有线的", "cable"),
    ] {
        assert_eq!(find(&index, query), [id], "{query}");
    }
    assert_eq!(find(&index, "有黑色的吗").len(), 3);
}

#[test]
fn a_sentence_about_something_else_finds_nothing() {
    let index = shop();
    let queries = [
        "",
        " ？",
        "你好",
        "今天天气怎么样",
        "还有吗",
        "黑色冰箱",
        "where is my parcel",
        "buy 2",
        "a black fridge",
        "cancel my order",
    ];
    for query in queries {
        assert_eq!(find(&index, query), [""; 0], "{query}");
    }
}

#[test]
fn titles_outrank_keywords_which_outrank_bodies() {
    let title = document("title", "Steel kettle", "", "");
    let keyword = document("keyword", "Boiler", "kettle", "");
    let body = document("body", "Teapot", "", "Fill it from a kettle, any kettle.");
    assert_eq!(find(&index_of([keyword.clone(), title]), "kettles")[0], "title");
    assert_eq!(find(&index_of([body, keyword]), "kettles")[0], "keyword");
}

#[test]
fn matching_the_whole_query_beats_matching_half() {
    let index = index_of([
        document("drive", "移动硬盘", "", ""),
        document("battery", "充电宝", "", "小巧的移动电源。"),
        document("earbuds", "蓝牙耳机", "", ""),
        document("headphones", "降噪耳机", "", "支持蓝牙。"),
    ]);
    assert_eq!(find(&index, "移动电源")[0], "battery");
    assert_eq!(find(&index, "蓝牙耳机"), ["earbuds", "headphones"]);
}

#[test]
fn a_key_in_the_query_ranks_first() {
    let keyed = |id: &str, key: &str| Document { keys: vec![key.into()], ..document(id, "Thing", "", "") };
    let index = index_of([
        keyed("short", "K-RED"),
        keyed("long", "K-RED-XL"),
        keyed("spaced", "杯 01/a"),
        keyed("digit", "2"),
        document("kettle", "Red kettle", "", ""),
    ]);
    for (query, id) in [
        ("k-red", "short"),
        ("is the red kettle K-Red in stock?", "short"),
        ("ｋ－ｒｅｄ－ｘｌ还有吗", "long"),
        ("有杯 01/A吗", "spaced"),
        ("2", "digit"),
        ("2 kettles", "kettle"),
        ("dark-red", "kettle"),
    ] {
        assert_eq!(find(&index, query)[0], id, "{query}");
    }
}

#[test]
fn pages_follow_each_other_and_ties_go_by_id() {
    let ids: Vec<String> = (0..300).map(|n| format!("{n:03}")).collect();
    let index = index_of(ids.iter().rev().map(|id| document(id, "Desk lamp", "", "")));
    let pages: Vec<String> = (0..5).flat_map(|page| index.search("lamp", 70, page * 70).unwrap()).collect();
    assert_eq!(pages, ids);
    assert!(index.search("lamp", usize::MAX, usize::MAX).unwrap().is_empty());
}

#[test]
fn only_the_start_of_a_long_query_is_read() {
    let index = shop();
    assert_eq!(find(&index, &format!("umbrella {} flask", "㍿ zzz ".repeat(100_000))), ["umbrella"]);
}
