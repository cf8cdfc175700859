/** Accessibility, weight and long conversations. */
import type { Response } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { ChatScreen, expectUsable, PHONE } from "./support/screens";
import { call } from "./support/shop";

for (const [name, viewport, colorScheme] of [
  ["a desktop", { width: 1280, height: 800 }, "light"],
  ["a dark phone", PHONE, "dark"],
] as const) {
  test(`axe finds nothing on any screen of ${name}`, async ({ page, shop, customer, openDesk }) => {
    const chat = new ChatScreen(page);
    const desk = await openDesk("小王");
    for (const each of [page, desk.page]) {
      await each.setViewportSize(viewport);
      await each.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    }
    await expectUsable(desk.page);

    await page.goto(shop.url);
    const pick = page.getByRole("button", { name: customer.name });
    await expect(pick).toBeVisible();
    await expectUsable(page);
    await pick.click();
    await expect(chat.field).toBeVisible();
    await expectUsable(page);

    await chat.say("北京还有黑色降噪耳机吗");
    await chat.button("购买").first().click();
    await expect(chat.button("确认下单")).toBeVisible();
    await chat.button("我的订单").click();
    await chat.button("更多").first().click();
    await expect(chat.dialog.getByRole("listitem").first()).toBeVisible();
    await expectUsable(page);
    await page.keyboard.press("Escape");
    await chat.handOff();
    await chat.button("English").click();
    await expect(chat.button("Confirm order")).toBeVisible();
    await expectUsable(page);

    await desk.claim();
    await desk.say("您好");
    await expectUsable(desk.page);
    await desk.button("退出登录").click();
    await expect(desk.button("登录")).toBeVisible();
    await expectUsable(desk.page);
  });
}

test("on a phone, past conversations open from the menu, in the language that was chosen", async ({ chat, page }) => {
  await page.setViewportSize(PHONE);
  await chat.button("English").click();
  await chat.button("My orders").click();
  await expect(page.getByRole("article").first()).toContainText("Total");
  await expect(chat.said("assistant").locator(".bubble")).not.toContainText(/\p{Script=Han}/u);
  await chat.button("New conversation").click();
  await page.reload();
  await chat.button("Conversations").click();
  await page.getByRole("dialog").getByRole("button", { name: "My orders" }).first().click();
  await expect(chat.said("customer")).toContainText("My orders");
  await expect(page.locator("html")).toHaveAttribute("lang", "en");
});

test("the first reply needs under 150 KB of gzipped files", async ({ page, shop, customer }) => {
  const files: Response[] = [];
  page.on("response", (response) => response.url().includes("/v1/") || files.push(response));
  await page.goto(`${shop.url}/#token=${customer.token}`);
  const chat = new ChatScreen(page);
  await chat.say("北京还有黑色降噪耳机吗");
  await expect(chat.said("assistant").locator("strong")).toBeVisible();

  let bytes = 0;
  for (const file of files) {
    const { headers } = await fetch(file.url(), { headers: { "Accept-Encoding": "gzip" } });
    expect(headers.get("content-encoding")).toBe("gzip");
    bytes += Number(headers.get("content-length"));
  }
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThan(150_000);
});

test("2,000 messages open at the end and load upwards without moving", async ({
  chat,
  shop,
  customer,
  openDesk,
  page,
}) => {
  test.slow();
  const desk = await openDesk("小王");
  await chat.handOff();
  await desk.claim();
  const address = page.url();
  const messages = `${shop.url}/v1/conversations/${chat.conversation}/messages`;
  await Promise.all([page.goto("about:blank"), desk.page.close()]);
  const texts = Array.from({ length: 2000 }, (_, index) => `第 ${index + 1} 条`);
  for (const text of texts) await call(messages, customer.token, { text, client_id: text });

  await page.goto(address);
  await expect(page.getByText("第 2000 条")).toBeInViewport();
  const bubbles = chat.said("customer").locator(".bubble");
  await expect(bubbles).toHaveCount(50);
  for (let loaded = 50; loaded < texts.length; loaded += 50) {
    const moved = await page.getByRole("region", { name: "对话" }).evaluate(async (scroller) => {
      const oldest = scroller.querySelector(".bubble");
      scroller.scrollTop = 0;
      const before = oldest?.getBoundingClientRect().top ?? Number.NaN;
      while (scroller.querySelector(".bubble") === oldest) await new Promise(requestAnimationFrame);
      return (oldest?.getBoundingClientRect().top ?? Number.NaN) - before;
    });
    expect(Math.abs(moved)).toBeLessThan(2);
  }
  expect(await bubbles.allTextContents()).toEqual(texts);
  await chat.button("回到最新消息").click();
  await expect(page.getByText("第 2000 条")).toBeInViewport();
});
