/** The server's own record of what happened. Its cards stay folded, but a way to pay never does. */
import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Message } from "../api/types";
import { PayLinks } from "../cards/PayLinks";
import { Button } from "../ui/controls";
import { OutsideLink } from "../ui/OutsideLink";
import { Cards } from "./Cards";
import { useWords } from "./words";

/** It ends before Chinese text, and before the punctuation of the sentence around it. */
const LINK = /(https:\/\/[!-~]*[\w/=%#-])/;

/** A checkout's address runs to hundreds of characters, so a link shows only where it leads. */
function withLinks(text: string): ReactNode[] {
  return text.split(LINK).map((part, index) =>
    index % 2 === 1 && URL.canParse(part) ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text never move
      <OutsideLink key={index} href={part}>
        {new URL(part).host}
      </OutsideLink>
    ) : (
      part
    ),
  );
}

export function Notice({ message, help }: { message: Message; help: ReactNode }) {
  const words = useWords();
  const [open, setOpen] = useState(false);
  const { text, cards = [] } = message;
  return (
    <div className="notice" data-role="notice">
      <p className="plain">{withLinks(text)}</p>
      {!open && cards.map((card) => card.type === "order" && <PayLinks key={card.order.number} order={card.order} />)}
      {cards[0] && (
        <Button look="quiet" icon={open ? ChevronUp : ChevronDown} aria-expanded={open} onClick={() => setOpen(!open)}>
          {words.unfold[cards[0].type]}
        </Button>
      )}
      {open && <Cards cards={cards} help={help} />}
      {message.offer_handoff && help}
    </div>
  );
}
