import { ChevronRight } from "lucide-react";
import { useEffect, useState } from "react";
import type { AuditEntry, Staff, Ticket } from "../api/types";
import { usePages } from "../api/usePages";
import { Fact } from "../cards/parts";
import { useFormat } from "../i18n/format";
import { Badge, PagedList, type Tone } from "../ui/display";
import { useStore } from "../ui/store";
import { client } from "./session";
import type { StaffThread } from "./thread";
import { useWords } from "./words";

const TONES: Record<AuditEntry["status"], Tone> = {
  ok: "good",
  refused: "waiting",
  failed: "bad",
  started: "info",
  interrupted: "neutral",
};

function AuditRow({ entry }: { entry: AuditEntry }) {
  const words = useWords();
  const format = useFormat();
  const [open, setOpen] = useState(false);
  const took = typeof entry.duration_ms === "number" && `${Math.round(entry.duration_ms)} ms`;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight aria-hidden />
        <span className="tile-text">
          <code className="one-line">{entry.action}</code>
          <span className="subtle">
            {[format.time(entry.at), entry.actor_name ?? words.actors[entry.actor], took].filter(Boolean).join(" · ")}
          </span>
        </span>
        <Badge tone={TONES[entry.status]}>{words.auditStatus[entry.status]}</Badge>
      </summary>
      {open && (
        <dl>
          <Fact name={words.arguments}>
            <pre>{JSON.stringify(entry.arguments, null, 2)}</pre>
          </Fact>
          <Fact name={words.result}>
            <pre>{JSON.stringify(entry.result, null, 2)}</pre>
          </Fact>
        </dl>
      )}
    </details>
  );
}

export function Details({ ticket, thread, staff }: { ticket: Ticket; thread: StaffThread; staff: Staff }) {
  const words = useWords();
  const format = useFormat();
  const audit = usePages<AuditEntry>(client, `${thread.path}/audit`, staff.id);
  const newest = useStore(thread).messages.at(-1)?.seq;
  const { refresh } = audit;
  useEffect(() => {
    if (newest) void refresh();
  }, [newest, refresh]);

  return (
    <div className="details">
      <h3 className="eyebrow">{words.summary}</h3>
      <p className="summary plain">{ticket.summary || words.noSummary}</p>
      <dl className="facts">
        <Fact name={words.customer}>{[ticket.customer_name, ticket.customer].filter(Boolean).join(" · ")}</Fact>
        <Fact name={words.opened}>{format.moment(ticket.created_at)}</Fact>
        {ticket.assignee && <Fact name={words.assignee}>{ticket.assignee.name}</Fact>}
      </dl>
      <h3 className="eyebrow">{words.audit}</h3>
      <PagedList pages={audit} className="audit" empty={<p className="subtle">{words.noAudit}</p>}>
        {(entry) => <AuditRow entry={entry} />}
      </PagedList>
    </div>
  );
}
