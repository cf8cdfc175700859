/** The names that the pages use for the Agent API's generated types. */
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Activity = Schemas["Activity"];
export type Address = Schemas["Address"];
export type AlertCondition = Schemas["AlertCondition"];
export type AuditEntry = Schemas["AuditEntry"];
export type Card = Schemas["Card"];
export type Change = Schemas["Change"];
export type Config = Schemas["PageConfig"];
export type Conversation = Schemas["Conversation"];
export type Customer = Schemas["Customer"];
export type Delta = Schemas["Delta"];
export type Draft = Schemas["Draft"];
export type DraftKind = Schemas["DraftKind"];
export type DraftRequest = Schemas["DraftRequest"];
export type DraftStatus = Schemas["DraftStatus"];
export type DraftUpdate = Schemas["DraftUpdate"];
export type Line = Schemas["Line"];
export type Message = Schemas["Message"];
export type Order = Schemas["Order"];
export type PaymentMethod = Schemas["PaymentMethod"];
export type Product = Schemas["Product"];
export type ProductAlert = Schemas["Alert"];
export type Refund = Schemas["Refund"];
export type Region = Schemas["Region"];
export type Return = Schemas["Return"];
export type ReturnInstructions = Schemas["ReturnInstructions"];
export type Shipment = Schemas["Shipment"];
export type Staff = Schemas["Staff"];
export type Swap = Schemas["Swap"];
export type Ticket = Schemas["Ticket"];
export type TicketState = Schemas["TicketState"];
export type TicketView = Schemas["TicketView"];
export type Transfer = Schemas["Transfer"];
export type Units = Schemas["Units"];
export type Variant = Schemas["Variant"];

export interface Page<T> {
  items: T[];
  next: string | null;
}
