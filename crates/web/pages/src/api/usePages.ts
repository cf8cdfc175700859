import useSWRInfinite from "swr/infinite";
import type { Client, Problem } from "./client";
import type { Page } from "./types";

/** A list that the API serves a page at a time. `owner` keeps one person's cached lists from the next. */
export function usePages<T>(client: Client, path: string, owner: string) {
  const { data, error, mutate, size, setSize } = useSWRInfinite<Page<T>, Problem>(
    (_, previous: Page<T> | null) => {
      if (!previous) return [path, owner];
      if (!previous.next) return null;
      return [`${path}${path.includes("?") ? "&" : "?"}after=${encodeURIComponent(previous.next)}`, owner];
    },
    ([page]: [string, string]) => client.get<Page<T>>(page),
    { revalidateAll: true, revalidateOnMount: true, dedupingInterval: 0 },
  );
  return {
    items: data?.flatMap((page) => page.items),
    problem: error,
    refresh: mutate,
    loadMore: data?.at(-1)?.next ? () => void setSize(size + 1) : undefined,
  };
}

export type Pages<T> = ReturnType<typeof usePages<T>>;
