import { BellPlus } from "lucide-react";
import { useState } from "react";
import type { Product, Variant } from "../api/types";
import { joined, optionsText } from "../cards/parts";
import { minorDigits, useFormat } from "../i18n/format";
import { Button, Dialog, IconButton } from "../ui/controls";
import { Alert } from "../ui/display";
import { useAction } from "../ui/hooks";
import { useWords } from "./words";

interface Props {
  product: Product;
  variant: Variant;
  onSubmit(price: number): Promise<void>;
}

function PriceForm({ product: { name, currency }, variant, onSubmit }: Props) {
  const words = useWords();
  const { money } = useFormat();
  const { run, busy, problem } = useAction();
  const scale = 10 ** minorDigits(currency);
  const [price, setPrice] = useState(String(variant.price / scale));
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => onSubmit(Math.round(Number(price) * scale)));
      }}
    >
      <p className="subtle">{joined(name, optionsText(variant.options), words.now(money(variant.price, currency)))}</p>
      <label className="field">
        {words.tellBelow(currency)}
        <input
          type="number"
          inputMode="decimal"
          required
          min={1 / scale}
          step={1 / scale}
          max={variant.price / scale}
          value={price}
          onChange={(event) => setPrice(event.target.value)}
        />
      </label>
      {problem && <Alert problem={problem} />}
      <Button type="submit" look="primary" busy={busy}>
        {words.set}
      </Button>
    </form>
  );
}

export function PriceAlertButton({ onSubmit, ...about }: Props) {
  const words = useWords();
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={BellPlus} label={words.priceAlert} aria-haspopup="dialog" onClick={() => setOpen(true)} />
      {open && (
        <Dialog title={words.priceAlert} onClose={() => setOpen(false)}>
          <PriceForm {...about} onSubmit={(price) => onSubmit(price).then(() => setOpen(false))} />
        </Dialog>
      )}
    </>
  );
}
