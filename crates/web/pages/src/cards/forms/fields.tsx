/** What the forms are built from. */
import { type ComponentProps, type ReactNode, useState } from "react";
import type { Customer, DraftRequest, Line, Order, PaymentMethod, Units } from "../../api/types";
import { useFormat } from "../../i18n/format";
import { Choices } from "../../ui/Choices";
import { Button } from "../../ui/controls";
import { Alert } from "../../ui/display";
import { Fetched } from "../../ui/Fetched";
import { useAction } from "../../ui/hooks";
import { useCustomerActions } from "../actions";
import { joined, optionsText, Stepper, sum, useMethodName } from "../parts";
import { useWords } from "./words";

const MAX_DETAILS_CHARS = 400;

export interface FormProps {
  order: Order;
  onSubmit(...drafts: DraftRequest[]): Promise<void>;
}

interface DraftFormProps extends Pick<FormProps, "onSubmit"> {
  /** What the answers so far ask for. The form cannot be sent until that is something. */
  drafts: (DraftRequest | false | undefined)[];
  children: ReactNode;
}

export function DraftForm({ drafts, onSubmit, children }: DraftFormProps) {
  const words = useWords();
  const { run, busy, problem } = useAction();
  const ready = drafts.filter((draft) => typeof draft === "object");
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => onSubmit(...ready));
      }}
    >
      {children}
      {problem && <Alert problem={problem} />}
      <Button type="submit" look="primary" busy={busy} disabled={ready.length === 0}>
        {words.review}
      </Button>
    </form>
  );
}

type FieldProps = { label: string; onChange(value: string): void } & Omit<ComponentProps<"input">, "onChange">;

export function Field({ label, className = "", onChange, ...rest }: FieldProps) {
  return (
    <label className={`field ${className}`}>
      {label}
      <input {...rest} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

type Cause = keyof ReturnType<typeof useWords>["causes"];

/** A cause to pick and room to say more, which together make the reason that staff read. */
export function useReason<C extends Cause>(question: string, causes: readonly C[]) {
  const words = useWords();
  const [chosen, setChosen] = useState<string>();
  const [typed, setTyped] = useState("");
  const cause = causes.find((id) => id === chosen);
  const details = typed.trim();
  const fields = (
    <>
      <Choices
        name={question}
        choices={causes.map((id) => ({ id, label: words.causes[id] }))}
        chosen={chosen}
        onChoose={setChosen}
      />
      <label className="field">
        {words.details}
        <textarea
          rows={2}
          maxLength={MAX_DETAILS_CHARS}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
    </>
  );
  const reason = cause === "other" && details ? details : joined(cause && words.causes[cause], details);
  return { cause, details, reason, fields };
}

/** One line for each variant, less the units that a return holds. Refunds hold some too, which only the server knows. */
export function freeLines({ lines, returns }: Order): Line[] {
  const held = returns
    .filter(({ status }) => ["pending_review", "open", "completed"].includes(status))
    .flatMap((each) => each.lines);
  const count = (units: Units[], sku: string) => sum(units.map((each) => (each.sku === sku ? each.quantity : 0)));
  return [...new Map(lines.map((line) => [line.sku, line])).values()]
    .map((line) => ({ ...line, quantity: count(lines, line.sku) - count(held, line.sku) }))
    .filter(({ quantity }) => quantity > 0);
}

export function useUnits(order: Order) {
  const words = useWords();
  const lines = freeLines(order);
  const [counts, setCounts] = useState(
    () => new Map(lines.length === 1 ? lines.map((it) => [it.sku, it.quantity]) : []),
  );
  const fields = (
    <fieldset className="picks">
      <legend>{words.whichItems}</legend>
      {lines.map(({ sku, name, options, quantity }) => {
        const count = counts.get(sku) ?? 0;
        const setCount = (count: number) => setCounts(new Map(counts).set(sku, count));
        return (
          <div key={sku} className="pick">
            <label>
              <input type="checkbox" checked={count > 0} onChange={() => setCount(count > 0 ? 0 : quantity)} />
              <span className="tile-text">
                {name}
                <span className="subtle">{`${optionsText(options)} × ${quantity}`}</span>
              </span>
            </label>
            {count > 0 && quantity > 1 && <Stepper value={count} most={quantity} onChange={setCount} />}
          </div>
        );
      })}
    </fieldset>
  );
  const units = Array.from(counts, ([sku, quantity]) => ({ sku, quantity })).filter(({ quantity }) => quantity > 0);
  return { units, fields };
}

/** Picks one of an order's refunds or returns. The only one is picked already. */
export function useOneOf<T extends { id: string }>(question: string, items: T[], describe: (item: T) => string) {
  const [id, setId] = useState(items.length === 1 ? items[0]?.id : undefined);
  const choices = items.map((item) => ({ id: item.id, label: describe(item) }));
  const fields = <Choices name={question} className="stacked" choices={choices} chosen={id} onChoose={setId} />;
  return { chosen: items.find((item) => item.id === id), fields };
}

export function WithAccount({ children }: { children(account: Customer): ReactNode }) {
  const client = useCustomerActions()?.client;
  return client && <Fetched load={() => client.get<Customer>("/v1/account")}>{children}</Fetched>;
}

interface MethodsProps {
  question: string;
  /** The wording of leaving it to the way that the order was paid, if that is an answer. */
  usual?: string;
  only?(method: PaymentMethod): boolean;
  currency: string;
  chosen?: string;
  onChoose(method?: string): void;
}

export function Methods({ question, usual, only = () => true, currency, chosen, onChoose }: MethodsProps) {
  const words = useWords();
  const { money } = useFormat();
  const methodName = useMethodName();
  const describe = (method: PaymentMethod) => ({
    id: method.id,
    label: joined(methodName(method), method.balance != null && words.balance(money(method.balance, currency))),
  });
  return (
    <WithAccount>
      {({ payment_methods }) => {
        const others = payment_methods.filter(only).map(describe);
        if (others.length === 0) return !usual && <p className="callout waiting">{words.noOtherMethod}</p>;
        return (
          <Choices
            name={question}
            choices={usual ? [{ id: "", label: usual }, ...others] : others}
            chosen={chosen ?? ""}
            onChoose={(id) => onChoose(id || undefined)}
          />
        );
      }}
    </WithAccount>
  );
}
