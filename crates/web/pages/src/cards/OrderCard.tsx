import { Fragment, useState } from "react";
import type { Order } from "../api/types";
import { useFormat } from "../i18n/format";
import { Button, Dialog } from "../ui/controls";
import { Badge, type Tone } from "../ui/display";
import { OutsideLink } from "../ui/OutsideLink";
import { usePropose } from "./actions";
import { KINDS } from "./kinds";
import { Bill, Fact, sum } from "./parts";
import { useWords } from "./words";

const TONES: Record<Order["status"], Tone> = {
  pending: "waiting",
  shipped: "info",
  delivered: "good",
  cancelled: "neutral",
};

function OrderAction({ order, allowed: { kind, until } }: { order: Order; allowed: Order["allowed"][number] }) {
  const words = useWords();
  const format = useFormat();
  const propose = usePropose();
  const [asking, setAsking] = useState(false);
  const { icon, OrderForm } = KINDS[kind];
  if (!propose || !OrderForm) return null;
  return (
    <div className="card-foot">
      <span className="subtle">{until && words.until(format.date(until))}</span>
      <Button icon={icon} onClick={() => setAsking(true)}>
        {words.kinds[kind].start}
      </Button>
      {asking && (
        <Dialog title={words.kinds[kind].start} onClose={() => setAsking(false)}>
          <OrderForm order={order} onSubmit={(draft) => propose(draft).then(() => setAsking(false))} />
        </Dialog>
      )}
    </div>
  );
}

export function OrderCard({ order }: { order: Order }) {
  const words = useWords();
  const format = useFormat();
  const due = sum(order.payments.filter(({ status }) => status === "due").map(({ amount }) => amount));
  return (
    <article className="card order" aria-label={words.order(order.number)}>
      <div className="card-head">
        <div>
          <h2>{words.order(order.number)}</h2>
          <p className="subtle">{words.placed(format.date(order.placed_at))}</p>
        </div>
        <Badge tone={TONES[order.status]}>{words.orderStatus[order.status]}</Badge>
      </div>
      <Bill bill={order} totalName={words.total} />
      <dl className="facts">
        {due > 0 && order.status !== "cancelled" && <Fact name={words.due}>{format.money(due, order.currency)}</Fact>}
        {order.shipments.map(({ tracking, carrier, url, expected_at }) => (
          <Fragment key={tracking}>
            <Fact name={words.tracking}>
              {carrier} <OutsideLink href={url}>{tracking}</OutsideLink>
            </Fact>
            {expected_at && order.status === "shipped" && <Fact name={words.expected}>{format.date(expected_at)}</Fact>}
          </Fragment>
        ))}
        {order.delivered_at && <Fact name={words.delivered}>{format.date(order.delivered_at)}</Fact>}
        {order.refunds.map(({ id, amount, status }) => (
          <Fact key={id} name={words.refund}>
            {`${format.money(amount, order.currency)} · ${words.refundStatus[status]}`}
          </Fact>
        ))}
      </dl>
      {order.allowed.map((allowed) => (
        <OrderAction key={allowed.kind} order={order} allowed={allowed} />
      ))}
    </article>
  );
}
