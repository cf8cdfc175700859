// Timed calls over kept-alive connections. It uses `node:http`, whose own cost is a fraction of `fetch`'s.

import { Agent, request } from "node:http";

const TIMEOUT_MS = 120_000;

/** `holds` says whether the answer is the right one, so that a quick wrong answer is never a result. */
export type Call = { path: string; body?: object; holds: (answer: Answer) => boolean };
export type Answer = { id?: string; number?: string; status?: string; items?: { id?: string }[] };
/** `id` is the answer's, or its first item's. The rest is let go, so that collecting it pauses no later call. */
export type Timed = { ms: number; id?: string };

export class Client {
  readonly #agent = new Agent({ keepAlive: true });

  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** From before the request is written until the last byte of the answer. */
  async time({ path, body, holds }: Call): Promise<Timed> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    const options = { agent: this.#agent, method: body ? "POST" : "GET", headers, timeout: TIMEOUT_MS };
    const started = performance.now();
    const chunks: Buffer[] = [];
    const ended = await new Promise<number>((resolve, reject) => {
      const sent = request(this.url + path, options, (response) => {
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => resolve(performance.now()));
      }).on("error", reject);
      sent.on("timeout", () => sent.destroy(new Error(`${path} timed out`))).end(body && JSON.stringify(body));
    });
    const received = Buffer.concat(chunks).toString();
    const answer: Answer = JSON.parse(received);
    if (!holds(answer)) throw new Error(`${decodeURI(path)} answered ${received}`);
    return { ms: ended - started, id: answer.id ?? answer.items?.[0]?.id };
  }

  /** Keeps `atOnce` calls in flight. The results are in the order of `calls`. */
  async timeAll(calls: Call[], atOnce: number): Promise<Timed[]> {
    const [results, queue]: [Timed[], Iterable<[number, Call]>] = [[], calls.entries()];
    const work = async () => {
      for (const [index, call] of queue) results[index] = await this.time(call);
    };
    await Promise.all(Array.from({ length: atOnce }, work));
    return results;
  }
}
