import { ArrowLeft, Check, Hand, PanelRight, Undo2 } from "lucide-react";
import { useEffect, useState } from "react";
import useSWR from "swr";
import type { Problem } from "../api/client";
import type { Staff, Ticket, TicketView } from "../api/types";
import { Composer } from "../thread/Composer";
import { Transcript } from "../thread/Transcript";
import { Button, Dialog, IconButton } from "../ui/controls";
import { Alert, Failure, Loading } from "../ui/display";
import { useAction } from "../ui/hooks";
import { navigate } from "../ui/location";
import { Details } from "./Details";
import { useOnTicketChange } from "./live";
import { customerName, TicketBadge } from "./Queue";
import { client } from "./session";
import { StaffThread } from "./thread";
import { useWords } from "./words";

export function TicketPane({ id, staff, maxChars }: { id: string; staff: Staff; maxChars: number }) {
  const words = useWords();
  const path = `/v1/desk/tickets/${encodeURIComponent(id)}`;
  const [thread] = useState(() => new StaffThread(path));
  const [detailsOpen, setDetailsOpen] = useState(false);
  const { run, busy, problem } = useAction();
  const {
    data: ticket,
    error,
    mutate,
  } = useSWR<Ticket, Problem>([path, staff.id], async () => (await client.get<TicketView>(path)).ticket, {
    dedupingInterval: 0,
  });
  useOnTicketChange(mutate);
  useEffect(() => thread.open(), [thread]);

  const back = (
    <IconButton
      className="narrow-only"
      icon={ArrowLeft}
      label={words.back}
      onClick={() => navigate({ ticket: null })}
    />
  );
  if (!ticket) {
    return (
      <div className="pane">
        <div className="bar narrow-only">{back}</div>
        {error ? <Failure problem={error} onRetry={() => mutate()} /> : <Loading />}
      </div>
    );
  }

  const act = (action: "claim" | "release" | "close") =>
    run(async () => {
      await mutate(client.post<Ticket>(`${path}/${action}`));
      if (action === "claim") navigate({ queue: "mine" }, "replaceState");
    });
  const mine = ticket.status === "assigned" && ticket.assignee?.id === staff.id;
  const mayEnd = mine || (ticket.status === "assigned" && staff.role !== "agent");
  const whyNoReply = {
    open: words.claimFirst,
    assigned: words.heldBy(ticket.assignee?.name ?? ""),
    closed: words.isClosed,
  };
  const details = <Details ticket={ticket} thread={thread} staff={staff} />;

  return (
    <>
      <div className="pane">
        <div className="bar">
          {back}
          <div className="bar-title ticket-title">
            <h2 className="one-line">{customerName(ticket)}</h2>
            <TicketBadge ticket={ticket} />
          </div>
          <IconButton
            className="details-toggle"
            icon={PanelRight}
            label={words.details}
            onClick={() => setDetailsOpen(true)}
          />
        </div>
        <Transcript thread={thread} side="staff" customerName={customerName(ticket)} />
        <div className="dock column">
          {problem && <Alert problem={problem} />}
          {mayEnd && (
            <div className="buttons">
              <Button look="chip" icon={Check} onClick={() => act("close")}>
                {words.close}
              </Button>
              <Button look="chip" icon={Undo2} onClick={() => act("release")}>
                {words.release}
              </Button>
            </div>
          )}
          {mine ? (
            <Composer
              scope={`${staff.id} ${id}`}
              placeholder={words.reply}
              maxChars={maxChars}
              onSend={(text) => thread.send(text)}
            />
          ) : (
            <div className="no-reply">
              <p>{whyNoReply[ticket.status]}</p>
              {ticket.status === "open" && (
                <Button look="primary" icon={Hand} busy={busy} onClick={() => act("claim")}>
                  {words.claim}
                </Button>
              )}
            </div>
          )}
        </div>
      </div>
      <section className="side-panel" aria-label={words.details}>
        {details}
      </section>
      {detailsOpen && (
        <Dialog title={words.details} onClose={() => setDetailsOpen(false)}>
          {details}
        </Dialog>
      )}
    </>
  );
}
