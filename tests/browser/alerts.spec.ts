import { expect, test } from "./support/fixtures";
import type { Script } from "./support/model";
import { expectUsable } from "./support/screens";

function calling(tool: string, input: object): Script {
  return (messages) => (messages.at(-1)?.role === "tool" ? ["好的。"] : [{ tool, input }]);
}

test("alerts are set on a product's card, and one fires while the other is removed", async ({
  shopAs,
  shop,
  model,
}) => {
  const { chat, buyer } = await shopAs({ status: "pending" });
  model.script = calling("search_products", { query: buyer.mug.green });
  await chat.say("有绿色的杯子吗");
  const product = chat.card("陶杯").first();
  await product.getByRole("button", { name: "到货提醒我" }).click();
  await expect(product).toContainText("绿色到货时提醒您");
  await product.getByRole("radio", { name: "红色" }).check();
  await product.getByRole("button", { name: "降价提醒" }).click();
  await chat.dialog.getByRole("spinbutton").fill("79.99");
  await expectUsable(chat.page);
  await chat.button("设置提醒").click();
  await expect(product).toContainText("红色价格低于 ¥79.99 时提醒您");

  await chat.button("我的提醒").click();
  const waiting = chat.dialog.getByRole("listitem");
  await expect(waiting).toHaveCount(2);
  await expectUsable(chat.page);
  await waiting.filter({ hasText: "红色" }).getByRole("button", { name: "删除" }).click();
  await expect(waiting).toHaveText([/绿色/]);

  await shop.import({ products: buyer.products({ greenStock: 3, redPrice: 5_000 }) });
  await expect(chat.dialog).toContainText("暂无提醒");
  await chat.page.keyboard.press("Escape");
  await expect(chat.said("notice")).toHaveText([/陶杯 \(绿色\) 有货了/]);
  await chat.button("查看商品").click();
  await expect(chat.said("notice").getByRole("radio", { name: "北京 3 件" })).toBeChecked();
});

test("the region asked about is chosen though sold out, and the model's alert has a card", async ({
  chat,
  page,
  model,
}) => {
  model.script = calling("get_inventory", { sku: "HP1-WHT", region: "上海" });
  await chat.say("上海有白色耳机吗");
  await expect(page.getByRole("radio", { name: "上海 无货" })).toBeChecked();
  await expect(chat.button("到货提醒我")).toBeVisible();

  model.script = calling("create_alert", { sku: "HP1-WHT", when: "back_in_stock", region: "上海" });
  await chat.say("到货告诉我");
  await expect(chat.card("提醒")).toContainText("上海到货时提醒您");
  await chat.button("删除").click();
  await expect(chat.card("提醒")).toContainText("已删除");
  await page.reload();
  await expect(chat.card("提醒")).toContainText("已结束");
});
