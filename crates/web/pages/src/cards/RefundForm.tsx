import { useState } from "react";
import { Choices } from "../ui/Choices";
import { Button } from "../ui/controls";
import { Alert } from "../ui/display";
import { useAction } from "../ui/hooks";
import type { OrderFormProps } from "./kinds";
import { useWords } from "./words";

const MAX_DETAILS_CHARS = 400;

const CAUSES = [
  { id: "unwanted" },
  { id: "damaged", fault: "damaged" },
  { id: "wrong_item", fault: "wrong_item" },
  { id: "missing", fault: "missing" },
  { id: "other" },
] as const;

export function RefundForm({ order, onSubmit }: OrderFormProps) {
  const words = useWords();
  const { run, busy, problem } = useAction();
  const [chosen, setChosen] = useState<string>();
  const [details, setDetails] = useState("");
  // Goods that have not left cannot be at fault.
  const causes = CAUSES.filter((each) => order.status !== "pending" || !("fault" in each));
  const cause = causes.find(({ id }) => id === chosen);
  const fault = cause && "fault" in cause ? cause.fault : undefined;
  const reason = [cause && cause.id !== "other" && words.causes[cause.id], details.trim()].filter(Boolean).join(" · ");
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => onSubmit({ kind: "refund", order: order.number, reason, fault }));
      }}
    >
      <p className="subtle">{words.order(order.number)}</p>
      <Choices
        name={words.whyRefund}
        choices={causes.map(({ id }) => ({ id, label: words.causes[id] }))}
        chosen={chosen}
        onChoose={setChosen}
      />
      <label className="field">
        {words.details}
        <textarea
          rows={3}
          maxLength={MAX_DETAILS_CHARS}
          value={details}
          onChange={(event) => setDetails(event.target.value)}
        />
      </label>
      {problem && <Alert problem={problem} />}
      <Button type="submit" look="primary" busy={busy} disabled={!reason}>
        {words.review}
      </Button>
    </form>
  );
}
