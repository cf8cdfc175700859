/** The forms behind an order's buttons, loaded when first opened. Each only makes a card to confirm. */
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ComponentType, useEffect, useRef } from "react";
import type { DraftRequest, Order } from "../../api/types";
import { useFormat } from "../../i18n/format";
import { Button } from "../../ui/controls";
import { usePropose } from "../actions";
import { KINDS, type OrderKind, offersOf } from "../kinds";
import { useWords as useCardWords } from "../words";
import { AddressForm } from "./AddressForm";
import type { FormProps } from "./fields";
import { CancelForm, PaymentForm } from "./pending";
import { ClaimForm, RefundForm, WithdrawRefundForm } from "./refunds";
import { ReturnForm, TrackForm, WithdrawReturnForm } from "./returns";
import { ChangeItemsForm, ExchangeForm } from "./SwapForm";
import { useWords } from "./words";
import "./forms.css";

const FORMS: Record<OrderKind, ComponentType<FormProps>> = {
  cancel_order: CancelForm,
  change_address: AddressForm,
  change_payment: PaymentForm,
  change_items: ChangeItemsForm,
  refund: RefundForm,
  withdraw_refund: WithdrawRefundForm,
  return_items: ReturnForm,
  exchange_items: ExchangeForm,
  replace_items: ClaimForm,
  track_return: TrackForm,
  withdraw_return: WithdrawReturnForm,
};

interface Props {
  order: Order;
  kind?: OrderKind;
  onChoose(kind?: OrderKind): void;
  onDone(): void;
}

export function OrderForms({ order, kind, onChoose, onDone }: Props) {
  const words = useWords();
  const cardWords = useCardWords();
  const format = useFormat();
  const propose = usePropose();
  const offers = offersOf(order);
  const chosen = offers.find((offer) => offer.kind === kind);
  const Form = chosen && FORMS[chosen.kind];
  const until = (time?: string | null) => time && cardWords.until(format.date(time));

  // The button that was pressed has gone, and the keyboard's focus would go with it.
  const step = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs for each step
  useEffect(() => step.current?.focus(), [kind]);

  async function submit(...drafts: DraftRequest[]) {
    for (const draft of drafts) await propose?.(draft);
    onDone();
  }

  return (
    <div className="form step" ref={step} tabIndex={-1}>
      {Form ? (
        <>
          <div className="card-foot">
            <p className="subtle tile-text">
              <span>{cardWords.order(order.number)}</span>
              <span>{until(chosen.until)}</span>
            </p>
            {offers.length > 1 && (
              <Button look="quiet" icon={ChevronLeft} onClick={() => onChoose()}>
                {words.otherOptions}
              </Button>
            )}
          </div>
          <Form order={order} onSubmit={submit} />
        </>
      ) : (
        <>
          {(kind || offers.length === 0) && <p className="callout waiting">{words.noLonger}</p>}
          <ul className="menu">
            {offers.map((offer) => {
              const { icon: Icon } = KINDS[offer.kind];
              return (
                <li key={offer.kind}>
                  <button type="button" className="tile" onClick={() => onChoose(offer.kind)}>
                    <Icon aria-hidden />
                    <span className="tile-text">
                      <strong>{cardWords.kinds[offer.kind].start}</strong>
                      <span className="subtle">{words.hints[offer.kind]}</span>
                      <span className="subtle">{until(offer.until)}</span>
                    </span>
                    <ChevronRight aria-hidden />
                  </button>
                </li>
              );
            })}
          </ul>
        </>
      )}
    </div>
  );
}
