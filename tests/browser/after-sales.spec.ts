/** Every kind of draft, from an order's card to the shop's records, with no model. */
import type { Message, Page } from "../../crates/web/pages/src/api/types";
import { daysAgo, RETURN_ADDRESS } from "./support/buyer";
import { expect, test } from "./support/fixtures";
import { expectUsable, PHONE } from "./support/screens";

test.use({ setup: "demo without a model", viewport: PHONE, reducedMotion: "reduce" });

const PENDING = { status: "pending" };
const DELIVERED = { status: "delivered", delivered_at: daysAgo(1) };

test("cancelling owes the money back, and the old card then offers nothing", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs(PENDING);
  await chat.openForm("取消订单");
  await chat.choose("下错单了");
  const card = await chat.review("取消订单");
  await expect(card).toContainText("应退¥230.00 · 测试银行 1234确认后安排退还");
  expect((await buyer.order()).status).toBe("pending");
  await chat.confirm(card);
  expect(await buyer.order()).toMatchObject({ status: "cancelled", refunds: [{ amount: 23_000, status: "approved" }] });

  await chat.button("修改地址").click();
  await expect(chat.dialog).toContainText("无法再进行这项操作");
  await chat.page.keyboard.press("Escape");
  await expect(await chat.showOrder()).toContainText("退款 · ¥230.00已批准，待打款");
});

test("a new address for the order and as the default makes a card for each", async ({ shopAs, shop }) => {
  const { chat, buyer } = await shopAs(PENDING);
  await chat.button("修改地址").click();
  await expect(chat.button("核对申请")).toBeDisabled();
  await chat.dialog.getByLabel("详细地址").fill(" 新街 2 号 ");
  await chat.dialog.getByRole("checkbox", { name: "同时设为默认地址" }).check();
  await expectUsable(chat.page);
  const card = await chat.review("修改收货地址");
  await expect(card).toContainText(/原地址.*旧街 1 号.*新地址.*新街 2 号/);
  await chat.confirm(card);
  expect((await buyer.order()).address).toMatchObject({ name: "测试顾客", line1: "新街 2 号", city: "北京" });
  expect(await shop.street(buyer.id)).toBe("旧街 1 号");
  await chat.confirm(chat.card("修改默认地址"));
  expect(await shop.street(buyer.id)).toBe("新街 2 号");
});

test("an unpaid order changes its variant, then its way to pay", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs({ ...PENDING, payments: [{ method: "card", amount: 23_000, status: "due" }] });
  await expect(chat.card(`订单 ${buyer.number}`)).toContainText("待支付 · ¥230.00");
  await chat.openForm("更换规格");
  await expect(chat.dialog.getByRole("option", { name: "绿色" })).toBeDisabled();
  await chat.dialog.getByLabel("陶杯").selectOption(buyer.mug.blue);
  await chat.button("减少一件").click();
  await expectUsable(chat.page);
  const items = await chat.review("更换商品规格");
  await expect(items).toContainText(/原商品.*红色.*换为.*蓝色.*差价¥20.00/);
  await expect(items).toContainText("应付¥20.00 · 测试银行 1234确认时不会扣款");
  await chat.confirm(items);

  await chat.openForm("更换支付方式");
  await chat.choose("礼品卡 5678 · 余额 ¥500.00");
  const payment = await chat.review("更换支付方式");
  await expect(payment).toContainText("应付¥250.00 · 礼品卡 5678确认时从余额中扣除无需再付¥250.00 · 测试银行 1234");
  await chat.confirm(payment);
  expect(await buyer.order()).toMatchObject({ due: 0, payments: [{ method: "gift", amount: 25_000 }] });
});

