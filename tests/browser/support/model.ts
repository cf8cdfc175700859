/** A Chat Completions server that streams whatever its current script says. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
}

/** Text to stream, a tool to call, or something to wait for. */
export type Step = string | { tool: string; input: object } | Promise<unknown>;

/** A script that throws makes the provider answer 500. */
export type Script = (messages: ChatMessage[]) => Step[];

/** Holds a reply at one point until the test lets it go on. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export class ScriptedModel {
  script: Script = () => [];
  /** The messages of each request so far. */
  requests: ChatMessage[][] = [];
  private calls = 0;
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => {
      response.writeHead(500).end(JSON.stringify({ error: { message: String(error) } }));
    });
  });

  /** Returns the settings that point the product at it. */
  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.server.address() as AddressInfo;
    return { LLM_BASE_URL: `http://127.0.0.1:${port}/v1`, LLM_API_KEY: "test-key", LLM_MODEL: "scripted" };
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const { messages } = (await json(request)) as { messages: ChatMessage[] };
    this.requests.push(messages);
    const steps = this.script(messages);
    const send = (delta: object, finish_reason: string | null = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);

    response.writeHead(200, { "Content-Type": "text/event-stream" });
    send({ role: "assistant" });
    let index = 0;
    for (const step of steps) {
      if (step instanceof Promise) await step;
      else if (typeof step === "string") send({ content: step });
      else {
        const call = { name: step.tool, arguments: JSON.stringify(step.input) };
        send({ tool_calls: [{ index: index++, id: `call_${this.calls++}`, type: "function", function: call }] });
      }
    }
    send({}, index > 0 ? "tool_calls" : "stop");
    response.end("data: [DONE]\n\n");
  }
}
