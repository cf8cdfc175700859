/** The pieces that cards and their forms share. */
import { Minus, Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Address, Line, PaymentMethod, Region, ReturnInstructions, Variant } from "../api/types";
import { formatAddress, useFormat } from "../i18n/format";
import { IconButton } from "../ui/controls";
import { useWords } from "./words";
import "./cards.css";

export function joined(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function optionsText(options: Record<string, string>): string {
  return joined(...Object.values(options));
}

export function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

export function available(variant: Variant, region: Region["id"]): number {
  return variant.tracked ? (variant.stock[region] ?? 0) : Number.POSITIVE_INFINITY;
}

/** Without a label, only its id tells a card from the customer's other cards. */
export function useMethodName(): (method: PaymentMethod) => string {
  const { methods } = useWords();
  return ({ id, kind, label }) => label ?? (kind === "manual" ? methods.manual : `${methods[kind]} (${id})`);
}

export function Fact({ name, className, children }: { name: string; className?: string; children: ReactNode }) {
  return (
    <div className={className}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function AddressFact({ name, address, className }: { name: string; address: Address; className?: string }) {
  return (
    <Fact name={name} className={className}>
      <p>{joined(address.name, address.phone)}</p>
      <p>{formatAddress(address)}</p>
    </Fact>
  );
}

/** Before a return is open it has no last day, only a number of days. */
export function InstructionFacts({ how, sendBy }: { how: ReturnInstructions; sendBy?: string | null }) {
  const words = useWords();
  const format = useFormat();
  return (
    <>
      <Fact name={words.sendTo} className="plain">
        {how.send_to ?? words.askWhere}
      </Fact>
      <Fact name={words.sendBy}>{sendBy ? format.date(sendBy) : words.withinDays(how.within_days)}</Fact>
      <Fact name={words.postage}>{words.payers[how.postage_paid_by]}</Fact>
    </>
  );
}

export function Stepper({ value, most, onChange }: { value: number; most: number; onChange(value: number): void }) {
  const words = useWords();
  return (
    <fieldset className="stepper" aria-label={words.quantity}>
      <IconButton icon={Minus} label={words.fewer} disabled={value <= 1} onClick={() => onChange(value - 1)} />
      <output>{value}</output>
      <IconButton icon={Plus} label={words.more} disabled={value >= most} onClick={() => onChange(value + 1)} />
    </fieldset>
  );
}

/** Without a currency, it shows no prices. */
export function Lines({ lines, currency }: { lines: Line[]; currency?: string }) {
  const { money } = useFormat();
  if (lines.length === 0) return null;
  return (
    <ul className="lines">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: one SKU may stand on several lines, which never move
        <li key={index}>
          <span className="line-name">{line.name}</span>
          <span className="amount">
            {currency ? money(line.total + line.discount - line.tax, currency) : `× ${line.quantity}`}
          </span>
          <span className="subtle">{optionsText(line.options)}</span>
          {currency && (
            <span className="subtle amount">{`${money(line.unit_price, currency)} × ${line.quantity}`}</span>
          )}
        </li>
      ))}
    </ul>
  );
}

interface SumsProps {
  lines?: Line[];
  shipping?: number;
  currency: string;
  total?: { name: string; amount: number };
}

/** What is added to the lines' prices or taken off them, so that what is shown adds up. */
export function Sums({ lines = [], shipping = 0, currency, total }: SumsProps) {
  const words = useWords();
  const { money } = useFormat();
  const adjustments = [
    { name: words.discount, amount: -sum(lines.map((line) => line.discount)) },
    { name: words.tax, amount: sum(lines.map((line) => line.tax)) },
    { name: words.shipping, amount: shipping },
  ].filter(({ amount }) => amount !== 0);
  return (
    <dl className="sums">
      {adjustments.map(({ name, amount }) => (
        <Fact key={name} name={name}>
          {money(amount, currency)}
        </Fact>
      ))}
      {total && (
        <Fact name={total.name} className="total">
          {money(total.amount, currency)}
        </Fact>
      )}
    </dl>
  );
}
