/** What confirming a draft does. Its words hold before and after, so they never say that money has moved. */
import type { Draft, Line, Transfer } from "../api/types";
import { useFormat } from "../i18n/format";
import { KINDS } from "./kinds";
import { AddressFact, Fact, InstructionFacts, joined, Lines, Sums, sum, useMethodName } from "./parts";
import { useWords } from "./words";

function Side({ heading, lines, currency }: { heading: string; lines: Line[]; currency?: string }) {
  return (
    <div className="side">
      <h3 className="eyebrow">{heading}</h3>
      <Lines lines={lines} currency={currency} />
      {currency && <Sums lines={lines} currency={currency} />}
    </div>
  );
}

function Goods({ draft }: { draft: Draft }) {
  const words = useWords();
  const { kind, lines, new_lines = [], currency, shipping } = draft;
  const name = words.kinds[kind].total;
  const total = name ? { name, amount: draft.total } : undefined;
  if (!KINDS[kind].money) {
    return (
      <>
        <Lines lines={lines} />
        {kind === "withdraw_return" && new_lines.length > 0 && <Side heading={words.notSent} lines={new_lines} />}
        <Sums currency={currency} total={total} />
      </>
    );
  }
  if (new_lines.length === 0) {
    // Goods that were not paid for in full are worth more than what moves, which the transfers below then say.
    const worth = sum(lines.map((line) => line.total)) + shipping;
    const addsUp = lines.length === 0 || worth === draft.total;
    return (
      <>
        <Lines lines={lines} currency={currency} />
        <Sums
          lines={lines}
          shipping={shipping}
          currency={currency}
          total={addsUp ? total : { name: words.worth, amount: worth }}
        />
      </>
    );
  }
  return (
    <>
      <Side heading={kind === "exchange_items" ? words.youSend : words.insteadOf} lines={lines} currency={currency} />
      <Side heading={words.youGet} lines={new_lines} currency={currency} />
      <Sums shipping={shipping} currency={currency} total={total} />
    </>
  );
}

interface TransfersProps {
  name: string;
  transfers?: Transfer[];
  currency: string;
  when?(transfer: Transfer): string;
}

function Transfers({ name, transfers = [], currency, when }: TransfersProps) {
  const { money } = useFormat();
  const methodName = useMethodName();
  return transfers.map((transfer) => (
    <Fact key={transfer.method} name={name}>
      <p>{joined(money(transfer.amount, currency), methodName({ ...transfer, id: transfer.method }))}</p>
      {when && <p className="subtle">{when(transfer)}</p>}
    </Fact>
  ));
}

function Money({ draft }: { draft: Draft }) {
  const words = useWords();
  const { currency } = draft;
  const timing = KINDS[draft.kind].money;
  if (!timing) return null;
  const { refund } = words.timings[timing];
  const { charge, giftCharge } = words.timings[timing === "goodsBack" ? timing : "confirmed"];
  const whenCharged = ({ kind }: Transfer) => (kind === "gift_card" ? giftCharge : charge);
  return (
    <>
      <Transfers name={words.youPay} transfers={draft.charges} currency={currency} when={whenCharged} />
      <Transfers name={words.youGetBack} transfers={draft.refunds} currency={currency} when={() => refund} />
      <Transfers name={words.voided} transfers={draft.voided} currency={currency} />
    </>
  );
}

export function Preview({ draft }: { draft: Draft }) {
  const words = useWords();
  const { order, address, previous_address, region, fault, reason, tracking, instructions } = draft;
  const note = draft.kind === "cancel_order" && draft.refund ? words.endsReview : words.kinds[draft.kind].note;
  return (
    <>
      <Goods draft={draft} />
      <dl className="facts">
        {order && <Fact name={words.forOrder}>{order}</Fact>}
        {previous_address && <AddressFact name={words.oldAddress} address={previous_address} className="former" />}
        {address && <AddressFact name={previous_address ? words.newAddress : words.address} address={address} />}
        {region && <Fact name={words.shipsFrom}>{region.name}</Fact>}
        {fault && <Fact name={words.fault}>{words.faults[fault]}</Fact>}
        {reason && reason !== (fault && words.faults[fault]) && <Fact name={words.reason}>{reason}</Fact>}
        {tracking && <Fact name={words.tracking}>{joined(tracking.carrier, tracking.number)}</Fact>}
        <Money draft={draft} />
        {instructions && <InstructionFacts how={instructions} />}
      </dl>
      {note && <p className="subtle">{note}</p>}
    </>
  );
}
