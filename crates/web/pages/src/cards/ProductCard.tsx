import { Minus, Plus, ShoppingBag } from "lucide-react";
import { useState } from "react";
import type { Product, Region, Variant } from "../api/types";
import { useFormat } from "../i18n/format";
import { Choices } from "../ui/Choices";
import { Button, IconButton } from "../ui/controls";
import { Alert, Monogram } from "../ui/display";
import { useAction } from "../ui/hooks";
import { usePropose } from "./actions";
import { optionsText } from "./parts";
import { useWords } from "./words";

/** Past this many, variants are a menu. */
const MOST_CHIPS = 6;

function available(variant: Variant, region: Region): number {
  return variant.tracked ? (variant.stock[region.id] ?? 0) : Number.POSITIVE_INFINITY;
}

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

export function ProductCard({ product, regions }: { product: Product; regions: Region[] }) {
  const words = useWords();
  const format = useFormat();
  const propose = usePropose();
  const { run, busy, problem } = useAction();
  const [sku, setSku] = useState<string>();
  const [regionId, setRegionId] = useState<string>();
  const [wanted, setWanted] = useState(1);

  const variant = product.variants.find((candidate) => candidate.sku === sku) ?? product.variants[0];
  if (!variant) return null;
  const stocked = regions.filter((candidate) => available(variant, candidate) > 0);
  const region = stocked.find(({ id }) => id === regionId) ?? stocked[0];
  const most = region ? available(variant, region) : 1;
  const quantity = Math.min(wanted, most);
  const warehouses = regions.map((candidate) => {
    const count = available(variant, candidate);
    const stock = variant.tracked ? words.left(count) : words.inStock;
    const label = (
      <>
        <span>{candidate.name}</span> <b>{count > 0 ? stock : words.soldOut}</b>
      </>
    );
    return { id: candidate.id, label, disabled: count === 0 };
  });
  const buy = async () => {
    if (region) await propose?.({ kind: "place_order", region: region.id, lines: [{ sku: variant.sku, quantity }] });
  };

  return (
    <article className="card product" aria-label={product.name}>
      <div className="product-head">
        <Picture product={product} />
        <div>
          <h2>{product.name}</h2>
          <p className="price">{format.money(variant.price, product.currency)}</p>
        </div>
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
      {problem && <Alert problem={problem} />}
      {propose && (
        <div className="card-foot">
          <fieldset className="stepper" aria-label={words.quantity}>
            <IconButton
              icon={Minus}
              label={words.fewer}
              disabled={quantity <= 1}
              onClick={() => setWanted(quantity - 1)}
            />
            <output>{quantity}</output>
            <IconButton
              icon={Plus}
              label={words.more}
              disabled={quantity >= most}
              onClick={() => setWanted(quantity + 1)}
            />
          </fieldset>
          <Button look="primary" icon={ShoppingBag} busy={busy} disabled={!region} onClick={() => run(buy)}>
            {region ? words.kinds.place_order.start : words.soldOut}
          </Button>
        </div>
      )}
    </article>
  );
}
