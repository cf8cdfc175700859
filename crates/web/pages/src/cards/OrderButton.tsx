import { Ellipsis } from "lucide-react";
import { useState } from "react";
import type { Order } from "../api/types";
import { Button, Dialog } from "../ui/controls";
import { Fetched } from "../ui/Fetched";
import { useCustomerActions } from "./actions";
import { KINDS, type OrderKind } from "./kinds";
import { useWords } from "./words";

/** Opens one kind's form, or without `kind` all that the order allows. Both start from the order as it is now. */
export function OrderButton({ number, kind }: { number: string; kind?: OrderKind }) {
  const words = useWords();
  const actions = useCustomerActions();
  const [open, setOpen] = useState<{ kind?: OrderKind }>();
  if (!actions) return null;
  const close = () => setOpen(undefined);
  const load = () =>
    Promise.all([import("./forms/OrderForms"), actions.client.get<Order>(`/v1/orders/${encodeURIComponent(number)}`)]);
  return (
    <>
      <Button icon={kind ? KINDS[kind].icon : Ellipsis} aria-haspopup="dialog" onClick={() => setOpen({ kind })}>
        {kind ? words.kinds[kind].start : words.moreOffers}
      </Button>
      {open && (
        <Dialog title={open.kind ? words.kinds[open.kind].start : words.order(number)} onClose={close}>
          <Fetched load={load}>
            {([{ OrderForms }, order]) => (
              <OrderForms order={order} kind={open.kind} onChoose={(kind) => setOpen({ kind })} onDone={close} />
            )}
          </Fetched>
        </Dialog>
      )}
    </>
  );
}