test("a return is tracked, and its receipt and refund arrive live", async ({ shopAs, shop }) => {
  const { chat, buyer } = await shopAs(DELIVERED);
  await chat.button("退货").click();
  await chat.dialog.getByRole("checkbox", { name: "陶杯" }).check();
  await chat.button("减少一件").click();
  await expect(chat.dialog.getByRole("radio", { name: "原支付方式" })).toBeChecked();
  await expectUsable(chat.page);
  const card = await chat.review("退货");
  await expect(card).toContainText("应退¥100.00 · 测试银行 1234我们收到商品后退还");
  await expect(card).toContainText(`寄回地址${RETURN_ADDRESS}寄回期限10 天内寄出寄回运费由您承担`);
  await chat.confirm(card);

  await card.getByRole("button", { name: "填写退货单号" }).click();
  await chat.dialog.getByLabel("快递单号").fill("EX42");
  await chat.dialog.getByLabel("快递公司").fill("示例速运");
  await chat.confirm(await chat.review("退货单号"));
  const { returns, refunds } = await buyer.order();
  expect(returns).toMatchObject([{ lines: [{ sku: buyer.mug.red, quantity: 1 }], tracking: { number: "EX42" } }]);
  expect(refunds).toEqual([]);

  const news = chat.said("notice").last();
  await shop.commerce(`/v1/returns/${returns[0]?.id}/receive`, {});
  await expect(chat.said("notice").filter({ hasText: "我们已收到商品" })).toBeVisible();
  await expect(chat.said("notice").filter({ hasText: "正在等待打款" })).toBeVisible();
  await shop.commerce(`/v1/refunds/${(await buyer.order()).refunds[0]?.id}/mark_paid`, {});
  await expect(news).toContainText("（¥100.00）已退还");
  await expect(news.getByRole("article")).toHaveCount(0);
  await news.getByRole("button", { name: "查看订单" }).click();
  await expect(news.getByRole("article")).toContainText(/退货已完成.*示例速运 · EX42.*退款 · ¥100.00已退款/);
  await expectUsable(chat.page);
});

test("an exchange charges nothing until the goods are back, and can be withdrawn", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs(DELIVERED);
  await chat.openForm("换货");
  await chat.dialog.getByLabel("陶杯").selectOption(buyer.mug.blue);
  await chat.choose("礼品卡 5678");
  const card = await chat.review("换货");
  await expect(card).toContainText(/寄回.*红色.*换为.*蓝色.*差价¥40.00/);
  await expect(card).toContainText("应付¥40.00 · 礼品卡 5678我们收到商品后从余额中扣除");
  await chat.confirm(card);
  expect((await buyer.order()).returns).toMatchObject([{ kind: "exchange", method: "gift", balance: 4_000 }]);

  await chat.openForm("撤回退换货");
  await chat.confirm(await chat.review("撤回退换货"));
  expect((await buyer.order()).returns).toMatchObject([{ status: "withdrawn" }]);
});

test("after the window, damaged goods still get a replacement or a refund", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs({ status: "delivered", delivered_at: daysAgo(30) });
  await expect(chat.card(`订单 ${buyer.number}`).getByRole("button")).toHaveText(["商品有问题"]);
  const claim = async (item: string, remedy: string) => {
    await chat.button("商品有问题").click();
    await chat.dialog.getByRole("checkbox", { name: item }).check();
    await chat.choose("商品破损");
    await chat.choose(remedy);
  };
  await claim("陶杯", "免费补发");
  const replacement = await chat.review("免费补发");
  await expect(replacement).toContainText("问题商品破损");
  await expect(replacement).not.toContainText("¥");
  await chat.confirm(replacement);

  await claim("木勺", "退款");
  await expect(chat.dialog.getByRole("checkbox")).toHaveCount(1);
  const refund = await chat.review("退款申请");
  await expect(refund).toContainText("应退¥30.00 · 测试银行 1234审核通过后退还");
  await chat.confirm(refund);
  const underReview = { status: "pending_review", fault: "damaged" };
  expect(await buyer.order()).toMatchObject({ returns: [underReview], refunds: [underReview] });
});

