/** For an order that has not shipped. */
import { useState } from "react";
import { DraftForm, type FormProps, Methods, useReason } from "./fields";
import { useWords } from "./words";

export function CancelForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const { reason, fields } = useReason(words.whyCancel, ["unwanted", "mistake", "slow", "other"]);
  return (
    <DraftForm drafts={[reason !== "" && { kind: "cancel_order", order: order.number, reason }]} onSubmit={onSubmit}>
      {fields}
    </DraftForm>
  );
}

export function PaymentForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const [method, setMethod] = useState<string>();
  // After an earlier change, the order also lists the charge that is being paid back.
  const present = order.payments.length === 1 ? order.payments[0]?.method : undefined;
  return (
    <DraftForm
      drafts={[method !== undefined && { kind: "change_payment", order: order.number, method }]}
      onSubmit={onSubmit}
    >
      <Methods
        question={words.payInstead}
        only={({ id }) => id !== present}
        currency={order.currency}
        chosen={method}
        onChoose={setMethod}
      />
    </DraftForm>
  );
}
