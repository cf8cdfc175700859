import { ArrowLeftRight, SquarePen } from "lucide-react";
import type { Conversation } from "../api/types";
import type { Pages } from "../api/usePages";
import { useFormat } from "../i18n/format";
import { Button, IconButton } from "../ui/controls";
import { Monogram, PagedList } from "../ui/display";
import { useNow } from "../ui/hooks";
import { signOut } from "./identity";
import { useWords } from "./words";

interface Props {
  conversations: Pages<Conversation>;
  current: string | null;
  demoCustomer?: { name: string };
  onShow(conversation: string | null): void;
}

export function History({ conversations, current, demoCustomer, onShow }: Props) {
  const words = useWords();
  const format = useFormat();
  const now = useNow(30_000);
  return (
    <>
      <Button icon={SquarePen} onClick={() => onShow(null)}>
        {words.newConversation}
      </Button>
      <nav className="history" aria-label={words.conversations}>
        <p className="eyebrow">{words.conversations}</p>
        <PagedList pages={conversations} className="entries" empty={<p className="subtle">{words.noConversations}</p>}>
          {({ id, title, ticket, updated_at }) => (
            <button type="button" className="entry" aria-current={id === current} onClick={() => onShow(id)}>
              <span className="one-line">{title ?? words.untitled}</span>
              <span className="subtle one-line">
                {format.ago(updated_at, now)}
                {ticket?.status === "open" && ` · ${words.inQueue}`}
                {ticket?.status === "assigned" && ` · ${words.withStaff(ticket.assignee)}`}
              </span>
            </button>
          )}
        </PagedList>
      </nav>
      {demoCustomer && (
        <div className="account">
          <Monogram name={demoCustomer.name} />
          <span className="tile-text">
            <strong className="one-line">{demoCustomer.name}</strong>
            <span className="subtle">{words.demo}</span>
          </span>
          <IconButton icon={ArrowLeftRight} label={words.switchCustomer} onClick={() => signOut("none")} />
        </div>
      )}
    </>
  );
}
