/** The page's language. Each feature keeps its own words, and the compiler holds both languages to one shape. */
import { recall, remember } from "../ui/storage";
import { Store, useStore } from "../ui/store";

export type Language = "zh" | "en";

const preferred = [recall("localStorage", "language") ?? "", ...navigator.languages].find((tag) =>
  /^(zh|en)\b/i.test(tag),
);
const language = new Store<Language>(preferred?.toLowerCase().startsWith("zh") ? "zh" : "en");

function markDocument() {
  document.documentElement.lang = language.get() === "zh" ? "zh-CN" : "en";
}
markDocument();
language.watch(markDocument);

export const currentLanguage = language.get;

export function useLanguage(): Language {
  return useStore(language);
}

export function chooseLanguage(chosen: Language) {
  remember("localStorage", "language", chosen);
  language.set(chosen);
}

/** Makes the hook that gives a feature its words. */
export function defineWords<T>(words: { en: T; zh: NoInfer<T> }): () => T {
  // biome-ignore lint/correctness/noComponentHookFactories: called once for each feature, as its module loads
  return function useWords() {
    return words[useLanguage()];
  };
}

/** The wording of a key that a newer server may have and this page may not. */
export function lookUp<T>(words: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(words, key) ? words[key] : undefined;
}
