/**
 * All that differs between kinds of draft. A new kind fails to compile until it has a row here and its
 * words under `kinds`; the confirmation card draws any preview.
 */
import { type LucideIcon, ShoppingBag, Undo2 } from "lucide-react";
import type { ComponentType } from "react";
import type { DraftKind, DraftRequest, Order } from "../api/types";
import { RefundForm } from "./RefundForm";

export interface OrderFormProps {
  order: Order;
  onSubmit(draft: DraftRequest): Promise<void>;
}

interface Kind {
  icon: LucideIcon;
  /** Asks what the draft needs to know. With one, an order that allows the kind gets a button. */
  OrderForm?: ComponentType<OrderFormProps>;
}

export const KINDS: Record<DraftKind, Kind> = {
  place_order: { icon: ShoppingBag },
  refund: { icon: Undo2, OrderForm: RefundForm },
};
