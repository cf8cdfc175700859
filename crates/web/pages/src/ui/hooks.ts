import { useEffect, useRef, useState } from "react";
import { asProblem, type Problem } from "../api/client";
import { serverNow } from "../api/clock";

/** Runs one request at a time for a control, and keeps the reason if it fails. */
export function useAction() {
  const running = useRef(false);
  const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false });

  async function run(action: () => Promise<unknown>) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, problem: asProblem(error) });
    } finally {
      running.current = false;
    }
  }

  return { ...state, run };
}

/** The time, refreshed every `intervalMs` if that is given. */
export function useNow(intervalMs?: number): number {
  const [now, setNow] = useState(serverNow);
  useEffect(() => {
    if (intervalMs === undefined) return undefined;
    const timer = setInterval(() => setNow(serverNow()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}
