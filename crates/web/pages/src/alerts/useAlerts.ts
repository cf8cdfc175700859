/** The customer's waiting alerts, which every card and the list share, so that a change in one shows in all. */
import useSWR, { mutate } from "swr";
import type { Client, Problem } from "../api/client";
import type { Page, ProductAlert } from "../api/types";

/** The most that a customer can have, so one page holds them all. */
const MOST_WAITING = 50;

async function fetchWaiting(client: Client) {
  const askedAt = performance.now();
  const { items } = await client.get<Page<ProductAlert>>(`/v1/alerts?limit=${MOST_WAITING}`);
  return { items, askedAt };
}

/** SWR tells class instances apart by identity, so one customer's list never reaches the next. */
export function useWaitingAlerts(client?: Client) {
  return useSWR<Awaited<ReturnType<typeof fetchWaiting>>, Problem>(
    client && ["alerts", client],
    ([, owner]: [string, Client]) => fetchWaiting(owner),
    { dedupingInterval: 0 },
  );
}

export async function refreshAlerts(client: Client) {
  await mutate(["alerts", client]);
}
