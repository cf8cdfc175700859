/** One live conversation, for the chat and the desk alike: its history, its stream, and what we send to it. */
import type { EventSourceMessage } from "eventsource-parser";
import { asProblem, type Client, newClientId } from "../api/client";
import { follow, readEvents } from "../api/events";
import type { Conversation, DraftUpdate, Message, Page } from "../api/types";
import { Store } from "../ui/store";
import {
  EMPTY,
  type Outgoing,
  type ThreadState,
  withDraftUpdate,
  withHistory,
  withMessage,
  withProgress,
  withSnapshot,
} from "./state";

const PAGE_SIZE = 50;

export abstract class Thread extends Store<ThreadState> {
  private watched = false;
  private unfollow?: () => void;
  private lastSend: Promise<unknown> = Promise.resolve();

  constructor(readonly client: Client) {
    super(EMPTY);
  }

  /** Where its `/messages` and `/events` are, once it exists on the server. */
  protected abstract readonly path: string | undefined;
  protected abstract fetchConversation(path: string): Promise<Conversation>;
  /** Resolves once the server has stored the message. */
  protected abstract deliver(body: { text: string; client_id: string }): Promise<void>;

  /** Keeps the conversation current until the returned function is called. */
  open(): () => void {
    this.watched = true;
    void this.load();
    return () => {
      this.watched = false;
      this.unfollow?.();
    };
  }

  async load() {
    const { path } = this;
    this.patch({ loadProblem: undefined, loaded: !path });
    if (!path) return;
    try {
      const conversation = await this.fetchConversation(path);
      const page = await this.fetchBefore(conversation.last_seq + 1);
      this.set(withSnapshot(this.get(), conversation, page));
      this.listen(conversation.last_seq);
    } catch (error) {
      this.patch({ loadProblem: asProblem(error) });
    }
  }

  async loadOlder() {
    const oldest = this.get().messages[0];
    const page = oldest ? await this.fetchBefore(oldest.seq) : [];
    this.set(withHistory(this.get(), page));
  }

  send(text: string) {
    this.resend({ text, client_id: newClientId() });
  }

  /** Messages leave one after another, so that they are stored in the order they were typed. */
  resend({ text, client_id }: Outgoing) {
    this.discard(client_id);
    this.patch({ outbox: [...this.get().outbox, { text, client_id }], ownActions: this.get().ownActions + 1 });
    this.lastSend = this.lastSend
      .then(() => this.deliver({ text, client_id }))
      .catch((error) => {
        const fail = (item: Outgoing) => (item.client_id === client_id ? { ...item, problem: asProblem(error) } : item);
        this.patch({ outbox: this.get().outbox.map(fail) });
      });
  }

  discard(clientId: string) {
    this.patch({ outbox: this.get().outbox.filter((item) => item.client_id !== clientId) });
  }

  protected listen(afterSeq: number) {
    this.unfollow?.();
    if (!this.watched) return;
    this.unfollow = follow(this.client, `${this.path}/events`, {
      after: String(afterSeq),
      onEvent: this.reader(),
      onLink: (linkProblem) => this.patch({ linkProblem }),
    });
  }

  /** Shows a turn as it streams. If this link breaks, the lasting stream still brings the finished reply. */
  protected watchTurn(response: Response) {
    readEvents(response, this.reader()).catch(() => {});
  }

  protected addOwn(message: Message) {
    this.set({ ...withMessage(this.get(), message), ownActions: this.get().ownActions + 1 });
  }

  protected updateDraft(update: DraftUpdate) {
    this.set(withDraftUpdate(this.get(), update));
  }

  private reader() {
    const stream = Symbol();
    return ({ event, data }: EventSourceMessage) => {
      if (event === "message") this.set(withMessage(this.get(), JSON.parse(data)));
      if (event === "delta" || event === "activity") this.set(withProgress(this.get(), stream, JSON.parse(data)));
    };
  }

  private async fetchBefore(seq: number): Promise<Message[]> {
    const { items } = await this.client.get<Page<Message>>(`${this.path}/messages?before=${seq}&limit=${PAGE_SIZE}`);
    this.patch({ hasOlder: items.length === PAGE_SIZE && items[0]?.seq !== 1 });
    return items;
  }

  private patch(changes: Partial<ThreadState>) {
    this.set({ ...this.get(), ...changes });
  }
}
