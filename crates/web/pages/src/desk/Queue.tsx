import { Inbox } from "lucide-react";
import { useEffect } from "react";
import type { Staff, Ticket } from "../api/types";
import { usePages } from "../api/usePages";
import { useFormat } from "../i18n/format";
import { Badge, Monogram, PagedList, Placeholder, type Tone } from "../ui/display";
import { useNow } from "../ui/hooks";
import { navigate, useParam } from "../ui/location";
import { useOnTicketChange } from "./live";
import { client } from "./session";
import { useWords } from "./words";

const QUEUES = ["open", "mine", "all", "closed"] as const;
type QueueName = (typeof QUEUES)[number];

const TONES: Record<Ticket["status"], Tone> = { open: "waiting", assigned: "good", closed: "neutral" };

export function customerName(ticket: Ticket): string {
  return ticket.customer_name ?? ticket.customer;
}

export function TicketBadge({ ticket }: { ticket: Ticket }) {
  return <Badge tone={TONES[ticket.status]}>{useWords().status[ticket.status]}</Badge>;
}

function useQueue(queue: QueueName, staff: Staff) {
  const pages = usePages<Ticket>(client, `/v1/desk/tickets?queue=${queue}`, staff.id);
  useOnTicketChange(pages.refresh);
  const count = pages.items?.length ? `${pages.items.length}${pages.loadMore ? "+" : ""}` : undefined;
  return { pages, count };
}

/** The queues that call for work show their length, whichever is open. */
function Count({ queue, staff }: { queue: QueueName; staff: Staff }) {
  const { desk } = useWords();
  const { count } = useQueue(queue, staff);
  useEffect(() => {
    if (queue === "open") document.title = count ? `(${count}) ${desk}` : desk;
  }, [queue, count, desk]);
  return count && <span className="count">{count}</span>;
}

export function Queue({ staff, current }: { staff: Staff; current: string | null }) {
  const words = useWords();
  const format = useFormat();
  const now = useNow(15_000);
  const asked = useParam("queue");
  const queue = QUEUES.find((name) => name === asked) ?? "open";
  const { pages } = useQueue(queue, staff);
  return (
    <nav className="queue" aria-label={words.tickets}>
      <div className="tabs">
        {QUEUES.map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === queue}
            onClick={() => navigate({ queue: name }, "replaceState")}
          >
            {words.queues[name]}
            {(name === "open" || name === "mine") && <Count queue={name} staff={staff} />}
          </button>
        ))}
      </div>
      <PagedList pages={pages} className="entries" empty={<Placeholder icon={Inbox} text={words.emptyQueues[queue]} />}>
        {(ticket) => (
          <button
            type="button"
            className="entry ticket"
            aria-current={ticket.id === current}
            onClick={() => navigate({ ticket: ticket.id })}
          >
            <Monogram name={customerName(ticket)} />
            <strong className="one-line">{customerName(ticket)}</strong>
            <time className="subtle" dateTime={ticket.created_at}>
              {format.ago(ticket.created_at, now)}
            </time>
            <span className="ticket-summary">{ticket.summary || words.noSummary}</span>
            <span className="ticket-state subtle">
              <TicketBadge ticket={ticket} />
              {ticket.assignee?.name}
            </span>
          </button>
        )}
      </PagedList>
    </nav>
  );
}
