import useSWR from "swr";
import { useLanguage } from "../i18n/language";
import { Client, type Problem } from "./client";
import type { Config } from "./types";

/** For the routes that need no sign-in. */
export const anonymous = new Client();

export function useConfig() {
  return useSWR<Config, Problem>(["config", useLanguage()], () => anonymous.get<Config>("/v1/config"), {
    keepPreviousData: true,
    revalidateOnFocus: false,
  });
}
