/** A customer with orders and products of their own, so that what one test does to them reaches no other. */
import type { Order } from "../../../crates/web/pages/src/api/types";
import type { Shop } from "./shop";

export const RETURN_ADDRESS = "上海市示例路 99 号 退货组";

let buyers = 0;

export function daysAgo(days: number): string {
  return new Date(Date.now() - days * 86_400_000).toISOString();
}

export class Buyer {
  readonly id = `buyer${++buyers}`;
  readonly number = `T${buyers}`;
  /** Red and blue cost ¥100 and ¥120. Green is sold out. */
  readonly mug = { red: `MUG${buyers}-RED`, blue: `MUG${buyers}-BLUE`, green: `MUG${buyers}-GREEN` };
  /** One costs ¥30. */
  readonly spoon = `SPOON${buyers}`;
  token = "";

  constructor(private readonly shop: Shop) {}

  products({ redPrice = 10_000, greenStock = 0 } = {}) {
    const mug = (sku: string, 颜色: string, price: number, beijing: number) => ({
      sku,
      options: { 颜色 },
      price,
      stock: { beijing },
    });
    const { red, blue, green } = this.mug;
    const variants = [
      mug(red, "红色", redPrice, 9),
      mug(blue, "蓝色", 12_000, 9),
      mug(green, "绿色", 10_000, greenStock),
    ];
    return [
      { id: `${this.id}-mug`, name: "陶杯", variants },
      { id: `${this.id}-spoon`, name: "木勺", variants: [{ sku: this.spoon, price: 3_000, stock: { beijing: 9 } }] },
    ];
  }

  /** Their one order is two red mugs and a spoon, paid by card: ¥230. */
  async create(order: object) {
    const address = { name: "测试顾客", line1: "旧街 1 号", city: "北京" };
    const payment_methods = [
      { id: "card", kind: "card", label: "测试银行 1234" },
      { id: "gift", kind: "gift_card", label: "礼品卡 5678", balance: 50_000 },
    ];
    const lines = [
      { sku: this.mug.red, quantity: 2, unit_price: 10_000 },
      { sku: this.spoon, quantity: 1, unit_price: 3_000 },
    ];
    const payments = [{ method: "card", amount: 23_000 }];
    const placed = { number: this.number, customer: this.id, region: "beijing", placed_at: daysAgo(40) };
    await this.shop.import({
      policy: { return_address: RETURN_ADDRESS, return_postage: "customer", return_within_days: 10 },
      products: this.products(),
      customers: [{ id: this.id, name: address.name, address, payment_methods }],
      orders: [{ ...placed, address, lines, payments, ...order }],
    });
    this.token = await this.shop.command("token", "customer", this.id);
  }

  order(): Promise<Order> {
    return this.shop.commerce(`/v1/customers/${this.id}/orders/${this.number}`);
  }
}
