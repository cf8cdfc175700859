// A made-up shop of any size. Each record follows from its number, so none has to be kept in memory.

import { nth, Random } from "./random.js";
import { BRANDS, brand, CLAIMS, COLOURS, QUALITIES, THINGS } from "./words.js";

const ORDERS_PER_CUSTOMER = 10;
/** An import holds its whole file in memory. */
const RECORDS_PER_FILE = 100_000;
const DAY = 86_400_000;
const STREAMS = { naming: 1, variants: 2, order: 3 };
const REGIONS = [
  { id: "bj", name: "北京", aliases: ["Beijing"] },
  { id: "sh", name: "上海", aliases: ["Shanghai"] },
  { id: "sz", name: "深圳", aliases: ["Shenzhen"] },
];

export type List = "products" | "customers" | "orders";

export class Shop {
  readonly customers: number;
  readonly #opened = Date.now() - 730 * DAY;

  constructor(
    readonly products: number,
    readonly orders: number,
  ) {
    this.customers = Math.ceil(orders / ORDERS_PER_CUSTOMER);
  }

  /** The store files that hold one of the lists. */
  *files(list: List): Generator<object> {
    const make = { products: product, customers: customer, orders: (index: number) => this.order(index) }[list];
    for (let first = 0; first < this[list]; first += RECORDS_PER_FILE) {
      const length = Math.min(RECORDS_PER_FILE, this[list] - first);
      yield { currency: "CNY", regions: REGIONS, [list]: Array.from({ length }, (_, at) => make(first + at)) };
    }
  }

  /** Spread over two years, oldest first. The newest fiftieth have not arrived yet. */
  order(index: number) {
    const random = new Random(STREAMS.order, index);
    const buyer = random.below(this.customers);
    const placed = this.#opened + Math.floor((index / this.orders) * 725 * DAY);
    const status = index < this.delivered ? "delivered" : random.pick(["pending", "shipped"]);
    const lines = this.#basket(random).map(({ sku, price }) => ({
      sku,
      quantity: 1 + random.skewed(3),
      unit_price: price,
    }));
    return {
      number: `W${10_000_000 + index}`,
      customer: customerId(buyer),
      region: random.pick(REGIONS).id,
      status,
      placed_at: new Date(placed).toISOString(),
      delivered_at: status === "delivered" ? new Date(placed + 3 * DAY).toISOString() : null,
      address: address(buyer),
      shipments: status === "pending" ? [] : [{ tracking: `${700_000_000_000 + index}`, carrier: "Example Post" }],
      lines,
      payments: [{ method: "card", amount: lines.reduce((sum, line) => sum + line.quantity * line.unit_price, 0) }],
    };
  }

  /** How many of the orders, counted from the first, have been delivered. */
  get delivered(): number {
    return Math.floor(this.orders * 0.98);
  }

  purchase(random: Random) {
    const lines = this.#basket(random).map(({ sku }) => ({ sku, quantity: 1 }));
    const request = { kind: "place_order", region: random.pick(REGIONS).name, lines };
    return { customer: customerId(random.below(this.customers)), request };
  }

  /** Something that a customer might type to find one of the products. */
  query(random: Random): string {
    const index = random.below(this.products);
    const { maker, quality, thing, model } = naming(index);
    const { sku, colour } = random.pick(variants(index));
    return random.pick([
      thing.zh,
      thing.en,
      `${colour.zh}${quality.zh}${thing.zh}`,
      `${colour.en} ${quality.en} ${thing.en}`,
      `北京还有${colour.zh}${quality.zh}${thing.zh}吗`,
      `do you have any ${quality.en} ${thing.en} in ${colour.en}?`,
      `${maker.zh}${thing.zh}`,
      `${maker.en} ${model}`,
      sku,
    ]);
  }

  /** Best-sellers are in many baskets, so purchases that run at once meet on their stock. */
  #basket(random: Random) {
    return Array.from({ length: 1 + random.skewed(3) }, () => random.pick(variants(random.skewed(this.products))));
  }
}

function naming(index: number) {
  const random = new Random(STREAMS.naming, index);
  return {
    maker: brand(random.skewed(BRANDS)),
    quality: random.pickSkewed(QUALITIES),
    thing: random.pickSkewed(THINGS),
    model: `${random.pick([..."AGKMRSTVXZ"])}${100 + random.below(9_900)}`,
    claims: [random.pickSkewed(CLAIMS), random.pick(CLAIMS)],
  };
}

function variants(index: number) {
  const random = new Random(STREAMS.variants, index);
  const [firstColour, price] = [random.skewed(COLOURS.length), 900 + 100 * random.skewed(3_000)];
  return Array.from({ length: 1 + random.below(3) }, (_, place) => {
    const colour = nth(COLOURS, firstColour + place);
    return { sku: `P${index}-${colour.en.toUpperCase()}`, colour, price };
  });
}

export function product(index: number) {
  const { maker, quality, thing, model, claims } = naming(index);
  const all = variants(index);
  return {
    id: `p${index}`,
    name: `${maker.zh} ${quality.zh}${thing.zh} ${model}`,
    description: `这款${quality.zh}${thing.zh}${claims.map((claim) => claim.zh).join("，")}。`,
    translations: {
      en: {
        name: `${maker.en} ${quality.en} ${thing.en} ${model}`,
        description: `This ${quality.en} ${thing.en} ${claims.map((claim) => claim.en).join(" and ")}.`,
        options: { 颜色: "Colour", ...Object.fromEntries(all.map(({ colour }) => [colour.zh, colour.en])) },
      },
    },
    variants: all.map(({ sku, colour, price }) => ({
      sku,
      options: { 颜色: colour.zh },
      price,
      stock: Object.fromEntries(REGIONS.map((region) => [region.id, 1_000_000])),
    })),
  };
}

function customerId(index: number): string {
  return `c${index}`;
}

function customer(index: number) {
  return {
    id: customerId(index),
    name: `Example Customer ${index}`,
    email: `customer${index}@example.com`,
    address: address(index),
    payment_methods: [{ id: "card", kind: "card" }],
  };
}

function address(index: number) {
  return { line1: `示例路 ${index + 1} 号`, city: nth(REGIONS, index).name, country: "中国" };
}
