/** The confirmation card. It shows the server's preview in full, since confirming does exactly that. */
import { CircleCheck } from "lucide-react";
import { useEffect, useState } from "react";
import type { Change, Draft, DraftStatus } from "../api/types";
import { useFormat } from "../i18n/format";
import { Button } from "../ui/controls";
import { Alert, Badge, type Tone } from "../ui/display";
import { useAction, useNow } from "../ui/hooks";
import { type Decision, useCustomerActions } from "./actions";
import { KINDS } from "./kinds";
import { OrderButton } from "./OrderButton";
import { Preview } from "./Preview";
import { joined } from "./parts";
import { useWords } from "./words";

const EXPIRY_CHECK_MS = 5_000;
/** A new card can land where "Buy" just was, and the second half of a double click must not confirm it. */
const UNARMED_MS = 600;

const TONES: Partial<Record<DraftStatus, Tone>> = { pending: "waiting", confirming: "info", confirmed: "good" };

function Changes({ draft, changes }: { draft: Draft; changes: Change[] }) {
  const words = useWords();
  const { money } = useFormat();
  function describe(change: Change): string {
    const line = [...draft.lines, ...(draft.new_lines ?? [])].find(({ sku }) => "sku" in change && sku === change.sku);
    const amounts = "from" in change && `${money(change.from, draft.currency)} → ${money(change.to, draft.currency)}`;
    return joined(words.changes[change.what], line?.name, amounts);
  }
  return (
    <div className="callout waiting">
      <strong>{words.changed}</strong>
      <ul>
        {changes.map((change) => (
          <li key={JSON.stringify(change)}>{describe(change)}</li>
        ))}
      </ul>
    </div>
  );
}

export function DraftCard({ draft }: { draft: Draft }) {
  const words = useWords();
  const format = useFormat();
  const actions = useCustomerActions();
  const { run, busy, problem } = useAction();
  const [pressed, setPressed] = useState<Decision>();
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), UNARMED_MS);
    return () => clearTimeout(timer);
  }, []);
  const now = useNow(draft.status === "pending" ? EXPIRY_CHECK_MS : undefined);
  const status = draft.status === "pending" && Date.parse(draft.expires_at) <= now ? "expired" : draft.status;
  const kind = words.kinds[draft.kind];
  const { icon: Icon } = KINDS[draft.kind];

  const button = (decision: Decision) => ({
    disabled: !armed,
    busy: busy && pressed === decision,
    onClick: () =>
      run(async () => {
        setPressed(decision);
        await actions?.decide(draft.id, decision);
      }),
  });

  return (
    <article className="card draft" data-status={status} aria-label={kind.title}>
      <div className="card-head">
        <Icon aria-hidden />
        <h2>{kind.title}</h2>
        <Badge tone={TONES[status] ?? "neutral"}>{words.draftStatus[status]}</Badge>
      </div>
      {draft.changes && draft.changes.length > 0 && <Changes draft={draft} changes={draft.changes} />}
      <Preview draft={draft} />
      {problem && status !== "confirmed" && status !== "confirming" && <Alert problem={problem} />}
      {status === "confirmed" && (
        <p className="outcome">
          <CircleCheck aria-hidden />
          {joined(kind.done, !draft.order && draft.outcome?.order)}
        </p>
      )}
      {status === "confirmed" && KINDS[draft.kind].money === "goodsBack" && draft.order && (
        <OrderButton number={draft.order} kind="track_return" />
      )}
      {actions && status === "confirming" && (
        <div className="card-foot">
          <p className="subtle">{words.unsure}</p>
          <Button {...button("confirm")}>{words.checkAgain}</Button>
        </div>
      )}
      {actions && status === "pending" && (
        <div className="decision">
          <Button {...button("decline")}>{words.decline}</Button>
          <Button look="primary" {...button("confirm")}>
            {kind.confirm}
          </Button>
          <p className="subtle">{words.validUntil(format.time(draft.expires_at))}</p>
        </div>
      )}
    </article>
  );
}
