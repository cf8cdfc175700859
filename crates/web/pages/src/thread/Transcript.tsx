import { ArrowDown } from "lucide-react";
import { Fragment, memo, useLayoutEffect } from "react";
import type { Message } from "../api/types";
import { useFormat } from "../i18n/format";
import { Button, IconButton } from "../ui/controls";
import { Alert, Failure, Loading } from "../ui/display";
import { useAction } from "../ui/hooks";
import { useStore } from "../ui/store";
import { MessageRow, OutgoingRow, ReplyRow, type Side } from "./rows";
import { isAnswering, type ThreadState } from "./state";
import type { Thread } from "./thread";
import { useScrolling } from "./useScrolling";
import { useWords } from "./words";
import "./thread.css";

const SAME_BREATH_MS = 3 * 60_000;

interface Props {
  thread: Thread;
  /** Who is reading. */
  side: Side;
  customerName?: string | null;
}

function dayOf(message?: Message): string | undefined {
  return message && new Date(message.created_at).toDateString();
}

function continues(before: Message | undefined, message: Message): boolean {
  if (before?.role !== message.role || before.author !== message.author) return false;
  return Date.parse(message.created_at) - Date.parse(before.created_at) < SAME_BREATH_MS;
}

type HistoryProps = Omit<Props, "thread"> & Pick<ThreadState, "messages" | "draftUpdates"> & { personAsked: boolean };

/** Kept apart from the reply being written, so that a delta costs the same however long the history is. */
const History = memo(function History({ messages, draftUpdates, personAsked, ...reader }: HistoryProps) {
  const format = useFormat();
  return messages.map((message, index) => (
    <Fragment key={message.seq}>
      {dayOf(message) !== dayOf(messages[index - 1]) && <p className="day">{format.date(message.created_at)}</p>}
      <MessageRow
        {...reader}
        message={message}
        continues={continues(messages[index - 1], message)}
        draftUpdate={message.draft ? draftUpdates[message.draft.id] : undefined}
        personAsked={personAsked}
      />
    </Fragment>
  ));
});

function Loaded({ thread, state, ...reader }: Props & { state: ThreadState }) {
  const words = useWords();
  const { messages, outbox, hasOlder, ticket } = state;
  const older = useAction();
  const loadOlder = () => older.run(() => thread.loadOlder());
  const { scroller, onScroll, away, toEnd } = useScrolling(messages[0]?.seq, () => {
    if (hasOlder && !older.problem) void loadOlder();
  });

  // What the reader just did, they want to see, wherever they had scrolled to.
  useLayoutEffect(() => {
    if (state.ownActions > 0) toEnd();
  }, [state.ownActions, toEnd]);

  return (
    <div className="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus */}
      <section className="scroller" ref={scroller} onScroll={onScroll} tabIndex={0} aria-label={words.transcript}>
        <div className="column">
          {hasOlder && (
            <div className="older">
              <Button look="quiet" busy={older.busy} onClick={loadOlder}>
                {words.older}
              </Button>
              {older.problem && <Alert problem={older.problem} />}
            </div>
          )}
          <div role="log" aria-live={older.busy ? "off" : "polite"}>
            <History
              {...reader}
              messages={messages}
              draftUpdates={state.draftUpdates}
              personAsked={ticket?.status === "open" || ticket?.status === "assigned"}
            />
          </div>
          {outbox.map((outgoing) => (
            <OutgoingRow key={outgoing.client_id} outgoing={outgoing} side={reader.side} thread={thread} />
          ))}
          {isAnswering(state) && <ReplyRow reply={state.reply} side={reader.side} />}
        </div>
      </section>
      {away && <IconButton className="to-latest" icon={ArrowDown} label={words.latest} onClick={toEnd} />}
    </div>
  );
}

export function Transcript(props: Props) {
  const state = useStore(props.thread);
  if (state.loadProblem) return <Failure problem={state.loadProblem} onRetry={() => props.thread.load()} />;
  return state.loaded ? <Loaded {...props} state={state} /> : <Loading />;
}
