/** Keeps what the desk shows current: the server says only that some ticket changed, and each view fetches again. */
import { useEffect, useState } from "react";
import { follow } from "../api/events";
import { Store } from "../ui/store";
import { client } from "./session";

/** A busy shop's changes are gathered for this long, so that fetches finish before the next ones start. */
const GATHER_MS = 200;

const changes = new Store(0);

/** Listens for changes, and tells whether the link is up. */
export function useQueueStream(): boolean {
  const [linked, setLinked] = useState(true);
  useEffect(() => {
    let gathering = false;
    return follow(client, "/v1/desk/events", {
      onLink: (problem) => setLinked(!problem),
      onEvent() {
        if (gathering) return;
        gathering = true;
        setTimeout(() => {
          gathering = false;
          changes.set(changes.get() + 1);
        }, GATHER_MS);
      },
    });
  }, []);
  return linked;
}

export function useOnTicketChange(refresh: () => unknown) {
  useEffect(() => changes.watch(refresh), [refresh]);
}
