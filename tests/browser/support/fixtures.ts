import { test as base, expect, type Page } from "@playwright/test";
import type { Page as List, Ticket } from "../../../crates/web/pages/src/api/types";
import { assistant } from "./assistant";
import { Buyer } from "./buyer";
import { ScriptedModel } from "./model";
import { ChatScreen, DeskScreen } from "./screens";
import { call, Shop } from "./shop";

interface PerWorker {
  /** Whether the shop has a model, and whether it is the demo. */
  setup: "demo" | "demo without a model" | "empty shop";
  model: ScriptedModel;
  shop: Shop;
}

interface PerTest {
  /** Fails the test if the page throws, breaks its security policy, or asks another site for anything. */
  watch(page: Page): Promise<void>;
  customer: Awaited<ReturnType<Shop["customer"]>>;
  chat: ChatScreen;
  /** Signs in a new customer, with their one order on the screen. */
  shopAs(order: Record<string, unknown> | ((buyer: Buyer) => object)): Promise<{ chat: ChatScreen; buyer: Buyer }>;
  /** A member of staff, signed in on a browser of their own. */
  openDesk(name: string): Promise<DeskScreen>;
}

export const CUSTOMER_SECRET = "a-secret-that-only-these-tests-use-0123456789";

async function emptyQueue(shop: Shop) {
  const token = await shop.command("token", "staff", "sweeper", "--role", "supervisor");
  const tickets = `${shop.url}/v1/desk/tickets`;
  for (const { id } of (await call<List<Ticket>>(`${tickets}?queue=open`, token)).items) {
    await call(`${tickets}/${id}/claim`, token, {});
    await call(`${tickets}/${id}/close`, token, {});
  }
}

export const test = base.extend<PerTest, PerWorker>({
  setup: ["demo", { scope: "worker", option: true }],

  model: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const model = new ScriptedModel();
      await use(model);
      model.stop();
    },
    { scope: "worker" },
  ],

  shop: [
    async ({ setup, model }, use) => {
      const shop = new Shop();
      try {
        const settings = { CUSTOMER_JWT_SECRET: CUSTOMER_SECRET, ...(setup === "demo" && (await model.start())) };
        await shop.start(settings, setup === "empty shop" ? [] : ["--demo"]);
        await use(shop);
      } finally {
        await shop.stop();
      }
    },
    { scope: "worker", timeout: 120_000 },
  ],

  watch: async ({ shop }, use) => {
    const faults: string[] = [];
    await use(async (page) => {
      page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
      page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
      await page.route(
        (url) => url.origin !== new URL(shop.url).origin,
        (route) => {
          faults.push(`asked for ${route.request().url()}`);
          return route.abort();
        },
      );
    });
    expect(faults).toEqual([]);
  },

  page: async ({ page, watch, model }, use) => {
    model.script = assistant;
    model.requests = [];
    await watch(page);
    await use(page);
  },

  customer: async ({ shop }, use) => {
    await use(await shop.customer());
  },

  chat: async ({ page, shop, customer }, use) => {
    await page.goto(`${shop.url}/#token=${customer.token}`);
    await use(new ChatScreen(page));
  },

  shopAs: async ({ page, shop }, use) => {
    await use(async (order) => {
      const buyer = new Buyer(shop);
      await buyer.create(typeof order === "function" ? order(buyer) : order);
      await page.goto(`${shop.url}/#token=${buyer.token}`);
      const chat = new ChatScreen(page);
      await chat.showOrder();
      return { chat, buyer };
    });
  },

  openDesk: async ({ browser, shop, watch }, use) => {
    await emptyQueue(shop);
    const pages: Page[] = [];
    await use(async (name) => {
      const desk = new DeskScreen(await (await browser.newContext()).newPage());
      pages.push(desk.page);
      await watch(desk.page);
      await desk.signIn(shop, name);
      return desk;
    });
    await Promise.all(pages.map((page) => page.context().close()));
  },
});

export { expect };
