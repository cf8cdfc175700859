/** What is open lives in the address, so that reloading, going back and sharing a link all work. */
import { Store, useStore } from "./store";

const query = new Store(new URLSearchParams(location.search));
window.addEventListener("popstate", () => query.set(new URLSearchParams(location.search)));

export function currentParam(name: string): string | null {
  return query.get().get(name);
}

export function useParam(name: string): string | null {
  return useStore(query).get(name);
}

export function navigate(changes: Record<string, string | null>, how: "pushState" | "replaceState" = "pushState") {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  if (url.href === location.href) return;
  history[how](null, "", url);
  query.set(url.searchParams);
}
