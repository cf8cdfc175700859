import { ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AlertCard } from "../alerts/AlertCard";
import type { Card } from "../api/types";
import { ProductCard } from "../cards/ProductCard";
import { Button } from "../ui/controls";
import { Fetched } from "../ui/Fetched";
import { useWords } from "./words";

const CARDS_AT_FIRST = 4;

function draw(card: Card, help: ReactNode) {
  switch (card.type) {
    case "product":
      return <ProductCard key={`product ${card.product.id}`} {...card} />;
    case "order":
      return (
        <Fetched key={`order ${card.order.number}`} load={() => import("../cards/OrderCard")}>
          {({ OrderCard }) => <OrderCard order={card.order} help={help} />}
        </Fetched>
      );
    case "alert":
      return <AlertCard key={`alert ${card.alert.id}`} alert={card.alert} />;
  }
}

export function offersHelp(card: Card): boolean {
  return card.type === "order" && card.order.shipments.some(({ overdue }) => overdue);
}

export function Cards({ cards, help }: { cards: Card[]; help: ReactNode }) {
  const words = useWords();
  const [shown, setShown] = useState(CARDS_AT_FIRST);
  return (
    <>
      <div className="cards">{cards.slice(0, shown).map((card) => draw(card, help))}</div>
      {cards.length > shown && (
        <Button look="chip" icon={ChevronDown} onClick={() => setShown(cards.length)}>
          {words.more(cards.length - shown)}
        </Button>
      )}
    </>
  );
}
