import { defineWords } from "../i18n/language";

export const useWords = defineWords({
  en: {
    alert: "Alert",
    mine: "My alerts",
    none: "No alerts are waiting. Set one on a product's card to hear when it is back in stock or cheaper.",
    whenBack: (region?: string) => `Alert for when it is back in stock${region ? ` in ${region}` : ""}`,
    whenBelow: (price: string) => `Alert for a price under ${price}`,
    whenBelowPaid: (price: string, percent: number) =>
      `Alert for a price under ${price}, over ${percent}% below what you paid`,
    status: { fired: "Sent", removed: "Removed", ended: "Ended" },
    remove: "Remove",
    priceAlert: "Price alert",
    now: (price: string) => `now ${price}`,
    tellBelow: (currency: string) => `Tell me when the price is under (${currency})`,
    set: "Set alert",
  },
  zh: {
    alert: "提醒",
    mine: "我的提醒",
    none: "暂无提醒。可以在商品卡片上设置到货提醒或降价提醒。",
    whenBack: (region) => `${region ?? ""}到货时提醒您`,
    whenBelow: (price) => `价格低于 ${price} 时提醒您`,
    whenBelowPaid: (price, percent) => `比您的购买价低 ${percent}% 以上（低于 ${price}）时提醒您`,
    status: { fired: "已提醒", removed: "已删除", ended: "已结束" },
    remove: "删除",
    priceAlert: "降价提醒",
    now: (price) => `现价 ${price}`,
    tellBelow: (currency) => `价格低于多少时提醒我（${currency}）`,
    set: "设置提醒",
  },
});
