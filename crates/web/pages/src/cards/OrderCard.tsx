/** An order as it was when its message was written. The first one to be shown loads this module. */
import type { ReactNode } from "react";
import type { Order } from "../api/types";
import { useFormat } from "../i18n/format";
import { Badge, type Tone } from "../ui/display";
import { useCustomerActions } from "./actions";
import { offersOf } from "./kinds";
import { OrderButton } from "./OrderButton";
import { PayLinks } from "./PayLinks";
import { AddressFact, Fact, joined, Lines, Sums } from "./parts";
import { Parcel, RefundProgress, ReturnProgress } from "./progress";
import { useWords } from "./words";

const TONES: Record<Order["status"], Tone> = {
  pending: "waiting",
  shipped: "info",
  delivered: "good",
  cancelled: "neutral",
};

function Due({ order }: { order: Order }) {
  const words = useWords();
  const format = useFormat();
  const dueAt = order.payments.find(({ status }) => status === "due")?.due_at;
  return (
    <div className="callout waiting">
      <strong>{joined(words.due, format.money(order.due, order.currency))}</strong>
      <p>
        {joined(dueAt && words.payBy(format.dateAndTime(dueAt)), order.status === "pending" && words.shipsOncePaid)}
      </p>
      <PayLinks order={order} />
    </div>
  );
}

/** The likeliest wish has a button of its own, and the rest are one press away. */
function Offers({ order }: { order: Order }) {
  const words = useWords();
  const format = useFormat();
  const [first, ...others] = offersOf(order);
  if (!useCustomerActions() || !first) return null;
  return (
    <div className="offers">
      <OrderButton number={order.number} kind={first.kind} />
      {others.length > 0 && <OrderButton number={order.number} />}
      {first.until && <p className="subtle">{words.until(format.date(first.until))}</p>}
    </div>
  );
}

/** `help` is offered beside a parcel that is overdue. */
export function OrderCard({ order, help }: { order: Order; help?: ReactNode }) {
  const words = useWords();
  const format = useFormat();
  const { lines, currency } = order;
  return (
    <article className="card order" aria-label={words.order(order.number)}>
      <div className="card-head">
        <div>
          <h2>{words.order(order.number)}</h2>
          <p className="subtle">{words.placed(format.date(order.placed_at))}</p>
        </div>
        <Badge tone={TONES[order.status]}>{words.orderStatus[order.status]}</Badge>
      </div>
      <Lines lines={lines} currency={currency} />
      <Sums {...order} total={{ name: words.total, amount: order.total }} />
      {order.due > 0 && <Due order={order} />}
      <dl className="facts">
        {order.replaces && <Fact name={words.replaces}>{words.order(order.replaces)}</Fact>}
        {order.status === "pending" && order.address.line1 && (
          <AddressFact name={words.address} address={order.address} />
        )}
        {order.shipments.map((shipment) => (
          <Parcel key={shipment.tracking} order={order} shipment={shipment} />
        ))}
        {order.delivered_at && <Fact name={words.delivered}>{format.date(order.delivered_at)}</Fact>}
      </dl>
      {order.shipments.some(({ overdue }) => overdue) && (
        <div className="callout waiting">
          <p>{words.overdue}</p>
          {help}
        </div>
      )}
      {order.returns.map((each) => (
        <ReturnProgress key={each.id} order={order} sentBack={each} />
      ))}
      {order.refunds.map((refund) => (
        <RefundProgress key={refund.id} refund={refund} />
      ))}
      <Offers order={order} />
    </article>
  );
}
