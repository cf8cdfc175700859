/** Web storage throws when the browser blocks site data; the pages then work on without remembering. */
type Area = "localStorage" | "sessionStorage";

export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(`counterhand.${key}`);
  } catch {
    return null;
  }
}

export function remember(area: Area, key: string, value: string | null) {
  try {
    if (value === null) window[area].removeItem(`counterhand.${key}`);
    else window[area].setItem(`counterhand.${key}`, value);
  } catch {}
}
