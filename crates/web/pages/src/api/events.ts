/** Server-sent events, read with `fetch` because `EventSource` cannot send a token. */
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { asProblem, type Client, type Problem } from "./client";

/** Several missed heartbeats: the link has died without closing. */
const SILENCE_MS = 60_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

export async function readEvents(response: Response, onEvent: (event: EventSourceMessage) => void): Promise<void> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  const parser = createParser({ onEvent });
  for (;;) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    parser.feed(value);
  }
}

interface Listener {
  /** The id of the last event that the listener already has. */
  after?: string;
  onEvent(event: EventSourceMessage): void;
  /** Told whenever an attempt to connect succeeds (with nothing) or fails. */
  onLink(problem?: Problem): void;
}

/**
 * Keeps a stream open, resuming after the last event, until the returned function is called.
 * A hidden tab lets go of it, since a browser has only six HTTP/1.1 connections to a site.
 */
export function follow(client: Client, path: string, { after, onEvent, onLink }: Listener): () => void {
  let attempt = new AbortController();
  let retry: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;

  function disconnect() {
    attempt.abort();
    clearTimeout(retry);
  }

  async function connect() {
    disconnect();
    if (document.hidden) return;
    attempt = new AbortController();
    const { signal } = attempt;
    try {
      const headers = { Accept: "text/event-stream", ...(after && { "Last-Event-ID": after }) };
      const response = await client.request("GET", path, { headers, signal });
      failures = 0;
      onLink();
      await readEvents(response, (event) => {
        after = event.id ?? after;
        onEvent(event);
      });
    } catch (error) {
      if (signal.aborted) return;
      const problem = asProblem(error);
      onLink(problem);
      if (!problem.passing) return;
    }
    if (signal.aborted) return;
    const delay = Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS);
    retry = setTimeout(connect, delay * (0.5 + Math.random() / 2));
  }

  const listening = new AbortController();
  for (const change of ["online", "offline", "visibilitychange"]) {
    window.addEventListener(change, connect, { signal: listening.signal });
  }
  void connect();
  return () => {
    listening.abort();
    disconnect();
  };
}
