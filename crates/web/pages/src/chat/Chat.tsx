import { Info, Menu, Package, SquarePen } from "lucide-react";
import { useEffect, useState } from "react";
import { AlertsButton } from "../alerts/AlertList";
import { refreshAlerts } from "../alerts/useAlerts";
import type { Config, Conversation } from "../api/types";
import { usePages } from "../api/usePages";
import { CustomerActionsContext } from "../cards/actions";
import { Composer } from "../thread/Composer";
import { HandoffButton } from "../thread/rows";
import { Transcript } from "../thread/Transcript";
import { Button, Dialog, IconButton, LanguageSwitch } from "../ui/controls";
import { Banner, Mark, Reconnecting } from "../ui/display";
import { currentParam, navigate, useParam } from "../ui/location";
import { useStore } from "../ui/store";
import { History } from "./History";
import { customerOf, type Session } from "./identity";
import { CustomerThread } from "./thread";
import { Welcome } from "./Welcome";
import { useWords } from "./words";

/** The conversation in the address. A new one keeps its thread, and so its place, when it gains an id. */
function useThread({ client }: Session) {
  const id = useParam("conversation");
  const create = (key: number) => {
    const thread = new CustomerThread(client, id, (created) => {
      if (!currentParam("conversation")) navigate({ conversation: created }, "replaceState");
    });
    return { thread, key };
  };
  const [current, setCurrent] = useState(() => create(0));
  if (current.thread.id !== id) setCurrent(create(current.key + 1));
  useEffect(() => current.thread.open(), [current]);
  return current;
}

export function Chat({ session, config, name }: { session: Session; config: Config; name: string }) {
  const words = useWords();
  const { thread, key } = useThread(session);
  const { loaded, messages, outbox, ticket, linkProblem } = useStore(thread);
  const conversations = usePages<Conversation>(session.client, "/v1/conversations", session.token);
  const [drawerOpen, setDrawerOpen] = useState(false);
  const demoCustomer = config.demo?.customers.find(({ id }) => id === customerOf(session));
  const status = ticket?.status ?? "closed";
  const presence = { open: words.inQueue, assigned: words.withStaff(ticket?.assignee), closed: words.assistant };
  const askPlaceholder = config.model ? words.placeholder : words.placeholderNoModel;

  // The list shows a conversation's title, which is its first message, and whether it is with staff.
  const listed = messages.length > 0 && `${thread.id} ${status} ${messages.some(({ role }) => role === "customer")}`;
  const { refresh } = conversations;
  useEffect(() => {
    if (listed) void refresh();
  }, [listed, refresh]);

  // A notice with a product tells of an alert that waits no longer.
  const fired = messages.findLast(({ role, cards }) => role === "notice" && cards?.[0]?.type === "product");
  useEffect(() => {
    if (fired) void refreshAlerts(session.client);
  }, [fired, session]);

  function show(id: string | null) {
    navigate({ conversation: id });
    setDrawerOpen(false);
  }

  const history = (
    <History conversations={conversations} current={thread.id} demoCustomer={demoCustomer} onShow={show} />
  );
  return (
    <div className="chat">
      <aside className="sidebar">
        <div className="brand">
          <Mark />
          <strong>{name}</strong>
        </div>
        {history}
      </aside>
      {drawerOpen && (
        <Dialog look="drawer" title={name} onClose={() => setDrawerOpen(false)}>
          {history}
        </Dialog>
      )}
      <main className="pane">
        <header className="bar">
          <IconButton
            className="narrow-only"
            icon={Menu}
            label={words.conversations}
            onClick={() => setDrawerOpen(true)}
          />
          <div className="bar-title">
            <h1>
              <span className="narrow-only">{name}</span>
              <span className="wide-only">{words.support}</span>
            </h1>
            {(config.model || status !== "closed") && (
              <p className="presence" data-ticket={status}>
                {presence[status]}
              </p>
            )}
          </div>
          <LanguageSwitch />
          <CustomerActionsContext value={thread}>
            <AlertsButton />
          </CustomerActionsContext>
          <IconButton
            className="narrow-only"
            icon={SquarePen}
            label={words.newConversation}
            onClick={() => show(null)}
          />
        </header>
        {linkProblem && <Reconnecting />}
        {!config.model && (
          <Banner tone="info" icon={Info}>
            {words.noModel}
          </Banner>
        )}
        <CustomerActionsContext key={key} value={thread}>
          {loaded && messages.length + outbox.length === 0 ? (
            <Welcome
              name={demoCustomer?.name}
              suggestions={config.demo?.suggestions}
              latest={conversations.items?.find(({ last_seq }) => last_seq > 0)}
              onAsk={(text) => thread.send(text)}
              onShow={show}
            />
          ) : (
            <Transcript thread={thread} side="customer" />
          )}
          {loaded && (
            <div className="dock column">
              <div className="buttons">
                <Button look="chip" icon={Package} onClick={() => thread.send(words.myOrders)}>
                  {words.myOrders}
                </Button>
                {status === "closed" && <HandoffButton />}
              </div>
              <Composer
                scope={`${session.token} ${thread.id}`}
                placeholder={status === "assigned" ? words.placeholderStaff : askPlaceholder}
                maxChars={config.max_message_chars}
                onSend={(text) => thread.send(text)}
              />
            </div>
          )}
        </CustomerActionsContext>
      </main>
    </div>
  );
}
