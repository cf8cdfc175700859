import { expect, test } from "./support/fixtures";

test.use({ setup: "demo without a model" });

test("with no model, the page says so, and search and buying work", async ({ chat, shop }) => {
  const headphones = await shop.headphones();
  await expect(chat.page.getByText("尚未配置 AI 模型")).toBeVisible();
  await chat.say("黑色降噪耳机");
  const product = chat.card(headphones.name);
  await product.getByRole("radio", { name: "北京" }).check();
  await product.getByRole("button", { name: "增加一件" }).click();
  await product.getByRole("button", { name: "购买" }).click();
  await chat.button("确认下单").click();
  await expect(chat.card("新订单")).toContainText("下单成功");
  expect((await shop.headphones()).inBeijing).toBe(headphones.inBeijing - 2);
});

test("with no model, an order's card asks for a refund, which can be declined", async ({ chat, shop, customer }) => {
  const before = await shop.orders(customer.id);
  await chat.button("我的订单").click();
  const delivered = chat.page.getByRole("article").filter({ hasText: "已签收" });
  const request = async (reason: string) => {
    await chat.openForm("申请退款", delivered);
    await chat.choose(reason);
    await expect(await chat.review("退款申请")).toContainText(reason);
  };

  await request("不想要了");
  await chat.button("暂不需要").click();
  await expect(chat.card("退款申请")).toContainText("已放弃");
  expect(await shop.orders(customer.id)).toEqual(before);

  await request("商品破损");
  await chat.button("确认申请").click();
  await expect(chat.card("退款申请").last()).toContainText("已提交审核");
  const refunds = (await shop.orders(customer.id)).flatMap((order) => order.refunds);
  expect(refunds).toContainEqual(expect.objectContaining({ fault: "damaged", status: "pending_review" }));
});

test("with no model, staff claim, reply and release", async ({ chat, openDesk }) => {
  const desk = await openDesk("小王");
  await chat.handOff();
  await desk.claim();
  await desk.say("您好，**请讲**");
  await expect(chat.said("staff")).toContainText("您好，**请讲**");
  await desk.button("放回队列").click();
  await expect(chat.presence).toHaveText("等待人工客服");
  await expect(desk.button("接入")).toBeVisible();
});
