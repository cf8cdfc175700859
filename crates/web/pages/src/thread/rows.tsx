/** The rows of a transcript. Only a model's text is Markdown; everyone else's is shown as typed. */
import { ChevronDown, Headset } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { Card, DraftUpdate, Message } from "../api/types";
import { useCustomerActions } from "../cards/actions";
import { DraftCard } from "../cards/DraftCard";
import { OrderCard } from "../cards/OrderCard";
import { ProductCard } from "../cards/ProductCard";
import { useFormat } from "../i18n/format";
import { lookUp } from "../i18n/language";
import { Button } from "../ui/controls";
import { Alert, Mark, Monogram } from "../ui/display";
import { useAction } from "../ui/hooks";
import { Markdown } from "./Markdown";
import { latest, type Outgoing, type Reply } from "./state";
import type { Thread } from "./thread";
import { useWords } from "./words";

export type Side = "customer" | "staff";
type Speaker = Exclude<Message["role"], "notice">;

const CARDS_AT_FIRST = 4;

function Plain({ text }: { text: string }) {
  return <p className="plain">{text}</p>;
}

function Bubble({ text, markdown }: { text: string; markdown?: boolean }) {
  return (
    <div className="bubble" dir="auto">
      {markdown ? <Markdown text={text} /> : <Plain text={text} />}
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

function Cards({ cards }: { cards: Card[] }) {
  const words = useWords();
  const [shown, setShown] = useState(CARDS_AT_FIRST);
  return (
    <>
      <div className="cards">
        {cards
          .slice(0, shown)
          .map((card) =>
            card.type === "product" ? (
              <ProductCard key={`product ${card.product.id}`} product={card.product} regions={card.regions} />
            ) : (
              <OrderCard key={`order ${card.order.number}`} order={card.order} />
            ),
          )}
      </div>
      {cards.length > shown && (
        <Button look="chip" icon={ChevronDown} onClick={() => setShown(cards.length)}>
          {words.more(cards.length - shown)}
        </Button>
      )}
    </>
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
  offerHandoff: boolean;
}

export const MessageRow = memo(function MessageRow(props: MessageProps) {
  const { message, side, customerName, continues, draftUpdate, offerHandoff } = props;
  const { role, text, draft, cards } = message;
  const draftCard = draft && <DraftCard draft={{ ...draft, ...(draftUpdate && latest(draft, draftUpdate)) }} />;
  if (role === "notice" && !draft) {
    return (
      <div className="notice" data-role="notice">
        <Plain text={text} />
        {offerHandoff && <HandoffButton />}
      </div>
    );
  }
  const name = role === "customer" ? customerName : message.author;
  const speaker = role === "notice" ? "assistant" : role;
  return (
    <Row speaker={speaker} side={side} name={name} time={message.created_at} continues={continues}>
      {draftCard || (text && <Bubble text={text} markdown={role === "assistant" && message.source === "model"} />)}
      {cards && cards.length > 0 && <Cards cards={cards} />}
      {offerHandoff && <HandoffButton />}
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
