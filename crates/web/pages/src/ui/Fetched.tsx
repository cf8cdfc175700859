import { type ReactNode, useId } from "react";
import useSWRImmutable from "swr/immutable";
import { asProblem } from "../api/client";
import { Failure, Loading } from "./display";

/** Loads something afresh each time it is mounted, and then holds it still, so that it cannot change under a form. */
export function Fetched<T>({ load, children }: { load(): Promise<T>; children(loaded: T): ReactNode }) {
  const { data, error, mutate } = useSWRImmutable(useId(), load, { shouldRetryOnError: false });
  if (data !== undefined) return children(data);
  return error ? <Failure problem={asProblem(error)} onRetry={() => mutate()} /> : <Loading />;
}
