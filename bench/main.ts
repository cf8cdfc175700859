// Fills a scratch shop, then times the Commerce API over HTTP on inputs drawn at random.

import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Call, Client, type Timed } from "./client.js";
import { Program } from "./program.js";
import { nth, Random } from "./random.js";
import { type List, product, Shop } from "./shop.js";

const GOAL_MS = 20;
const INDEXING_MS = 600_000;
const AT_ONCE = [1, 8];
const USAGE = `usage: scripts/bench [--products N] [--orders N] [--requests N] [--program FILE]

  --products   default 100000
  --orders     default 1000000, from a tenth as many customers
  --requests   for each figure; default 2000, and at most a quarter of the orders
  --program    the counterhand to run; default: a release build, made now

It fails if any p99 is ${GOAL_MS} ms or more.`;

const { values: flags } = parseArgs({
  options: {
    products: { type: "string", default: "100000" },
    orders: { type: "string", default: "1000000" },
    requests: { type: "string", default: "2000" },
    program: { type: "string" },
    help: { type: "boolean" },
  },
});

function size(name: "products" | "orders" | "requests", most: number): number {
  const value = Number(flags[name]);
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new Error(`--${name} must be a whole number from 1 to ${most}`);
}

async function fill(program: Program, shop: Shop, list: List): Promise<void> {
  let [files, seconds, peakMiB] = [0, 0, 0];
  for (const file of shop.files(list)) {
    const cost = await program.import(file);
    [files, seconds, peakMiB] = [files + 1, seconds + cost.seconds, Math.max(peakMiB, cost.peakMiB)];
  }
  console.log(`Import of ${list}: ${seconds.toFixed(1)} s, ${files} file(s), peak ${peakMiB.toFixed(0)} MiB`);
}

function search(query: string): Call {
  return { path: `/v1/products?limit=10&q=${encodeURIComponent(query)}`, holds: ({ items }) => Boolean(items?.length) };
}

/** Searches at the worst moment, when nothing has been indexed yet, and then until the last product is found. */
async function awaitIndex(client: Client, shop: Shop): Promise<void> {
  const { id, variants } = product(shop.products - 1);
  const call: Call = { ...search(nth(variants, 0).sku), holds: ({ items }) => items !== undefined };
  const started = performance.now();
  const first = await client.time(call);
  for (let found = first; found.id !== id; found = await client.time(call)) {
    if (performance.now() - started > INDEXING_MS) throw new Error("the last product is still not found");
    await sleep(100);
  }
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`First search after it: ${first.ms.toFixed(0)} ms; every product is found after ${seconds} s`);
}

/** Prints each figure, and says whether all met the goal. */
async function measure(client: Client, shop: Shop, requests: number): Promise<boolean> {
  const random = new Random(0, 0);
  const draw = <T>(make: () => T) => Array.from({ length: requests }, make);
  const anyOrder = () => shop.order(random.below(shop.orders));
  const refunded = new Set<number>();
  // An order can have only one refund under review. A fault lifts the refund window.
  const refund = () => {
    let index = random.below(shop.delivered);
    while (refunded.has(index)) index = random.below(shop.delivered);
    refunded.add(index);
    const { customer, number } = shop.order(index);
    return { customer, request: { kind: "refund", order: number, reason: "It arrived broken", fault: "damaged" } };
  };

  let isMet = true;
  console.log(`\n${"".padEnd(20)}${["at once", "p50 ms", "p99 ms", "max ms"].map(cell).join("")}`);
  for (const atOnce of AT_ONCE) {
    const report = async (name: string, calls: Call[]): Promise<Timed[]> => {
      const results = await client.timeAll(calls, atOnce);
      const times = results.map(({ ms }) => ms).sort((one, other) => one - other);
      const rank = (share: number) => nth(times, Math.ceil(share * times.length) - 1);
      const figures = [`${atOnce}`, ...[0.5, 0.99, 1].map((share) => rank(share).toFixed(1))];
      console.log(`${name.padEnd(20)}${figures.map(cell).join("")}${rank(0.99) < GOAL_MS ? "" : "  over the goal"}`);
      isMet &&= rank(0.99) < GOAL_MS;
      return results;
    };
    const searches = draw(() => search(shop.query(random)));
    await report("product search", searches);
    const lookUps = draw(anyOrder).map(({ customer, number }): Call => {
      return { path: `/v1/customers/${customer}/orders/${number}`, holds: (order) => order.number === number };
    });
    await report("order look-up", lookUps);
    const lists = draw(anyOrder).map(({ customer }): Call => {
      return { path: `/v1/customers/${customer}/orders?limit=10`, holds: ({ items }) => Boolean(items?.length) };
    });
    await report("order list", lists);
    for (const [kind, make] of Object.entries({ purchase: () => shop.purchase(random), refund })) {
      const drafts = draw<{ customer: string; request: object }>(make).map(({ customer, request }): Call => {
        return { path: `/v1/customers/${customer}/drafts`, body: request, holds: ({ status }) => status === "pending" };
      });
      const confirms = (await report(`draft a ${kind}`, drafts)).map(({ id }, index): Call => {
        const path = `${nth(drafts, index).path}/${id}/confirm`;
        return { path, body: {}, holds: ({ status }) => status === "confirmed" };
      });
      await report(`confirm a ${kind}`, confirms);
    }
  }
  return isMet;
}

function cell(text: string): string {
  return text.padStart(9);
}

async function main(path: string): Promise<boolean> {
  const shop = new Shop(size("products", 1_000_000), size("orders", 10_000_000));
  const requests = size("requests", Math.min(100_000, Math.floor(shop.orders / 4)));
  console.log(`${shop.products} products, ${shop.orders} orders, on ${cpus().length} cores (${cpus()[0]?.model})`);
  const program = await Program.onScratchFolder(path);
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => program.remove().finally(() => process.exit(130)));
  }
  try {
    const { url, token } = await program.up();
    const client = new Client(url, token);
    await fill(program, shop, "products");
    await awaitIndex(client, shop);
    await fill(program, shop, "customers");
    await fill(program, shop, "orders");
    return await measure(client, shop, requests);
  } finally {
    await program.remove();
  }
}

if (flags.help || !flags.program) {
  console.log(USAGE);
} else {
  const isMet = await main(flags.program).catch((error: Error) => console.error(`error: ${error.message}`));
  process.exitCode = isMet ? 0 : 1;
}
