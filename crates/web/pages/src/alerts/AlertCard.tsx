import { Bell, BellOff } from "lucide-react";
import { useEffect, useState } from "react";
import type { ProductAlert } from "../api/types";
import { useCustomerActions } from "../cards/actions";
import { joined, optionsText } from "../cards/parts";
import { useFormat } from "../i18n/format";
import { Button } from "../ui/controls";
import { Alert, Badge } from "../ui/display";
import { useAction } from "../ui/hooks";
import { refreshAlerts, useWaitingAlerts } from "./useAlerts";
import { useWords } from "./words";
import "./alerts.css";

/** What an alert waits for, and the way to remove it. A product's own card need not name the product. */
export function AlertRow({ alert, unnamed }: { alert: ProductAlert; unnamed?: boolean }) {
  const words = useWords();
  const { money } = useFormat();
  const client = useCustomerActions()?.client;
  const { data: waiting, mutate } = useWaitingAlerts(client);
  const { run, busy, problem } = useAction();
  const [{ status: known }, setKnown] = useState(alert);
  // A list asked for before this row appeared may be older than the alert, and says nothing about it.
  const [shownAt] = useState(() => performance.now());
  const outdated = waiting !== undefined && waiting.askedAt < shownAt;
  useEffect(() => {
    if (outdated) void mutate();
  }, [outdated, mutate]);
  const unlisted = waiting && !outdated && !waiting.items.some(({ id }) => id === alert.id);
  const status = known === "waiting" && unlisted ? "ended" : known;
  const below = money(alert.below ?? 0, alert.currency);
  const wish = {
    back_in_stock: words.whenBack(alert.region?.name),
    price_below: words.whenBelow(below),
    below_paid: words.whenBelowPaid(below, alert.percent ?? 0),
  }[alert.kind];

  async function remove() {
    if (!client) return;
    setKnown(await (await client.request("DELETE", `/v1/alerts/${alert.id}`)).json());
    await refreshAlerts(client);
  }

  return (
    <div className="wish" data-status={status}>
      {status === "waiting" ? <Bell aria-hidden /> : <BellOff aria-hidden />}
      <div className="tile-text">
        <strong>{joined(!unnamed && alert.name, optionsText(alert.options))}</strong>
        <span className="subtle">{wish}</span>
        {problem && <Alert problem={problem} />}
      </div>
      {status !== "waiting" && <Badge tone="neutral">{words.status[status]}</Badge>}
      {status === "waiting" && client && (
        <Button look="chip" busy={busy} onClick={() => run(remove)}>
          {words.remove}
        </Button>
      )}
    </div>
  );
}

export function AlertCard({ alert }: { alert: ProductAlert }) {
  return (
    <article className="card" aria-label={useWords().alert}>
      <AlertRow alert={alert} />
    </article>
  );
}
