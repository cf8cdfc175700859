import { useState } from "react";
import type { Address } from "../../api/types";
import { DraftForm, Field, type FormProps, WithAccount } from "./fields";
import { useWords } from "./words";

/** Each part, with the name under which browsers fill it in. */
const PARTS = [
  ["name", "name"],
  ["phone", "tel"],
  ["line1", "address-line1"],
  ["line2", "address-line2"],
  ["city", "address-level2"],
  ["state", "address-level1"],
  ["postal_code", "postal-code"],
  ["country", "country-name"],
] as const;

function Form({ order, usual, onSubmit }: FormProps & { usual?: Address | null }) {
  const words = useWords();
  const [typed, setTyped] = useState(order.address);
  const [asDefault, setAsDefault] = useState(false);
  const address = Object.fromEntries(PARTS.map(([part]) => [part, typed[part]?.trim() || undefined]));
  const differsFrom = (other?: Address | null) =>
    PARTS.some(([part]) => address[part] !== (other?.[part] || undefined));
  return (
    <DraftForm
      drafts={[
        differsFrom(order.address) && { kind: "change_address", order: order.number, address },
        asDefault && differsFrom(usual) && { kind: "change_default_address", address },
      ]}
      onSubmit={onSubmit}
    >
      <div className="pairs">
        {PARTS.map(([part, autoComplete]) => (
          <Field
            key={part}
            label={words.address[part]}
            className={part.startsWith("line") ? "wide" : ""}
            type={part === "phone" ? "tel" : "text"}
            autoComplete={`shipping ${autoComplete}`}
            required={part === "line1"}
            value={typed[part] ?? ""}
            onChange={(value) => setTyped((before) => ({ ...before, [part]: value }))}
          />
        ))}
      </div>
      {differsFrom(usual) && (
        <div className="pick">
          <label>
            <input type="checkbox" checked={asDefault} onChange={() => setAsDefault(!asDefault)} />
            <span className="tile-text">
              {words.asDefault}
              <span className="subtle">{words.asDefaultHow}</span>
            </span>
          </label>
        </div>
      )}
    </DraftForm>
  );
}

export function AddressForm(props: FormProps) {
  return <WithAccount>{({ address }) => <Form {...props} usual={address} />}</WithAccount>;
}
