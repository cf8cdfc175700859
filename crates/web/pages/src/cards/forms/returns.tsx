/** Sending goods back. */
import { useState } from "react";
import type { Order, Return } from "../../api/types";
import { joined } from "../parts";
import { unitsText } from "../progress";
import { useWords as useCardWords } from "../words";
import { DraftForm, Field, type FormProps, Methods, useOneOf, useReason, useUnits } from "./fields";
import { useWords } from "./words";

export function ReturnForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const [method, setMethod] = useState<string>();
  const { units: lines, fields } = useUnits(order);
  const why = useReason(words.whyReturn, ["unwanted", "unsuitable", "other"]);
  const reason = why.reason || undefined;
  return (
    <DraftForm
      drafts={[lines.length > 0 && { kind: "return_items", order: order.number, lines, method, reason }]}
      onSubmit={onSubmit}
    >
      {fields}
      {why.fields}
      <Methods
        question={words.refundTo}
        usual={words.asPaid}
        only={({ kind }) => kind === "gift_card"}
        currency={order.currency}
        chosen={method}
        onChoose={setMethod}
      />
    </DraftForm>
  );
}

function useReturn(order: Order, statuses: Return["status"][]) {
  const { returnKinds } = useCardWords();
  return useOneOf(
    useWords().whichReturn,
    order.returns.filter(({ status }) => statuses.includes(status)),
    ({ kind, lines }) => joined(returnKinds[kind], ...lines.map((units) => unitsText(order, units))),
  );
}

export function TrackForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const { chosen, fields } = useReturn(order, ["open"]);
  const [number, setNumber] = useState("");
  const [carrier, setCarrier] = useState("");
  const parcel = { tracking: number.trim(), carrier: carrier.trim() || undefined };
  return (
    <DraftForm
      drafts={[chosen && parcel.tracking !== "" && { kind: "track_return", return: chosen.id, ...parcel }]}
      onSubmit={onSubmit}
    >
      {fields}
      <Field label={words.trackingNumber} autoComplete="off" spellCheck={false} value={number} onChange={setNumber} />
      <Field label={words.carrier} value={carrier} onChange={setCarrier} />
    </DraftForm>
  );
}

export function WithdrawReturnForm({ order, onSubmit }: FormProps) {
  const { chosen, fields } = useReturn(order, ["open", "pending_review"]);
  return (
    <DraftForm drafts={[chosen && { kind: "withdraw_return", return: chosen.id }]} onSubmit={onSubmit}>
      {fields}
    </DraftForm>
  );
}
