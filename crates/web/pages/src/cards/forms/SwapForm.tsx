/** Other variants of the same products: a change before shipping, and an exchange after. */
import { useState } from "react";
import type { Client } from "../../api/client";
import type { Line, Order, Page, Product, Swap, Variant } from "../../api/types";
import { useFormat } from "../../i18n/format";
import { Fetched } from "../../ui/Fetched";
import { useCustomerActions } from "../actions";
import { available, joined, optionsText, Stepper } from "../parts";
import { useWords as useCardWords } from "../words";
import { DraftForm, type FormProps, freeLines, Methods } from "./fields";
import { useWords } from "./words";

interface Swappable {
  line: Line;
  others: Variant[];
}

async function withOthers(client: Client, line: Line): Promise<Swappable> {
  const { items } = await client.get<Page<Product>>(`/v1/products?limit=1&q=${encodeURIComponent(line.sku)}`);
  // If the variant is no longer sold, the best match is some other product.
  const product = items.find(({ variants }) => variants.some(({ sku }) => sku === line.sku));
  return { line, others: product?.variants.filter(({ sku }) => sku !== line.sku) ?? [] };
}

interface RowProps extends Swappable {
  order: Order;
  swap: Swap;
  onChange(swap: Swap): void;
}

function Row({ order, line, others, swap, onChange }: RowProps) {
  const words = useWords();
  const { soldOut } = useCardWords();
  const { money } = useFormat();
  return (
    <div className="swap">
      <label className="field">
        {joined(line.name, optionsText(line.options))}
        <select
          value={swap.new_sku}
          disabled={others.length === 0}
          onChange={(event) => onChange({ ...swap, new_sku: event.target.value })}
        >
          <option value={line.sku}>
            {others.length === 0 ? words.noOthers : joined(words.keep, money(line.unit_price, order.currency))}
          </option>
          {others.map((variant) => {
            const gone = available(variant, order.region) === 0;
            return (
              <option key={variant.sku} value={variant.sku} disabled={gone}>
                {joined(optionsText(variant.options), money(variant.price, order.currency), gone && soldOut)}
              </option>
            );
          })}
        </select>
      </label>
      {swap.new_sku !== line.sku && line.quantity > 1 && (
        <Stepper value={swap.quantity} most={line.quantity} onChange={(quantity) => onChange({ ...swap, quantity })} />
      )}
    </div>
  );
}

function SwapForm({ kind, order, onSubmit }: FormProps & { kind: "change_items" | "exchange_items" }) {
  const words = useWords();
  const client = useCustomerActions()?.client;
  const [swaps, setSwaps] = useState(new Map<string, Swap>());
  const [method, setMethod] = useState<string>();
  const lines = [...swaps.values()].filter(({ sku, new_sku }) => sku !== new_sku);
  if (!client) return null;
  return (
    <Fetched load={() => Promise.all(freeLines(order).map((line) => withOthers(client, line)))}>
      {(rows) => (
        <DraftForm drafts={[lines.length > 0 && { kind, order: order.number, lines, method }]} onSubmit={onSubmit}>
          {rows.map(({ line, others }) => (
            <Row
              key={line.sku}
              order={order}
              line={line}
              others={others}
              swap={swaps.get(line.sku) ?? { sku: line.sku, quantity: line.quantity, new_sku: line.sku }}
              onChange={(swap) => setSwaps(new Map(swaps).set(line.sku, swap))}
            />
          ))}
          <Methods
            question={words.differenceWith}
            usual={words.asPaid}
            currency={order.currency}
            chosen={method}
            onChoose={setMethod}
          />
        </DraftForm>
      )}
    </Fetched>
  );
}

export function ChangeItemsForm(props: FormProps) {
  return <SwapForm kind="change_items" {...props} />;
}

export function ExchangeForm(props: FormProps) {
  return <SwapForm kind="exchange_items" {...props} />;
}
