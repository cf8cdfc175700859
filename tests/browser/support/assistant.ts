/** The script of a sensible model. Every SKU, count and order number that it uses is read from what it was sent. */
import type { ChatMessage, Script, Step } from "./model";

type Facts = Record<string, unknown>;

function objectsIn(value: unknown): Facts[] {
  if (typeof value !== "object" || value === null) return [];
  return [value as Facts, ...Object.values(value).flatMap(objectsIn)];
}

/** The first object that matches, in the newest tool result that has one. */
function fact(messages: ChatMessage[], matches: (facts: Facts) => boolean): Facts {
  const results = messages.filter(({ role }) => role === "tool").reverse();
  const found = results.flatMap(({ content }) => objectsIn(JSON.parse(content ?? "null"))).find(matches);
  if (!found) throw new Error("no tool result holds what the script needs");
  return found;
}

function blackHeadphones(messages: ChatMessage[]): Facts {
  return fact(messages, (facts) => "sku" in facts && JSON.stringify(facts.options).includes("黑"));
}

export function order(messages: ChatMessage[], quantity: number): Step {
  return {
    tool: "create_order_draft",
    input: { region: "北京", lines: [{ sku: blackHeadphones(messages).sku, quantity }] },
  };
}

export const assistant: Script = (messages) => {
  const asked = messages.findLast(({ role }) => role === "user")?.content ?? "";
  const lookedUp = messages.at(-1)?.role === "tool";

  if (asked.includes("降噪耳机")) {
    if (!lookedUp) return [{ tool: "search_products", input: { query: "黑色降噪耳机" } }];
    const { stock } = blackHeadphones(messages) as { stock: Record<string, number> };
    return ["有的，黑色款在北京仓还有 ", `**${stock.北京} 件**`, "。需要我帮您下单吗？"];
  }
  if (asked.includes("两件")) return [order(messages, 2)];
  if (asked.includes("三件")) return [order(messages, 3)];
  if (asked.includes("退款")) {
    if (!lookedUp) return [{ tool: "list_orders", input: {} }];
    const refundable = fact(
      messages,
      (facts) => facts.status === "delivered" && /"refund\b/.test(JSON.stringify(facts.allowed)),
    );
    return [{ tool: "create_refund_draft", input: { order_id: refundable.number, reason: "商品有质量问题" } }];
  }
  if (asked.includes("取件码")) {
    const code = JSON.stringify(messages).match(/取件码是 (\d+)/)?.[1];
    return [code ? `客服给您的取件码：${code}。` : "我没有看到取件码。"];
  }
  return ["请问还有什么可以帮您？"];
};
