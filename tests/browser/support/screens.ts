/** The pages as a person uses them, in Chinese unless a test switches. */
import AxeBuilder from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";
import type { Shop } from "./shop";

export const PHONE = { width: 360, height: 740 };

export async function expectUsable(page: Page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
}

class Screen {
  constructor(readonly page: Page) {}

  get field() {
    return this.page.getByRole("textbox", { name: /^(消息|Message)$/ });
  }

  /** The messages that the server has stored. */
  said(role: "customer" | "assistant" | "staff" | "notice") {
    return this.page.getByRole("log").locator(`[data-role=${role}]`);
  }

  card(name: string) {
    return this.page.getByRole("article", { name, exact: true });
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async say(text: string) {
    await this.field.fill(text);
    await this.field.press("Enter");
    await expect(this.page.getByRole("log").getByText(text, { exact: true }).last()).toBeVisible();
  }
}

export class ChatScreen extends Screen {
  get conversation() {
    return new URL(this.page.url()).searchParams.get("conversation");
  }

  get presence() {
    return this.page.locator(".presence");
  }

  get dialog() {
    return this.page.getByRole("dialog");
  }

  /** Asks for the orders of a customer who has one, and gives its new card. */
  async showOrder() {
    const cards = this.said("assistant").getByRole("article", { name: /^订单 / });
    const card = cards.nth(await cards.count());
    await this.button("我的订单").click();
    await expect(card).toBeVisible();
    return card;
  }

  /** Opens a form from the menu of an order's card. */
  async openForm(name: string, order = this.page.getByRole("log")) {
    await order.getByRole("button", { name: "更多" }).first().click();
    await this.dialog.getByText(name, { exact: true }).click();
  }

  async choose(name: string) {
    await this.dialog.getByRole("radio", { name }).check();
  }

  /** Sends the open form, and gives the card that it makes. */
  async review(title: string) {
    const card = this.card(title).nth(await this.card(title).count());
    await this.button("核对申请").click();
    await expect(this.dialog).toHaveCount(0);
    await expect(card).toContainText("待确认");
    return card;
  }

  async confirm(card: Locator) {
    await card.getByRole("button", { name: /^确认/ }).click();
    await expect(card).toContainText("已确认");
  }

  /** Asks for a person with the button. */
  async handOff() {
    await this.button("转人工").last().click();
    await expect(this.presence).toHaveText("等待人工客服");
  }
}

export class DeskScreen extends Screen {
  async signIn(shop: Shop, name: string) {
    const password = await shop.command("staff", name, "--role", "agent");
    await this.page.goto(`${shop.url}/desk`);
    await this.page.getByLabel("用户名").fill(name);
    await this.page.getByLabel("密码").fill(password);
    await this.button("登录").click();
    await expect(this.button("退出登录")).toBeVisible();
  }

  get tickets() {
    return this.page.getByRole("navigation").getByRole("listitem");
  }

  /** Claims the one ticket that is waiting. */
  async claim() {
    await this.tickets.click();
    await this.button("接入").click();
    await expect(this.field).toBeVisible();
  }
}
