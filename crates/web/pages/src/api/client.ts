/** Calls to the Agent API. Whatever goes wrong with one is thrown as a `Problem`. */
import { currentLanguage } from "../i18n/language";
import { setClockBy } from "./clock";

export class Problem extends Error {
  constructor(
    /** 0 when no answer came. */
    readonly status: number,
    readonly code: string,
    readonly facts: Record<string, unknown> = {},
  ) {
    super(code);
  }

  /** Whether the same request could succeed later. */
  get passing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export function asProblem(error: unknown): Problem {
  return error instanceof Problem ? error : new Problem(0, "unreachable");
}

interface Options {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export class Client {
  constructor(
    private readonly headers: Record<string, string> = {},
    private readonly onUnauthorized?: () => void,
  ) {}

  async request(method: string, path: string, { body, headers, signal }: Options = {}): Promise<Response> {
    const response = await fetch(path, {
      method,
      signal,
      body: JSON.stringify(body),
      headers: {
        "Accept-Language": currentLanguage(),
        ...(body !== undefined && { "Content-Type": "application/json" }),
        ...this.headers,
        ...headers,
      },
    }).catch((error) => Promise.reject(asProblem(error)));
    setClockBy(response);
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized?.();
    // A proxy's error page is not JSON.
    const facts = await response.json().catch(() => ({}));
    throw new Problem(response.status, facts.code ?? "unknown", facts);
  }

  async get<T>(path: string): Promise<T> {
    return (await this.request("GET", path)).json();
  }

  async post<T>(path: string, body: unknown = {}): Promise<T> {
    return (await this.request("POST", path, { body })).json();
  }
}

/** A key that makes a write safe to repeat. `crypto.randomUUID` is missing on plain HTTP. */
export function newClientId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
