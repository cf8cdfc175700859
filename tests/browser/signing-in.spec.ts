import { createHmac } from "node:crypto";
import { CUSTOMER_SECRET, expect, test } from "./support/fixtures";
import { ChatScreen } from "./support/screens";

test.use({ setup: "empty shop" });

/** Signs a customer in, as a shop's own site does. */
function tokenFor(sub: string, secondsLeft: number): string {
  const claims = { sub, aud: "customer", exp: Math.floor(Date.now() / 1000) + secondsLeft };
  const parts = [{ alg: "HS256", typ: "JWT" }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  return [...parts, createHmac("sha256", CUSTOMER_SECRET).update(parts.join(".")).digest("base64url")].join(".");
}

test("without a live token, the customer is sent to the shop to sign in", async ({ page, shop }) => {
  await page.goto(shop.url);
  await expect(page.getByRole("heading")).toHaveText("请先在商城登录");
  await page.goto(`${shop.url}/#token=${tokenFor("ada", -3600)}`);
  await expect(page.getByRole("heading", { name: "登录已过期" })).toBeVisible();
});

test("a link's token leaves the address, lasts through a reload, and opens only its own", async ({ page, shop }) => {
  const chat = new ChatScreen(page);
  await page.goto(`${shop.url}/#token=${tokenFor("ada", 3600)}`);
  await expect(chat.field).toBeVisible();
  expect(page.url()).not.toContain("token");
  await expect(page.getByText("试试这样问")).toHaveCount(0);
  await chat.say("有水壶吗");
  await page.reload();
  await expect(chat.said("customer")).toContainText("有水壶吗");

  await page.goto(`${page.url()}#token=${tokenFor("bob", 3600)}`);
  await expect(page.getByText("没有找到相关内容")).toBeVisible();
  await expect(page.getByText("有水壶吗")).toHaveCount(0);
});

test("the desk refuses a wrong password, and stays signed out after signing out", async ({ openDesk }) => {
  const desk = await openDesk("小王");
  await desk.button("退出登录").click();
  await expect(desk.button("登录")).toBeVisible();
  await desk.page.reload();
  await desk.page.getByLabel("用户名").fill("小王");
  await desk.page.getByLabel("密码").fill("not the password");
  await desk.button("登录").click();
  await expect(desk.page.getByRole("alert")).toHaveText("用户名或密码不正确。");
});
