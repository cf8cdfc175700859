import { Bell, ShoppingBag } from "lucide-react";
import { useState } from "react";
import { AlertRow } from "../alerts/AlertCard";
import { PriceAlertButton } from "../alerts/PriceAlert";
import type { AlertCondition, Product, ProductAlert, Region, Variant } from "../api/types";
import { useFormat } from "../i18n/format";
import { Choices } from "../ui/Choices";
import { Button } from "../ui/controls";
import { Alert, Monogram } from "../ui/display";
import { useAction } from "../ui/hooks";
import { useCustomerActions, usePropose } from "./actions";
import { available, optionsText, Stepper } from "./parts";
import { useWords } from "./words";

/** Past this many, variants are a menu. */
const MOST_CHIPS = 6;

function Picture({ product }: { product: Product }) {
  const [broken, setBroken] = useState(false);
  if (broken || !product.image?.startsWith("https://")) return <Monogram name={product.name} className="picture" />;
  return <img className="picture" src={product.image} alt="" loading="lazy" onError={() => setBroken(true)} />;
}

function Variants({
  variants,
  chosen,
  onChoose,
}: {
  variants: Variant[];
  chosen: string;
  onChoose(sku: string): void;
}) {
  const words = useWords();
  const choices = variants.map(({ sku, options }) => ({ id: sku, label: optionsText(options) || sku }));
  if (variants.every(({ options }) => !optionsText(options)) && variants.length === 1) return null;
  if (choices.length <= MOST_CHIPS) {
    return <Choices name={words.option} choices={choices} chosen={chosen} onChoose={onChoose} />;
  }
  return (
    <label className="field">
      {words.option}
      <select value={chosen} onChange={(event) => onChoose(event.target.value)}>
        {choices.map(({ id, label }) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

interface Props {
  product: Product;
  regions: Region[];
  /** The one that the customer asked about. */
  region?: string | null;
}

export function ProductCard({ product, regions, region: asked }: Props) {
  const words = useWords();
  const format = useFormat();
  const actions = useCustomerActions();
  const propose = usePropose();
  const { run, busy, problem } = useAction();
  const [sku, setSku] = useState<string>();
  const [regionId, setRegionId] = useState(asked);
  const [wanted, setWanted] = useState(1);
  const [alerts, setAlerts] = useState<ProductAlert[]>([]);

  const variant = product.variants.find((candidate) => candidate.sku === sku) ?? product.variants[0];
  if (!variant) return null;
  const region = regions.find(({ id }) => id === regionId) ?? regions.find(({ id }) => available(variant, id) > 0);
  const most = region ? available(variant, region.id) : 0;
  const quantity = Math.min(wanted, most);
  const warehouses = regions.map((candidate) => {
    const count = available(variant, candidate.id);
    const stock = variant.tracked ? words.left(count) : words.inStock;
    const label = (
      <>
        <span>{candidate.name}</span> <b>{count > 0 ? stock : words.soldOut}</b>
      </>
    );
    return { id: candidate.id, label, faint: count === 0 };
  });
  const buy = async () => {
    if (region) await propose?.({ kind: "place_order", region: region.id, lines: [{ sku: variant.sku, quantity }] });
  };
  async function setAlert(sku: string, condition: AlertCondition) {
    const alert = await actions?.setAlert(sku, condition);
    if (alert) setAlerts((others) => [...others.filter(({ id }) => id !== alert.id), alert]);
  }

  return (
    <article className="card product" aria-label={product.name}>
      <div className="product-head">
        <Picture product={product} />
        <div>
          <h2>{product.name}</h2>
          <p className="price">{format.money(variant.price, product.currency)}</p>
        </div>
        {actions && variant.price > 0 && (
          <PriceAlertButton
            product={product}
            variant={variant}
            onSubmit={(price) => setAlert(variant.sku, { when: "price_below", price })}
          />
        )}
      </div>
      {product.description && <p className="subtle description">{product.description}</p>}
      <Variants variants={product.variants} chosen={variant.sku} onChoose={setSku} />
      <Choices
        name={words.shipsFrom}
        className="stock"
        choices={warehouses}
        chosen={region?.id}
        onChoose={setRegionId}
      />
      {alerts.map((alert) => (
        <AlertRow key={alert.id} alert={alert} unnamed />
      ))}
      {problem && <Alert problem={problem} />}
      {actions && (
        <div className="card-foot">
          {most > 0 ? (
            <>
              <Stepper value={quantity} most={most} onChange={setWanted} />
              <Button look="primary" icon={ShoppingBag} busy={busy} onClick={() => run(buy)}>
                {words.kinds.place_order.start}
              </Button>
            </>
          ) : (
            <Button
              icon={Bell}
              busy={busy}
              onClick={() => run(() => setAlert(variant.sku, { when: "back_in_stock", region: region?.id }))}
            >
              {words.tellWhenBack}
            </Button>
          )}
        </div>
      )}
    </article>
  );
}
