import { ExternalLink } from "lucide-react";
import type { Order } from "../api/types";
import { useFormat } from "../i18n/format";
import { OutsideLink } from "../ui/OutsideLink";
import { useCustomerActions } from "./actions";
import { useWords } from "./words";

/** Card details are typed on the page that this opens, so it must be HTTPS. */
export function PayLinks({ order }: { order: Order }) {
  const words = useWords();
  const { money } = useFormat();
  if (!useCustomerActions()) return null;
  return order.payments
    .filter(({ status, url }) => status === "due" && url?.startsWith("https://"))
    .map(({ url, amount }) => (
      <OutsideLink key={url} href={url} className="button primary">
        {words.pay(money(amount, order.currency))}
        <ExternalLink aria-hidden />
      </OutsideLink>
    ));
}
