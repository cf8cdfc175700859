/** The rows of a transcript. Only a model's text is Markdown; everyone else's is shown as typed. */
import { Headset } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { DraftUpdate, Message } from "../api/types";
import { useCustomerActions } from "../cards/actions";
import { DraftCard } from "../cards/DraftCard";
import { useFormat } from "../i18n/format";
import { lookUp } from "../i18n/language";
import { Button } from "../ui/controls";
import { Alert, Mark, Monogram } from "../ui/display";
import { useAction } from "../ui/hooks";
import { Cards, offersHelp } from "./Cards";
import { Markdown } from "./Markdown";
import { Notice } from "./Notice";
import { latest, type Outgoing, type Reply } from "./state";
import type { Thread } from "./thread";
import { useWords } from "./words";

export type Side = "customer" | "staff";
type Speaker = Exclude<Message["role"], "notice">;

function Bubble({ text, markdown }: { text: string; markdown?: boolean }) {
  return (
    <div className="bubble" dir="auto">
      {markdown ? <Markdown text={text} /> : <p className="plain">{text}</p>}
    </div>
  );
}

interface RowProps {
  speaker: Speaker;
  side: Side;
  name?: string | null;
  time?: string;
  /** The row before has the same speaker. */
  continues?: boolean;
  children: ReactNode;
}

function Row({ speaker, side, name, time, continues, children }: RowProps) {
  const words = useWords();
  const format = useFormat();
  const ours = (speaker === "customer") === (side === "customer");
  const shownName = name ?? words.roles[speaker];
  return (
    <div className={`row ${ours ? "ours" : "theirs"}${continues ? " continues" : ""}`} data-role={speaker}>
      {!ours && !continues && (speaker === "assistant" ? <Mark /> : <Monogram name={shownName} />)}
      <div className="row-body">
        <p className={continues ? "unseen" : "byline"}>
          <span className={ours && side === "customer" ? "unseen" : "byline-name"}>{shownName}</span>
          {speaker === "staff" && name && <span>{words.roles.staff}</span>}
          {time && <time dateTime={time}>{format.time(time)}</time>}
        </p>
        {children}
      </div>
    </div>
  );
}

export function HandoffButton() {
  const words = useWords();
  const actions = useCustomerActions();
  const { run, busy, problem } = useAction();
  if (!actions) return null;
  return (
    <>
      <Button look="chip" icon={Headset} busy={busy} onClick={() => run(() => actions.handOff())}>
        {words.person}
      </Button>
      {problem && <Alert problem={problem} />}
    </>
  );
}

interface MessageProps {
  message: Message;
  side: Side;
  customerName?: string | null;
  continues: boolean;
  draftUpdate?: DraftUpdate;
  personAsked: boolean;
}

export const MessageRow = memo(function MessageRow(props: MessageProps) {
  const { message, side, customerName, continues, draftUpdate, personAsked } = props;
  const { role, text, draft, cards = [] } = message;
  const draftCard = draft && <DraftCard draft={{ ...draft, ...(draftUpdate && latest(draft, draftUpdate)) }} />;
  const help = !personAsked && <HandoffButton />;
  if (role === "notice" && !draft) return <Notice message={message} help={help} />;
  const name = role === "customer" ? customerName : message.author;
  const speaker = role === "notice" ? "assistant" : role;
  return (
    <Row speaker={speaker} side={side} name={name} time={message.created_at} continues={continues}>
      {draftCard || (text && <Bubble text={text} markdown={role === "assistant" && message.source === "model"} />)}
      {cards.length > 0 && <Cards cards={cards} help={help} />}
      {message.offer_handoff && !cards.some(offersHelp) && help}
    </Row>
  );
});

export function ReplyRow({ reply, side }: { reply?: Reply; side: Side }) {
  const words = useWords();
  const doing = reply?.tool ? (lookUp(words.tools, reply.tool) ?? words.working) : words.thinking;
  return (
    <Row speaker="assistant" side={side}>
      {reply?.text && <Bubble text={reply.text} markdown />}
      {(!reply?.text || reply.tool) && (
        <p className="activity" role="status">
          <span className="dots" aria-hidden>
            <i />
            <i />
            <i />
          </span>
          {doing}
        </p>
      )}
    </Row>
  );
}

export function OutgoingRow({ outgoing, side, thread }: { outgoing: Outgoing; side: Side; thread: Thread }) {
  const words = useWords();
  return (
    <div className="row ours outgoing" data-role={side}>
      <div className="row-body">
        {!outgoing.problem && <p className="byline">{words.sending}</p>}
        <Bubble text={outgoing.text} />
        {outgoing.problem && (
          <>
            <Alert problem={outgoing.problem} />
            <div className="buttons">
              <Button look="quiet" onClick={() => thread.discard(outgoing.client_id)}>
                {words.discard}
              </Button>
              <Button look="chip" onClick={() => thread.resend(outgoing)}>
                {words.resend}
              </Button>
            </div>
          </>
        )}
      </div>
    </div>
  );
}
