/** The pieces that orders and drafts share. */
import type { ReactNode } from "react";
import type { Line } from "../api/types";
import { useFormat } from "../i18n/format";
import { useWords } from "./words";
import "./cards.css";

export function optionsText(options: Record<string, string>): string {
  return Object.values(options).join(" · ");
}

export function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

export function Fact({ name, className, children }: { name: string; className?: string; children: ReactNode }) {
  return (
    <div className={className}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

interface BillProps {
  bill: { lines: Line[]; currency: string; shipping: number; total: number };
  totalName: string;
}

/** Lines, adjustments and total, so that what is shown adds up. */
export function Bill({ bill: { lines, currency, shipping, total }, totalName }: BillProps) {
  const words = useWords();
  const format = useFormat();
  const money = (amount: number) => format.money(amount, currency);
  const adjustments = [
    { name: words.discount, amount: -sum(lines.map((line) => line.discount)) },
    { name: words.tax, amount: sum(lines.map((line) => line.tax)) },
    { name: words.shipping, amount: shipping },
  ].filter(({ amount }) => amount !== 0);
  return (
    <>
      <ul className="lines">
        {lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: one SKU may stand on several lines, which never move
          <li key={index}>
            <span className="line-name">{line.name}</span>
            <span className="amount">{money(line.total + line.discount - line.tax)}</span>
            <span className="subtle">{optionsText(line.options)}</span>
            <span className="subtle amount">{`${money(line.unit_price)} × ${line.quantity}`}</span>
          </li>
        ))}
      </ul>
      <dl className="sums">
        {adjustments.map(({ name, amount }) => (
          <Fact key={name} name={name}>
            {money(amount)}
          </Fact>
        ))}
        <Fact name={totalName} className="total">
          {money(total)}
        </Fact>
      </dl>
    </>
  );
}
