/** Faults that similar products have shipped, and the ways a link or a model fails. */
import { assistant, order } from "./support/assistant";
import { expect, test } from "./support/fixtures";
import { gate } from "./support/model";

test("typing past a card makes a new one, and the old button is refused", async ({ chat, shop, customer, page }) => {
  const before = await shop.headphones();
  await chat.say("北京还有黑色降噪耳机吗");
  await expect(chat.said("assistant")).toHaveCount(1);
  await chat.say("帮我买两件");
  await expect(chat.button("确认下单")).toBeVisible();

  // A second tab, whose stream is down, goes on showing the old button.
  const stale = await page.context().newPage();
  await stale.route("**/events", (route) => route.abort());
  await stale.goto(`${page.url()}#token=${customer.token}`);
  await expect(stale.getByRole("button", { name: "确认下单" })).toBeVisible();

  await chat.say("不对，改成三件");
  await expect(chat.card("新订单")).toContainText([/已被替代.*× 2/, /待确认.*× 3/]);
  await expect(chat.button("确认下单")).toHaveCount(1);
  await stale.getByRole("button", { name: "确认下单" }).click();
  await expect(stale.getByRole("alert")).toHaveText("这张确认卡已被新的替代。");
  expect(await shop.headphones()).toEqual(before);
});

test("a card that has only just appeared cannot be confirmed by a stray click", async ({ chat, page }) => {
  await page.clock.install();
  await chat.say("北京还有黑色降噪耳机吗");
  await expect(chat.button("购买").first()).toBeVisible();
  await page.clock.pauseAt(Date.now() + 10_000);
  await chat.button("购买").first().click();
  await expect(chat.button("确认下单")).toBeDisabled();
  await page.clock.runFor(1_000);
  await expect(chat.button("确认下单")).toBeEnabled();
});

test("a card expires by the server's clock, even offline", async ({ chat, context, page }) => {
  await page.clock.install({ time: Date.now() + 5 * 3_600_000 });
  await chat.say("北京还有黑色降噪耳机吗");
  await chat.button("购买").first().click();
  await expect(chat.button("确认下单")).toBeVisible();
  await context.setOffline(true);
  await page.clock.fastForward("31:00");
  await expect(chat.card("新订单")).toContainText("已过期");
  await expect(chat.button("确认下单")).toHaveCount(0);
});

test("a reload in the middle of a reply gives one whole reply and its card", async ({ chat, model, page }) => {
  await chat.say("北京还有黑色降噪耳机吗");
  await expect(chat.said("assistant")).toHaveCount(1);
  const rest = gate();
  model.script = (messages) => ["One. ", "Two. ", "Three. ", rest.opened, "Four.", order(messages, 2)];
  await chat.say("帮我买两件");
  await expect(page.getByText("One. Two. Three.", { exact: true })).toBeVisible();

  await page.reload();
  await expect(page.getByText("正在思考")).toBeVisible();
  rest.open();
  await expect(chat.card("新订单")).toHaveCount(1);
  await expect(page.getByText("Three.")).toHaveText(["One. Two. Three. Four."]);
  await expect(page.getByText("正在思考")).toHaveCount(0);
});

test("a page that was offline catches up on a reply and a close", async ({ chat, openDesk, context, page }) => {
  const desk = await openDesk("小王");
  await chat.handOff();
  await desk.claim();
  await desk.say("第一条");
  await expect(chat.said("staff")).toHaveCount(1);

  await context.setOffline(true);
  await expect(page.getByText("正在重新连接")).toBeVisible();
  await desk.say("第二条");
  await desk.button("结束工单").click();
  await expect(desk.page.getByText("工单已结束")).toBeVisible();
  await expect(chat.said("staff")).toHaveCount(1);

  await context.setOffline(false);
  await expect(chat.said("staff").locator(".bubble")).toHaveText(["第一条", "第二条"]);
  await expect(chat.button("转人工")).toBeVisible();
  await expect(page.getByText("正在重新连接")).toHaveCount(0);
});

test("a desk that was offline catches up on a colleague's reply and close", async ({ chat, openDesk }) => {
  const [desk, colleague] = [await openDesk("小王"), await openDesk("小李")];
  await chat.handOff();
  await desk.tickets.click();
  await expect(desk.said("notice")).toHaveCount(1);

  await desk.page.context().setOffline(true);
  await colleague.claim();
  await colleague.say("已经处理好了");
  await colleague.button("结束工单").click();
  await expect(chat.button("转人工")).toBeVisible();
  await desk.page.context().setOffline(false);
  await expect(desk.said("staff")).toContainText(["已经处理好了"]);
  await expect(desk.page.getByText("工单已结束，AI")).toBeVisible();
  await expect(desk.tickets).toHaveCount(0);
});

