import { asProblem, type Client } from "../api/client";
import type {
  AlertCondition,
  Conversation,
  Draft,
  DraftRequest,
  DraftStatus,
  Message,
  ProductAlert,
} from "../api/types";
import type { CustomerActions, Decision } from "../cards/actions";
import { lookUp } from "../i18n/language";
import { Thread } from "../thread/thread";

const STATUS_BY_REFUSAL: Record<string, DraftStatus> = {
  draft_changed: "outdated",
  draft_replaced: "replaced",
  draft_expired: "expired",
  draft_declined: "declined",
  draft_confirmed: "confirmed",
};

/** The customer's side of a conversation. One without an id is created when it is first written to. */
export class CustomerThread extends Thread implements CustomerActions {
  private creating?: Promise<void>;

  constructor(
    client: Client,
    public id: string | null,
    private readonly onCreated: (id: string) => void,
  ) {
    super(client);
  }

  async propose(draft: DraftRequest, client_id: string) {
    this.addOwn(await this.client.post<Message>(`${this.path}/drafts`, { client_id, draft }));
  }

  async decide(id: string, decision: Decision) {
    try {
      this.updateDraft(await this.client.post<Draft>(`${this.path}/drafts/${id}/${decision}`));
    } catch (error) {
      const problem = asProblem(error);
      const unsure = decision === "confirm" && problem.status === 503;
      const status = unsure ? "confirming" : lookUp(STATUS_BY_REFUSAL, problem.code);
      if (status) this.updateDraft({ id, status });
      throw problem;
    }
  }

  setAlert(sku: string, condition: AlertCondition) {
    return this.client.post<ProductAlert>("/v1/alerts", { sku, conversation: this.id, ...condition });
  }

  async handOff() {
    await this.ensureCreated();
    await this.client.post(`${this.path}/handoff`);
  }

  protected get path() {
    return this.id ? `/v1/conversations/${encodeURIComponent(this.id)}` : undefined;
  }

  protected fetchConversation(path: string) {
    return this.client.get<Conversation>(path);
  }

  protected async deliver(body: unknown) {
    await this.ensureCreated();
    const headers = { Accept: "text/event-stream" };
    this.watchTurn(await this.client.request("POST", `${this.path}/messages`, { body, headers }));
  }

  private async ensureCreated() {
    if (this.id) return;
    this.creating ??= this.create().finally(() => {
      this.creating = undefined;
    });
    await this.creating;
  }

  private async create() {
    const { id } = await this.client.post<Conversation>("/v1/conversations");
    this.id = id;
    this.onCreated(id);
    this.listen(0);
  }
}
