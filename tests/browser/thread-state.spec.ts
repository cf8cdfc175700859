/** Orders of events that a real server produces too rarely to wait for. These need no browser. */
import { expect, test } from "@playwright/test";
import type { Message } from "../../crates/web/pages/src/api/types";
import { EMPTY, isAnswering, withMessage, withProgress } from "../../crates/web/pages/src/thread/state";

function message(seq: number, role: Message["role"], more: Partial<Message> = {}): Message {
  return { seq, role, text: `message ${seq}`, created_at: "2027-01-01T00:00:00Z", ...more };
}

function permutations<T>(items: T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, index) => permutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

test("messages give the same conversation in any order, however often they come", () => {
  const log = [
    message(1, "customer"),
    message(2, "assistant", { reply_to: 1 }),
    message(3, "notice", { ticket: { id: "t", status: "open" }, draft_updates: [{ id: "d", status: "confirming" }] }),
    message(4, "notice", { ticket: { id: "t", status: "assigned" } }),
    message(5, "notice", { ticket: { id: "t", status: "closed" }, draft_updates: [{ id: "d", status: "confirmed" }] }),
  ];
  for (const arrival of permutations(log)) {
    const state = [...arrival, ...arrival].reduce(withMessage, EMPTY);
    expect(state).toMatchObject({
      messages: log,
      ticket: { status: "closed" },
      draftUpdates: { d: { status: "confirmed" } },
    });
    expect(isAnswering(state)).toBe(false);
  }
});

test("a reply carried by two streams only ever grows, and stays gone once it is stored", () => {
  const [fast, slow] = [Symbol(), Symbol()];
  const pieces = ["一", "二", "三"].map((text, index) => ({ reply_to: 1, index, text }));
  let state = withMessage(EMPTY, message(1, "customer"));
  const shown = [fast, slow].flatMap((stream) =>
    pieces.map((delta) => {
      state = withProgress(state, stream, delta);
      return state.reply?.text;
    }),
  );
  expect(shown).toEqual(["一", "一二", "一二三", "一二三", "一二三", "一二三"]);

  const afresh = { reply_to: 1, index: 0, text: "重来" };
  expect(withProgress(state, fast, afresh).reply?.text).toBe("重来");
  state = withMessage(state, message(2, "assistant", { reply_to: 1 }));
  expect(isAnswering(withProgress(state, slow, afresh))).toBe(false);
});
