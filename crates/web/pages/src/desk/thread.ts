import type { Message, TicketView } from "../api/types";
import { Thread } from "../thread/thread";
import { client } from "./session";

/** A ticket's conversation, as staff see and answer it. */
export class StaffThread extends Thread {
  constructor(readonly path: string) {
    super(client);
  }

  protected async fetchConversation() {
    return (await client.get<TicketView>(this.path)).conversation;
  }

  protected async deliver(body: unknown) {
    this.addOwn(await client.post<Message>(`${this.path}/replies`, body));
  }
}
