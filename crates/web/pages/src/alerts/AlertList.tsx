import { Bell } from "lucide-react";
import { useState } from "react";
import { useCustomerActions } from "../cards/actions";
import { Dialog, IconButton } from "../ui/controls";
import { Failure, Loading, Placeholder } from "../ui/display";
import { AlertRow } from "./AlertCard";
import { useWaitingAlerts } from "./useAlerts";
import { useWords } from "./words";

function List() {
  const words = useWords();
  const { data, error, mutate } = useWaitingAlerts(useCustomerActions()?.client);
  if (!data) return error ? <Failure problem={error} onRetry={() => mutate()} /> : <Loading />;
  if (data.items.length === 0) return <Placeholder icon={Bell} text={words.none} />;
  return (
    <ul className="wishes">
      {data.items.map((alert) => (
        <li key={alert.id}>
          <AlertRow alert={alert} />
        </li>
      ))}
    </ul>
  );
}

export function AlertsButton() {
  const words = useWords();
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Bell} label={words.mine} aria-haspopup="dialog" onClick={() => setOpen(true)} />
      {open && (
        <Dialog title={words.mine} onClose={() => setOpen(false)}>
          <List />
        </Dialog>
      )}
    </>
  );
}