test("a claim ends the reply that was streaming", async ({ chat, model, openDesk, page }) => {
  const desk = await openDesk("小王");
  await chat.handOff();
  const rest = gate();
  model.script = () => ["我先说一半。", rest.opened, "这是另一半。"];
  await chat.say("先问个问题");
  await expect(page.getByText("我先说一半。")).toBeVisible();
  await desk.claim();
  rest.open();
  await desk.say("我来接手");
  await expect(chat.said("staff")).toHaveCount(1);
  await expect(page.getByText("一半")).toHaveCount(0);
});

test("an input method's Enter sends nothing, in the chat or on the desk", async ({ chat, openDesk }) => {
  const desk = await openDesk("小王");
  await chat.handOff();
  await desk.claim();
  for (const [screen, role] of [
    [chat, "customer"],
    [desk, "staff"],
  ] as const) {
    await screen.field.fill("ni hao");
    await screen.field.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await screen.field.dispatchEvent("compositionend");
    await screen.field.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
    await screen.field.press("Shift+Enter");
    await expect(screen.field).toHaveValue("ni hao\n");
    await screen.say("你好呀");
    await expect(screen.said(role).locator(".bubble")).toHaveText(["你好呀"]);
  }
});

test("a model's Markdown is formatted, and nothing in it loads or runs", async ({ chat, model, openDesk, page }) => {
  const desk = await openDesk("小王");
  const hostile = [
    "**注意：**发货要3~5天，退货要7~9天。",
    "![图片](https://pictures.invalid/secret.png) [点我](javascript:document.title='ran') [帮助](https://help.invalid/a)",
    `<iframe src="https://frames.invalid/"></iframe>`,
    `<img src="https://pictures.invalid/b.png" onerror="document.title='ran'"><script>document.title='ran'</script>`,
    `行内 <code><img src="https://pictures.invalid/c.png" <b style="color:red">完</b>`,
  ].join("\n\n");
  model.script = () => [hostile];
  await chat.say("<b>我的字</b> **原样**");
  await expect(chat.said("assistant")).toHaveCount(1);
  await chat.handOff();
  await desk.tickets.click();

  for (const screen of [chat, desk]) {
    const reply = screen.said("assistant").locator(".bubble");
    await expect(reply.locator("strong")).toHaveText("注意：");
    await expect(reply).toContainText("发货要3~5天，退货要7~9天。");
    await expect(reply).toContainText("<iframe");
    await expect(reply.locator("img, iframe, script, [style]")).toHaveCount(0);
    await expect(reply.locator("a")).toHaveText(["帮助"]);
    await expect(reply.locator("a")).toHaveAttribute("rel", "noopener noreferrer");
    await expect(screen.said("customer")).toContainText("<b>我的字</b> **原样**");
  }
  expect(await page.title()).not.toBe("ran");
});

test("a model that fails gets an honest sentence and the offer of a person", async ({ chat, model }) => {
  model.script = () => {
    throw new Error("the provider is down");
  };
  await chat.say("这款耳机适合跑步吗");
  const apology = chat.said("assistant");
  await expect(apology.locator(".bubble")).toContainText("抱歉");
  await expect(apology).not.toContainText("provider");
  await apology.getByRole("button", { name: "转人工" }).click();
  await expect(chat.presence).toHaveText("等待人工客服");

  model.script = assistant;
  await chat.say("现在好了吗");
  await expect(chat.said("assistant").last()).toContainText("请问还有什么可以帮您？");
});

test("a message whose answer was lost is sent again and stored once", async ({ chat, page }) => {
  await page.route("**/events", (route) => route.abort());
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await chat.field.fill("只说一遍");
  await chat.button("发送").click();
  await expect(page.getByRole("alert")).toHaveText("网络连接失败，请检查网络后重试。");
  const resent = page.waitForResponse("**/messages");
  await chat.button("重新发送").click();
  await resent;
  await page.reload();
  await expect(chat.said("assistant")).toHaveCount(1);
  await expect(chat.said("customer")).toHaveCount(1);
});

test("a message past the limit stays in the field, with the reason", async ({ chat, page }) => {
  await chat.field.fill("长".repeat(100_000));
  await chat.field.press("Enter");
  await expect(page.getByRole("alert")).toContainText("超出");
  expect(await chat.field.inputValue()).toHaveLength(100_000);
  expect(chat.conversation).toBeNull();
});
