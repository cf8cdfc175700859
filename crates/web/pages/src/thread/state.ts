/**
 * What a page knows of one conversation, and how each event changes that.
 * Events come from two streams and from fetches, so any of them may be repeated or late.
 */
import type { Problem } from "../api/client";
import type { Activity, Conversation, Delta, DraftUpdate, Message, TicketState } from "../api/types";

/** A message of ours that the log does not show yet. */
export interface Outgoing {
  client_id: string;
  text: string;
  problem?: Problem;
}

/** The reply being written. It follows the one stream that first spoke of it, as both may carry it. */
export interface Reply {
  to: number;
  stream: symbol;
  text: string;
  nextIndex: number;
  tool?: string;
}

export interface ThreadState {
  loaded: boolean;
  loadProblem?: Problem;
  linkProblem?: Problem;
  /** In order of `seq`. */
  messages: Message[];
  hasOlder: boolean;
  outbox: Outgoing[];
  /** How often this reader has added to the conversation. */
  ownActions: number;
  draftUpdates: Record<string, DraftUpdate>;
  ticket?: TicketState | null;
  ticketSeq: number;
  /** A reply is due while `asked` is past `answered`. */
  asked: number;
  answered: number;
  reply?: Reply;
}

export const EMPTY: ThreadState = {
  loaded: false,
  messages: [],
  hasOlder: false,
  outbox: [],
  ownActions: 0,
  draftUpdates: {},
  ticketSeq: 0,
  asked: 0,
  answered: 0,
};

export function isAnswering(state: ThreadState): boolean {
  return state.ticket?.status !== "assigned" && (state.asked > state.answered || state.reply !== undefined);
}

export function isUndecided({ status }: DraftUpdate): boolean {
  return status === "pending" || status === "confirming";
}

/** A draft that has been decided never reopens, whichever news comes last. */
export function latest(known: DraftUpdate | undefined, news: DraftUpdate): DraftUpdate {
  if (known && !isUndecided(known) && isUndecided(news)) return known;
  return { ...news, outcome: news.outcome ?? known?.outcome };
}

export function withDraftUpdate(state: ThreadState, update: DraftUpdate): ThreadState {
  const draftUpdates = { ...state.draftUpdates, [update.id]: latest(state.draftUpdates[update.id], update) };
  return { ...state, draftUpdates };
}

/** Adds stored messages without acting on them, as what was fetched with them is already current. */
export function withHistory(state: ThreadState, page: Message[]): ThreadState {
  const bySeq = new Map([...page, ...state.messages].map((message) => [message.seq, message]));
  const stored = new Set(page.map((message) => message.client_id));
  return {
    ...state,
    messages: [...bySeq.values()].sort((a, b) => a.seq - b.seq),
    outbox: state.outbox.filter((outgoing) => !stored.has(outgoing.client_id)),
  };
}

export function withSnapshot(state: ThreadState, conversation: Conversation, page: Message[]): ThreadState {
  const lastAsked = page.findLast((message) => message.role === "customer")?.seq ?? 0;
  return {
    ...withHistory(state, page),
    loaded: true,
    ticket: conversation.ticket,
    ticketSeq: conversation.last_seq,
    asked: conversation.answering ? lastAsked : 0,
  };
}

export function withMessage(state: ThreadState, message: Message): ThreadState {
  if (state.messages.findLast(({ seq }) => seq === message.seq)) return state;
  const next = (message.draft_updates ?? []).reduce(withDraftUpdate, withHistory(state, [message]));
  if (message.ticket && message.seq > next.ticketSeq) {
    next.ticket = message.ticket;
    next.ticketSeq = message.seq;
  }
  if (message.role === "customer") next.asked = Math.max(next.asked, message.seq);
  next.answered = Math.max(next.answered, message.reply_to ?? 0);
  if (next.ticket?.status === "assigned") {
    next.asked = 0;
    next.reply = undefined;
  }
  if (next.reply && next.reply.to <= next.answered) next.reply = undefined;
  return next;
}

export function withProgress(state: ThreadState, stream: symbol, progress: Delta | Activity): ThreadState {
  const to = progress.reply_to;
  if (to <= state.answered || to < (state.reply?.to ?? 0) || state.ticket?.status === "assigned") return state;
  const reply = state.reply?.to === to ? state.reply : { to, stream, text: "", nextIndex: 0 };
  if (reply.stream !== stream) return state;
  if ("tool" in progress) return { ...state, reply: { ...reply, tool: progress.tool } };
  if (progress.index !== 0 && progress.index !== reply.nextIndex) return state;
  const text = progress.index === 0 ? progress.text : reply.text + progress.text;
  return { ...state, reply: { to, stream, text, nextIndex: progress.index + 1 } };
}
