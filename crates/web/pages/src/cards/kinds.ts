/**
 * All that differs between kinds of draft, bar their words and forms. A new kind fails to compile until it has a row
 * here; the confirmation card draws any preview.
 */
import {
  ArrowLeftRight,
  CircleX,
  CreditCard,
  House,
  type LucideIcon,
  MapPin,
  PackageOpen,
  PackagePlus,
  RotateCcw,
  Shapes,
  ShoppingBag,
  Truck,
  Undo2,
} from "lucide-react";
import type { DraftKind, Order } from "../api/types";

/** When the money of a draft moves. */
export type Timing = "confirmed" | "approved" | "goodsBack";

interface Kind {
  icon: LucideIcon;
  /** A kind that moves no money shows its goods without prices. */
  money?: Timing;
}

export const KINDS: Record<DraftKind, Kind> = {
  place_order: { icon: ShoppingBag, money: "confirmed" },
  cancel_order: { icon: CircleX, money: "confirmed" },
  change_address: { icon: MapPin },
  change_default_address: { icon: House },
  change_payment: { icon: CreditCard, money: "confirmed" },
  change_items: { icon: Shapes, money: "confirmed" },
  refund: { icon: Undo2, money: "approved" },
  withdraw_refund: { icon: RotateCcw },
  return_items: { icon: PackageOpen, money: "goodsBack" },
  exchange_items: { icon: ArrowLeftRight, money: "goodsBack" },
  replace_items: { icon: PackagePlus },
  track_return: { icon: Truck },
  withdraw_return: { icon: RotateCcw },
};

export type OrderKind = Exclude<DraftKind, "place_order" | "change_default_address">;

/** The likeliest wish first. */
const RANKS: Record<OrderKind, number> = {
  track_return: 0,
  change_address: 1,
  change_items: 2,
  change_payment: 3,
  cancel_order: 4,
  return_items: 5,
  exchange_items: 6,
  replace_items: 7,
  refund: 8,
  withdraw_return: 9,
  withdraw_refund: 10,
};

export interface Offer {
  kind: OrderKind;
  until?: string | null;
}

/** What an order allows, the likeliest wish first. */
export function offersOf({ allowed }: Order): Offer[] {
  return allowed.filter((each): each is Offer => each.kind in RANKS).sort((a, b) => RANKS[a.kind] - RANKS[b.kind]);
}
