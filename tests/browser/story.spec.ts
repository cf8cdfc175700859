import { randomInt } from "node:crypto";
import { expect, test } from "./support/fixtures";
import { ChatScreen } from "./support/screens";

const yuan = (fen: number) => `¥${(fen / 100).toLocaleString("en", { minimumFractionDigits: 2 })}`;

test("a customer asks, buys, asks for a refund and reaches a person", async ({
  page,
  shop,
  model,
  customer,
  openDesk,
}) => {
  const chat = new ChatScreen(page);
  const headphones = await shop.headphones();
  const ordersBefore = await shop.orders(customer.id);
  const desks = [await openDesk("小王"), await openDesk("小李")] as const;

  await test.step("the answer has the real stock", async () => {
    await page.goto(shop.url);
    await page.getByRole("button", { name: customer.name }).click();
    await chat.say("北京还有黑色降噪耳机吗");
    await expect(chat.said("assistant").locator("strong")).toHaveText(`${headphones.inBeijing} 件`);
    await expect(
      chat.card(headphones.name).getByRole("radio", { name: `北京 ${headphones.inBeijing} 件` }),
    ).toBeChecked();
  });

  const purchase = chat.card("新订单");
  await test.step("buying makes a card that survives a reload, and no order", async () => {
    await chat.say("帮我买两件");
    await expect(purchase).toContainText("待确认");
    await page.reload();
    await expect(purchase).toContainText(headphones.name);
    await expect(purchase).toContainText(`${yuan(headphones.price)} × 2`);
    await expect(purchase).toContainText(`合计${yuan(headphones.price * 2)}`);
    await expect(purchase).toContainText(await shop.street(customer.id));
    expect(await shop.orders(customer.id)).toEqual(ordersBefore);
    expect(await shop.headphones()).toEqual(headphones);
  });

  await test.step("confirming twice makes one order", async () => {
    const confirmation = page.waitForRequest("**/confirm");
    await chat.button("确认下单").dblclick();
    await expect(purchase).toContainText("下单成功");
    // The page sends one request for a double click, so the server is given the second here.
    const request = await confirmation;
    expect((await page.request.fetch(request)).status()).toBe(200);

    const known = new Set(ordersBefore.map(({ number }) => number));
    const made = (await shop.orders(customer.id)).filter(({ number }) => !known.has(number));
    expect(made).toMatchObject([{ lines: [{ sku: headphones.sku, quantity: 2 }] }]);
    await expect(purchase).toContainText(`下单成功 · ${made[0]?.number}`);
    await expect(chat.said("notice")).toHaveCount(1);
    expect((await shop.headphones()).inBeijing).toBe(headphones.inBeijing - 2);
  });

  await test.step("a refund request on a delivered order goes to review", async () => {
    await chat.say("上次收到的东西有质量问题，我要退款");
    await chat.button("确认申请").click();
    await expect(chat.card("退款申请")).toContainText("已提交审核");
    const claimed = (await shop.orders(customer.id)).filter(({ refunds }) =>
      refunds.some(({ reason }) => reason === "商品有质量问题"),
    );
    expect(claimed).toMatchObject([{ status: "delivered", refunds: [{ status: "pending_review" }] }]);
    await expect(chat.card("退款申请")).toContainText(`订单${claimed[0]?.number}`);
  });

  const winner = await test.step("two staff claim, and one wins", async () => {
    await chat.say("转人工");
    await expect(chat.presence).toHaveText("等待人工客服");
    for (const desk of desks) await desk.tickets.filter({ hasText: customer.name }).click();

    // Both claims are held until both have been sent, so neither desk can learn of the other first.
    const bothSent = Promise.all(desks.map((desk) => desk.page.waitForRequest("**/claim")));
    const answers = Promise.all(desks.map((desk) => desk.page.waitForResponse("**/claim")));
    for (const desk of desks) {
      await desk.page.route("**/claim", (route) => bothSent.then(() => route.continue()));
      await desk.button("接入").click();
    }
    const statuses = (await answers).map((answer) => answer.status());
    expect(statuses.toSorted()).toEqual([200, 409]);
    const [won, lost] = statuses[0] === 200 ? desks : [desks[1], desks[0]];
    await expect(lost.page.getByRole("alert")).toHaveText("同事已先一步接入这个会话。");
    await expect(lost.page.getByText("正在处理这个会话")).toBeVisible();
    await expect(lost.field).toHaveCount(0);
    return won;
  });

  const code = String(randomInt(100_000, 1_000_000));
  await test.step("the model is silent, and the staff reply shows live", async () => {
    await expect(chat.presence).toContainText("正在为您服务");
    const [asked, replies] = [model.requests.length, await chat.said("assistant").count()];
    await chat.say("请问东西怎么寄回去");
    await expect(winner.said("customer").last()).toContainText("请问东西怎么寄回去");
    await expect(winner.page.getByRole("region", { name: "详情" })).toContainText("create_order_draft");
    await winner.say(`快递员明天上门，取件码是 ${code}`);
    await expect(chat.said("staff")).toContainText(code);
    await expect(chat.said("assistant")).toHaveCount(replies);
    expect(model.requests).toHaveLength(asked);
  });

  await test.step("after the close, the model knows what staff said", async () => {
    await winner.button("结束工单").click();
    await expect(chat.button("转人工")).toBeVisible();
    await chat.say("刚才的取件码是多少");
    await expect(chat.said("assistant").last()).toContainText(`客服给您的取件码：${code}。`);
  });
});
