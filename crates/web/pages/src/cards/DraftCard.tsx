/** The confirmation card. It shows the server's preview in full, since confirming does exactly that. */
import { CircleCheck } from "lucide-react";
import { useEffect, useState } from "react";
import type { Change, Draft, DraftStatus, Transfer } from "../api/types";
import { formatAddress, useFormat } from "../i18n/format";
import { Button } from "../ui/controls";
import { Alert, Badge, type Tone } from "../ui/display";
import { useAction, useNow } from "../ui/hooks";
import { type Decision, useCustomerActions } from "./actions";
import { KINDS } from "./kinds";
import { Bill, Fact } from "./parts";
import { useWords } from "./words";

const EXPIRY_CHECK_MS = 5_000;
/** A new card can land where "Buy" just was, and the second half of a double click must not confirm it. */
const UNARMED_MS = 600;

const TONES: Partial<Record<DraftStatus, Tone>> = { pending: "waiting", confirming: "info", confirmed: "good" };

function Changes({ draft, changes }: { draft: Draft; changes: Change[] }) {
  const words = useWords();
  const { money } = useFormat();
  function describe(change: Change): string {
    const line = draft.lines.find(({ sku }) => "sku" in change && sku === change.sku);
    const amounts = "from" in change && `${money(change.from, draft.currency)} → ${money(change.to, draft.currency)}`;
    return [words.changes[change.what], line?.name, amounts].filter(Boolean).join(" · ");
  }
  return (
    <div className="changes">
      <strong>{words.changed}</strong>
      <ul>
        {changes.map((change) => (
          <li key={JSON.stringify(change)}>{describe(change)}</li>
        ))}
      </ul>
    </div>
  );
}

function Transfers({ name, transfers, draft }: { name: string; transfers: Transfer[]; draft: Draft }) {
  const words = useWords();
  const { money } = useFormat();
  if (transfers.length === 0) return null;
  return (
    <Fact name={name}>
      {transfers.map(({ method, kind, label, amount }) => (
        <p key={method}>
          {label ?? words.methods[kind]}
          {amount !== draft.total && ` · ${money(amount, draft.currency)}`}
        </p>
      ))}
    </Fact>
  );
}

function Details({ draft }: { draft: Draft }) {
  const words = useWords();
  const { order, address, region, reason } = draft;
  return (
    <dl className="facts">
      {order && <Fact name={words.forOrder}>{order}</Fact>}
      {address && (
        <Fact name={words.address}>
          <p>{[address.name, address.phone].filter(Boolean).join(" · ")}</p>
          <p>{formatAddress(address)}</p>
        </Fact>
      )}
      {region && <Fact name={words.shipsFrom}>{region.name}</Fact>}
      {reason && <Fact name={words.reason}>{reason}</Fact>}
      <Transfers name={words.payWith} transfers={draft.charges} draft={draft} />
      <Transfers name={words.refundTo} transfers={draft.refunds} draft={draft} />
    </dl>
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
      <Bill bill={draft} totalName={kind.total} />
      <Details draft={draft} />
      {problem && status !== "confirmed" && status !== "confirming" && <Alert problem={problem} />}
      {status === "confirmed" && (
        <p className="outcome">
          <CircleCheck aria-hidden />
          {[kind.done, !draft.order && draft.outcome?.order].filter(Boolean).join(" · ")}
        </p>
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
