/** Requests that staff review. */
import { useState } from "react";
import { useFormat } from "../../i18n/format";
import { Choices } from "../../ui/Choices";
import { joined } from "../parts";
import { DraftForm, type FormProps, useOneOf, useReason, useUnits } from "./fields";
import { useWords } from "./words";

const FAULTS = ["damaged", "wrong_item", "missing"] as const;

export function RefundForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const [scope, setScope] = useState("whole");
  const picked = useUnits(order);
  // Goods that have not left cannot be at fault.
  const why = useReason(words.whyRefund, ["unwanted", ...(order.status === "pending" ? [] : FAULTS), "other"]);
  const fault = FAULTS.find((each) => each === why.cause);
  const reason = (fault && why.details) || why.reason;
  const lines = scope === "some" ? picked.units : undefined;
  const ready = reason !== "" && lines?.length !== 0;
  return (
    <DraftForm drafts={[ready && { kind: "refund", order: order.number, reason, fault, lines }]} onSubmit={onSubmit}>
      {(order.lines.length > 1 || order.lines.some(({ quantity }) => quantity > 1)) && (
        <Choices
          name={words.refundWhat}
          choices={Object.entries(words.scopes).map(([id, label]) => ({ id, label }))}
          chosen={scope}
          onChoose={setScope}
        />
      )}
      {lines && picked.fields}
      {why.fields}
    </DraftForm>
  );
}

/** No window closes on a claim of faulty goods, so it offers a refund even when the order no longer lists one. */
export function ClaimForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const [remedy, setRemedy] = useState("replace_items");
  const { units: lines, fields } = useUnits(order);
  const why = useReason(words.whatIsWrong, FAULTS);
  const claim = why.cause &&
    lines.length > 0 && { order: order.number, lines, fault: why.cause, reason: why.details || why.reason };
  return (
    <DraftForm
      drafts={[claim && { kind: remedy === "refund" ? "refund" : "replace_items", ...claim }]}
      onSubmit={onSubmit}
    >
      {fields}
      {why.fields}
      <Choices
        name={words.whichRemedy}
        choices={Object.entries(words.remedies).map(([id, label]) => ({ id, label }))}
        chosen={remedy}
        onChoose={setRemedy}
      />
    </DraftForm>
  );
}

export function WithdrawRefundForm({ order, onSubmit }: FormProps) {
  const words = useWords();
  const format = useFormat();
  const { chosen, fields } = useOneOf(
    words.whichRefund,
    order.refunds.filter(({ status }) => status === "pending_review" || status === "handed_off"),
    ({ amount, currency, reason, created_at }) =>
      joined(format.money(amount, currency), reason, format.date(created_at)),
  );
  return (
    <DraftForm drafts={[chosen && { kind: "withdraw_refund", refund: chosen.id }]} onSubmit={onSubmit}>
      {fields}
    </DraftForm>
  );
}
