/** The pages as a person uses them, in Chinese unless a test switches. */
import { expect, type Page } from "@playwright/test";
import type { Shop } from "./shop";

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
