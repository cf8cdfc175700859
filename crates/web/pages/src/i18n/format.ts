/** Money, times and addresses as each language writes them. */
import type { Address } from "../api/types";
import { defineWords } from "./language";

/** The API counts in ISO 4217 minor units. `Intl` knows only how many digits people show, which can be fewer. */
export function minorDigits(currency: string): number {
  if (/BIF|CLP|DJF|GNF|ISK|JPY|KMF|KRW|PYG|RWF|UGX|VND|VUV|XAF|XOF|XPF/.test(currency)) return 0;
  return /BHD|IQD|JOD|KWD|LYD|OMR|TND/.test(currency) ? 3 : 2;
}

function formats(locale: string) {
  const dates = (options: Intl.DateTimeFormatOptions) => {
    const format = new Intl.DateTimeFormat(locale, options);
    return (time: string) => format.format(new Date(time));
  };
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto", style: "short" });
  const date = dates({ dateStyle: "medium" });
  const currencies = new Map<string, Intl.NumberFormat>();
  return {
    date,
    time: dates({ timeStyle: "short" }),
    dateAndTime: dates({ dateStyle: "medium", timeStyle: "short" }),
    moment: dates({ dateStyle: "medium", timeStyle: "medium" }),
    money(amount: number, currency: string): string {
      const digits = minorDigits(currency);
      const format =
        currencies.get(currency) ??
        new Intl.NumberFormat(locale, {
          style: "currency",
          currency,
          currencyDisplay: currency === "CNY" ? "narrowSymbol" : "symbol",
          minimumFractionDigits: digits,
          maximumFractionDigits: digits,
        });
      currencies.set(currency, format);
      return format.format(amount / 10 ** digits);
    },
    ago(time: string, now: number): string {
      const minutes = Math.floor((now - Date.parse(time)) / 60_000);
      if (minutes < 1) return relative.format(0, "second");
      if (minutes < 60) return relative.format(-minutes, "minute");
      return minutes < 24 * 60 ? relative.format(-Math.floor(minutes / 60), "hour") : date(time);
    },
  };
}

export const useFormat = defineWords({ en: formats("en"), zh: formats("zh-CN") });

/** A Chinese address runs from large to small, whatever the page's language. */
export function formatAddress({ line1, line2, city, state, postal_code, country }: Address): string {
  const province = state === city ? "" : state;
  const chinese = /\p{Script=Han}/u.test(`${city}${line1}`);
  const parts = chinese
    ? [province, city, line1, line2, postal_code && `(${postal_code})`]
    : [line1, line2, city, province, postal_code, country];
  return parts.filter(Boolean).join(chinese ? " " : ", ");
}
