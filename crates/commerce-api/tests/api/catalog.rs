use serde_json::{Value, json};

use crate::shop::{Shop, each, purchase, store};

async fn search(shop: &Shop, query: &str) -> Value {
    shop.api.get(&format!("/v1/products?q={query}")).await.ok()["items"].take()
}

#[tokio::test]
async fn a_whole_question_finds_the_product_and_the_variant() {
    let shop = Shop::open().await;
    for (query, sku) in [
        ("北京还有黑色降噪耳机吗", "HP-BLACK"),
        ("do you have black headphones in Beijing?", "HP-BLACK"),
        ("白色耳机", "HP-WHITE"),
        ("hp-black", "HP-BLACK"),
        ("HP-BLACK还有吗", "HP-BLACK"),
        ("mugs", "MUG"),
    ] {
        assert_eq!(search(&shop, query).await[0]["variants"][0]["sku"], sku, "{query}");
    }
    assert_eq!(search(&shop, "冰箱").await, json!([]));
}

#[tokio::test]
async fn chinese_words_are_found_inside_a_sentence() {
    let shop = Shop::open().await;
    for query in ["耳机", "退货"] {
        assert_eq!(each(&search(&shop, query).await, "id"), json!(["headphones"]), "{query}");
    }
}

#[tokio::test]
async fn search_follows_imports_and_sales() {
    let shop = Shop::empty().await;
    assert_eq!(search(&shop, "mug").await, json!([]));
    let mut file = store();
    shop.import(&file).await;
    shop.carry_out(purchase("bj", "MUG", 2)).await;
    assert_eq!(search(&shop, "mug").await[0]["variants"][0]["stock"], json!({"bj": 98, "sh": 100}));

    file["products"][0]["translations"]["en"]["name"] = json!("Beaker");
    file["products"][0]["name"] = json!("烧杯");
    file["products"][1]["active"] = json!(false);
    shop.import(&file).await;
    assert_eq!(each(&search(&shop, "beaker").await, "id"), json!(["mug"]));
    assert_eq!(search(&shop, "马克").await, json!([]));
    assert_eq!(search(&shop, "耳机").await, json!([]));
    assert_eq!(each(&search(&shop, "").await, "id"), json!(["mug", "wrap"]));

    // As after restoring a backup.
    shop.db
        .execute("UPDATE shop SET catalog_version = 1; UPDATE products SET version = 1, name = '茶壶' WHERE id = 'mug'")
        .await;
    assert_eq!(each(&search(&shop, "茶壶").await, "id"), json!(["mug"]));
}

#[tokio::test]
async fn listings_and_searches_come_in_pages() {
    let shop = Shop::open().await;
    for (query, expected) in [("", vec!["mug", "headphones", "wrap"]), ("黑色", vec!["headphones", "mug"])] {
        let (mut found, mut after) = (Vec::new(), String::new());
        loop {
            let page = shop.api.get(&format!("/v1/products?q={query}&limit=1{after}")).await.ok();
            found.push(page["items"][0]["id"].as_str().unwrap().to_owned());
            let Some(next) = page["next"].as_str() else { break };
            after = format!("&after={next}");
        }
        if !query.is_empty() {
            found.sort();
        }
        assert_eq!(found, expected);
    }
    shop.api.get("/v1/products?after=soon").await.problem(422, "invalid_cursor");
}

#[tokio::test]
async fn a_region_is_one_however_it_is_written() {
    let shop = Shop::open().await;
    let beijing = ["bj", "BJ", "北京", "北京市", "Beijing", "beijing city", "Ｂｅｉｊｉｎｇ", "Bei Jing", " 北京　"];
    for (names, stock) in [(&beijing[..], json!({"bj": 5})), (&["上海", "上海市", "SHANGHAI City"], json!({"sh": 3}))]
    {
        for name in names {
            assert_eq!(
                shop.api.get(&format!("/v1/inventory/HP-BLACK?region={name}")).await.ok()["stock"],
                stock,
                "{name}"
            );
        }
    }
}

#[tokio::test]
async fn an_unknown_region_is_not_zero_stock() {
    let shop = Shop::open().await;
    for name in ["广州", "上海省", "市", "北"] {
        let refusal =
            shop.api.get(&format!("/v1/inventory/HP-BLACK?region={name}")).await.problem(422, "unknown_region");
        assert_eq!(refusal["regions"], json!([{"id": "bj", "name": "北京"}, {"id": "sh", "name": "上海市"}]));
        assert_eq!(refusal["next"], json!(["choose_region"]));
    }
    assert_eq!(shop.stock("HP-WHITE").await, json!({"bj": 0, "sh": 2}));
    shop.api.get("/v1/inventory/NOPE").await.problem(404, "unknown_sku");
    let untracked = shop.api.get("/v1/inventory/WRAP").await.ok();
    assert_eq!((&untracked["tracked"], &untracked["stock"]), (&json!(false), &json!({})));
}

#[tokio::test]
async fn the_language_header_selects_translations() {
    let shop = Shop::open().await;
    let product = &shop.get_in("en-GB,en;q=0.9", "/v1/inventory/HP-BLACK").await["product"];
    assert_eq!(
        (&product["name"], &product["description"]),
        (&json!("Noise-cancelling headphones"), &json!("Quiet at last."))
    );
    assert_eq!(each(&product["variants"], "options"), json!([{"Color": "Black"}]));
    assert_eq!(shop.get_in("zh-CN", "/v1/inventory/HP-BLACK").await["product"]["name"], "降噪耳机");

    let order = shop.get_in("en", "/v1/customers/ada/orders/W100").await;
    assert_eq!(each(&order["lines"], "name"), json!(["Mug", "Gift wrap"]));
    assert_eq!(order["lines"][0]["options"], json!({"Color": "Black"}));

    let english = shop.get_in("en", "/v1/shop").await;
    assert_eq!(
        (&english["name"], each(&english["regions"], "name")),
        (&json!("Example Shop"), json!(["Beijing", "上海市"]))
    );
    assert_eq!(
        each(&english["policies"], "title"),
        json!(["Refunds", "Returns and exchanges", "Shipping and tax", "Warranty"])
    );
    let chinese = shop.get_in("zh", "/v1/shop").await;
    assert!(chinese["policies"][0]["text"].as_str().unwrap().starts_with("签收后 7 天内"));
    assert_eq!(chinese["policies"][2]["text"], "北京：包邮。\n上海市：运费 ¥8.00，满 ¥500.00 包邮，另收 8.875% 税费。");
}

#[tokio::test]
async fn a_large_import_becomes_searchable_and_a_new_replica_starts_with_all_of_it() {
    let shop = Shop::open().await;
    let product =
        |n| json!({"id": n, "name": "Bolt", "variants": [{"sku": format!("B{n}"), "price": 1, "tracked": false}]});
    shop.import(&json!({"products": (0..5_010).map(product).collect::<Vec<_>>()})).await;
    let best = async |api: &testkit::http::Client, query: &str| {
        api.get(&format!("/v1/products?limit=1&q={query}")).await.ok()["items"][0]["id"].clone()
    };
    assert_eq!(best(&shop.api, "mug").await, "mug");
    testkit::eventually("the last product", async || (best(&shop.api, "B5009").await == "5009").then_some(())).await;
    for id in ["0", "4996", "4997"] {
        assert_eq!(best(&shop.api, &format!("B{id}")).await, id, "at the edge of a batch");
    }
    let replica = commerce_api::start(&shop.source, 0).await.unwrap();
    let api = crate::shop::client(&shop.source, &replica, &contract::access::Grant::internal());
    assert_eq!(best(&api, "B5009").await, "5009");
}
