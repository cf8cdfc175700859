/** The real product on its demo shop, in a folder of its own. */
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Config, Order, Page, Product } from "../../../crates/web/pages/src/api/types";

const ROOT = resolve(import.meta.dirname, "../../..");
const PROGRAM = process.env.COUNTERHAND ?? resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/counterhand");

/** The developer's own settings must not reach the shop under test. */
const OWN_SETTING = /^(COUNTERHAND|LLM_|EMBEDDING_|DATABASE_URL|SERVICE_TOKEN_SECRET|CUSTOMER_JWT_SECRET)/;
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_SETTING.test(name)));

export async function call<T>(url: string, token?: string, body?: object): Promise<T> {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: {
      "Content-Type": "application/json",
      "Accept-Language": "zh",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return response.json();
}

export class Shop {
  url = "";
  private commerceUrl = "";
  private internalToken = "";
  private process?: ChildProcess;
  private readonly folder = mkdtempSync(join(tmpdir(), "counterhand-browser-"));
  private readonly data = join(this.folder, "data");

  async start(settings: Record<string, string>, flags: string[]) {
    if (!existsSync(PROGRAM)) throw new Error(`${PROGRAM} is missing. Run \`cargo build\`, or set COUNTERHAND.`);
    // Under root, PostgreSQL runs as another user, who must be able to reach its folder.
    chmodSync(this.folder, 0o755);
    this.process = spawn(PROGRAM, ["up", ...flags, "--port", "0", "--data", this.data], {
      env: { ...ENVIRONMENT, COUNTERHAND_LIMITS__MESSAGES_PER_MINUTE: "100000", ...settings },
      stdio: ["ignore", "ignore", "pipe"],
    });
    let log = "";
    this.process.stderr?.on("data", (chunk) => {
      log += chunk;
    });
    const runtime = join(this.data, "runtime.json");
    while (!existsSync(runtime)) {
      if (!this.running) throw new Error(`counterhand up ended before it was ready:\n${log}`);
      await sleep(50);
    }
    ({ agent_url: this.url, commerce_url: this.commerceUrl } = JSON.parse(readFileSync(runtime, "utf8")));
    this.internalToken = await this.command("token", "internal");
  }

  async stop() {
    if (this.process && this.running) await Promise.all([once(this.process, "exit"), this.process.kill("SIGTERM")]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  async command(...words: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(PROGRAM, [...words, "--data", this.data], { env: ENVIRONMENT });
    return stdout.trim();
  }

  /** The customer whom the demo offers first. */
  async customer() {
    const { demo } = await call<Config>(`${this.url}/v1/config`);
    const customer = demo?.customers[0];
    if (!customer) throw new Error("the demo shop has no customers");
    const { token } = await call<{ token: string }>(`${this.url}/v1/demo/tokens`, undefined, { customer: customer.id });
    return { ...customer, token };
  }

  async orders(customer: string): Promise<Order[]> {
    return (await this.commerce<Page<Order>>(`/v1/customers/${customer}/orders?limit=100`)).items;
  }

  async street(customer: string): Promise<string> {
    return (await this.commerce<{ address: { line1: string } }>(`/v1/customers/${customer}`)).address.line1;
  }

  /** The black noise-cancelling headphones, as the Commerce API has them now. */
  async headphones() {
    const { regions } = await this.commerce<{ regions: { id: string; name: string }[] }>("/v1/shop");
    const { items } = await this.commerce<Page<Product>>("/v1/products?q=黑色降噪耳机&limit=1");
    const beijing = regions.find(({ name }) => name === "北京");
    const variant = items[0]?.variants[0];
    if (!items[0] || !variant || !beijing) throw new Error("the demo shop has no headphones in Beijing");
    const { stock } = await this.commerce<{ stock: Record<string, number> }>(`/v1/inventory/${variant.sku}`);
    return { name: items[0].name, sku: variant.sku, price: variant.price, inBeijing: stock[beijing.id] ?? 0 };
  }

  async import(store: object) {
    const file = join(this.folder, "store.json");
    writeFileSync(file, JSON.stringify(store));
    await this.command("import", "store", file);
  }

  /** Calls the Commerce API as the shop's own tools do. */
  commerce<T>(path: string, body?: object): Promise<T> {
    return call(`${this.commerceUrl}${path}`, this.internalToken, body);
  }

  private get running() {
    return this.process?.exitCode === null && this.process.signalCode === null;
  }
}
