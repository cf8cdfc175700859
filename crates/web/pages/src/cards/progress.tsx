/** How far an order's parcels, returns and refunds have come. */
import type { ReactNode } from "react";
import type { Order, Refund, Return, Shipment, Units } from "../api/types";
import { useFormat } from "../i18n/format";
import { Badge, type Tone } from "../ui/display";
import { OutsideLink } from "../ui/OutsideLink";
import { Fact, InstructionFacts, joined, optionsText } from "./parts";
import { useWords } from "./words";

const TONES: Record<Refund["status"] | Return["status"], Tone> = {
  pending_review: "waiting",
  handed_off: "waiting",
  open: "waiting",
  approved: "info",
  refunded: "good",
  completed: "good",
  rejected: "bad",
  failed: "bad",
  cancelled: "neutral",
  withdrawn: "neutral",
  expired: "neutral",
};

export function unitsText(order: Order, { sku, quantity }: Units): string {
  const line = order.lines.find((each) => each.sku === sku);
  return `${line ? joined(line.name, optionsText(line.options)) : sku} × ${quantity}`;
}

export function Parcel({ order, shipment }: { order: Order; shipment: Shipment }) {
  const words = useWords();
  const format = useFormat();
  const { tracking, carrier, url, expected_at, delivered_at, overdue, lines = [] } = shipment;
  return (
    <>
      <Fact name={words.tracking}>
        {carrier} <OutsideLink href={url}>{tracking}</OutsideLink>
        {lines.map((units) => (
          <p key={units.sku} className="subtle">
            {unitsText(order, units)}
          </p>
        ))}
      </Fact>
      {expected_at && !delivered_at && order.status !== "delivered" && (
        <Fact name={words.expected}>{joined(format.date(expected_at), overdue && words.late)}</Fact>
      )}
    </>
  );
}

function Progress({ title, badge, children }: { title: string; badge: ReactNode; children: ReactNode }) {
  return (
    <div className="progress">
      <div className="card-head">
        <h3>{title}</h3>
        {badge}
      </div>
      <dl className="facts">{children}</dl>
    </div>
  );
}

function Why({ about: { fault, reason, note } }: { about: Refund | Return }) {
  const words = useWords();
  const why = joined(...new Set([fault && words.faults[fault], reason]));
  return (
    <>
      {why && <Fact name={words.reason}>{why}</Fact>}
      {note && (
        <Fact name={words.staffNote} className="plain">
          {note}
        </Fact>
      )}
    </>
  );
}

export function RefundProgress({ refund }: { refund: Refund }) {
  const words = useWords();
  const { money } = useFormat();
  return (
    <Progress
      title={joined(words.refund, money(refund.amount, refund.currency))}
      badge={<Badge tone={TONES[refund.status]}>{words.refundStatus[refund.status]}</Badge>}
    >
      <Why about={refund} />
    </Progress>
  );
}

export function ReturnProgress({ order, sentBack }: { order: Order; sentBack: Return }) {
  const words = useWords();
  const { money } = useFormat();
  const { kind, status, lines, balance, currency, instructions, tracking, new_order } = sentBack;
  const { charge, refund } = words.timings.goodsBack;
  return (
    <Progress title={words.returnKinds[kind]} badge={<Badge tone={TONES[status]}>{words.returnStatus[status]}</Badge>}>
      <Fact name={words.items}>
        {lines.map((line) => (
          <p key={`${line.sku} ${line.new_sku}`}>{unitsText(order, line)}</p>
        ))}
        {sentBack.keep_items && <p className="subtle">{words.keepItems}</p>}
      </Fact>
      <Why about={sentBack} />
      {status === "open" && balance !== 0 && (
        <Fact name={balance > 0 ? words.youPay : words.youGetBack}>
          <p>{money(Math.abs(balance), currency)}</p>
          <p className="subtle">{balance > 0 ? charge : refund}</p>
        </Fact>
      )}
      {instructions && !tracking && <InstructionFacts how={instructions} sendBy={sentBack.send_by} />}
      {tracking && <Fact name={words.tracking}>{joined(tracking.carrier, tracking.number)}</Fact>}
      {new_order && <Fact name={words.newGoods}>{words.order(new_order)}</Fact>}
    </Progress>
  );
}
