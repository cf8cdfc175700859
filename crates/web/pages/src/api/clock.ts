/** The server's time. A device whose clock is wrong must not call a live card expired. */
let skewMs = 0;

export function setClockBy(response: Response) {
  const sent = Date.parse(response.headers.get("Date") ?? "");
  if (!Number.isNaN(sent)) skewMs = sent - Date.now();
}

export function serverNow(): number {
  return Date.now() + skewMs;
}