test("a refund by line is withdrawn, and a refusal is put into words", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs(({ mug }) => ({
    ...DELIVERED,
    refunds: [{ amount: 10_000, lines: [{ sku: mug.red, quantity: 1 }] }],
  }));
  await chat.openForm("申请退款");
  await chat.choose("部分商品");
  await chat.dialog.getByRole("checkbox", { name: "陶杯" }).check();
  await chat.choose("不想要了");
  await chat.button("核对申请").click();
  await expect(chat.dialog.getByRole("alert")).toContainText("请减少数量");
  await chat.button("减少一件").click();
  await chat.confirm(await chat.review("退款申请"));

  await chat.openForm("撤回退款申请");
  const card = await chat.review("撤回退款申请");
  await expect(card).toContainText("原申请金额¥100.00");
  await chat.confirm(card);
  expect((await buyer.order()).refunds.map(({ status }) => status)).toEqual(["refunded", "cancelled"]);
});

test("a price that changes under a card brings a new card that says so", async ({ shopAs, shop }) => {
  const { chat, buyer } = await shopAs(PENDING);
  await chat.say(buyer.mug.red);
  await chat.button("购买").first().click();
  const cards = chat.card("新订单");
  await expect(cards).toContainText("应付¥100.00 · 测试银行 1234确认时不会扣款");
  await shop.import({ products: buyer.products({ redPrice: 11_000 }) });
  await chat.button("确认下单").click();
  await expect(cards).toContainText(["已失效", "单价 · 陶杯 · ¥100.00 → ¥110.00"]);
  expect(await shop.orders(buyer.id)).toHaveLength(1);
  await chat.confirm(cards.last());
  expect((await shop.orders(buyer.id))[0]).toMatchObject({ total: 11_000, due: 11_000 });
});

test("an overdue parcel shows what is in it, and offers a person once", async ({ shopAs }) => {
  const { chat, buyer } = await shopAs(({ spoon }) => ({
    status: "shipped",
    shipments: [{ tracking: "EX7", expected_at: daysAgo(3), lines: [{ sku: spoon, quantity: 1 }] }],
  }));
  const order = chat.card(`订单 ${buyer.number}`);
  await expect(order).toContainText(/EX7木勺 × 1预计送达.*已超时/);
  await expect(chat.said("assistant").getByRole("button", { name: "转人工" })).toHaveCount(1);
  await order.getByRole("button", { name: "转人工" }).click();
  await expect(chat.presence).toHaveText("等待人工客服");
  await expect(chat.button("转人工")).toHaveCount(0);
});

test("a notice's link to pay is in plain view, and only if it is HTTPS", async ({ shopAs, page }) => {
  const { chat } = await shopAs({ ...PENDING, payments: [{ method: "card", amount: 23_000, status: "due" }] });
  // This shop has no payment provider, so the log is given the notice that one would cause.
  let url = "https://pay.invalid/c/cs_1#a%2Fb";
  await page.route("**/messages?*", async (route) => {
    const json: Page<Message> = await (await route.fetch()).json();
    for (const message of json.items) {
      const [card] = message.cards ?? [];
      if (card?.type !== "order") continue;
      card.order.payments = card.order.payments.map((payment) => ({ ...payment, url }));
      Object.assign(message, { role: "notice", text: `请支付：${url}。谢谢` });
    }
    await route.fulfill({ json });
  });
  await page.reload();
  const links = chat.said("notice").getByRole("link");
  await expect(links).toHaveText(["pay.invalid", "去支付 ¥230.00"]);
  for (const link of await links.all()) await expect(link).toHaveAttribute("href", url);

  url = "http://pay.invalid/c/cs_1";
  await page.reload();
  await chat.button("查看订单").click();
  await expect(chat.said("notice")).toContainText("待支付 · ¥230.00");
  await expect(links).toHaveCount(0);
});
