/** Who the customer is. The token lasts as long as the tab, and never stays in the address bar. */
import { Client } from "../api/client";
import { anonymous } from "../api/config";
import { navigate } from "../ui/location";
import { recall, remember } from "../ui/storage";
import { Store } from "../ui/store";

export interface Session {
  token: string;
  client: Client;
}

export const session = new Store<Session | "none" | "expired">("none");

function signIn(token: string) {
  const client = new Client({ Authorization: `Bearer ${token}` }, () => {
    const current = session.get();
    if (typeof current === "object" && current.token === token) signOut("expired");
  });
  remember("sessionStorage", "token", token);
  session.set({ token, client });
}

export function signOut(why: "none" | "expired") {
  remember("sessionStorage", "token", null);
  session.set(why);
}

export async function signInToDemo(customer: string) {
  const { token } = await anonymous.post<{ token: string }>("/v1/demo/tokens", { customer });
  navigate({ conversation: null }, "replaceState");
  signIn(token);
}

/** The customer's id, for display alone: only the server checks the signature. */
export function customerOf({ token }: Session): string | undefined {
  try {
    return JSON.parse(atob(token.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/") ?? "")).sub;
  } catch {
    return undefined;
  }
}

export function restoreSession() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked !== null) history.replaceState(null, "", location.pathname + location.search);
  const token = linked || recall("sessionStorage", "token");
  if (token) signIn(token);
}
