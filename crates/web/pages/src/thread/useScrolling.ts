/** A transcript follows new messages until the reader scrolls up, and holds still when older ones are put above. */
import { useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END_PX = 48;
const NEAR_START_PX = 600;
const ROW_MARGIN_PX = 16;

/** A row's top moves when it gains a neighbour and loses its byline; its bottom moves only with its text. */
function bottomOf(row: HTMLElement): number {
  return row.offsetTop + row.offsetHeight;
}

export function useScrolling(oldestSeq: number | undefined, onNearStart: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const oldest = useRef<{ row: HTMLElement; bottom: number }>(undefined);
  const [away, setAway] = useState(false);

  const toEnd = useCallback(() => {
    following.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  useLayoutEffect(() => {
    const view = scroller.current;
    const content = view?.firstElementChild;
    if (!view || !content) return undefined;
    const observer = new ResizeObserver(() => {
      // A reply taller than the view is shown from its first line.
      const newest = Array.from(content.querySelectorAll<HTMLElement>(".row, .notice")).at(-1);
      if (following.current && newest) view.scrollTop = Math.max(view.scrollTop, newest.offsetTop - ROW_MARGIN_PX);
      lastTop.current = view.scrollTop;
    });
    observer.observe(view);
    observer.observe(content);
    return () => observer.disconnect();
  }, []);

  // Safari has no scroll anchoring, so it is done here for every browser.
  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view || oldestSeq === undefined) return;
    if (oldest.current) view.scrollTop += bottomOf(oldest.current.row) - oldest.current.bottom;
    const row = view.querySelector<HTMLElement>(".row, .notice");
    oldest.current = row ? { row, bottom: bottomOf(row) } : undefined;
  }, [oldestSeq]);

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
    if (scrollTop < NEAR_START_PX) onNearStart();
  }

  return { scroller, onScroll, away, toEnd };
}
