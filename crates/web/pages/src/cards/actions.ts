import { createContext, useContext, useRef } from "react";
import { type Client, newClientId } from "../api/client";
import type { AlertCondition, DraftRequest, ProductAlert } from "../api/types";

export type Decision = "confirm" | "decline";

/** What the buttons in a conversation do. Where there are none, as on the desk, cards only show. */
export interface CustomerActions {
  readonly client: Client;
  propose(draft: DraftRequest, clientId: string): Promise<void>;
  decide(draftId: string, decision: Decision): Promise<void>;
  setAlert(sku: string, condition: AlertCondition): Promise<ProductAlert>;
  handOff(): Promise<void>;
}

export const CustomerActionsContext = createContext<CustomerActions | undefined>(undefined);

export function useCustomerActions(): CustomerActions | undefined {
  return useContext(CustomerActionsContext);
}

/** Asks for a draft. Repeating a request that failed reuses its key, so a lost answer makes no second card. */
export function usePropose(): ((draft: DraftRequest) => Promise<void>) | undefined {
  const actions = useCustomerActions();
  const keys = useRef(new Map<string, string>());
  if (!actions) return undefined;
  return async (draft) => {
    const request = JSON.stringify(draft);
    const key = keys.current.get(request) ?? newClientId();
    keys.current.set(request, key);
    await actions.propose(draft, key);
    keys.current.delete(request);
  };
}
