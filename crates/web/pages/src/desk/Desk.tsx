import { LogOut, MessagesSquare } from "lucide-react";
import type { Config, Staff } from "../api/types";
import { IconButton, LanguageSwitch } from "../ui/controls";
import { Alert, Mark, Monogram, Placeholder, Reconnecting } from "../ui/display";
import { useAction } from "../ui/hooks";
import { useParam } from "../ui/location";
import { useQueueStream } from "./live";
import { Queue } from "./Queue";
import { signOut } from "./session";
import { TicketPane } from "./TicketPane";
import { useWords } from "./words";

export function Desk({ staff, config, name }: { staff: Staff; config: Config; name: string }) {
  const words = useWords();
  const ticket = useParam("ticket");
  const linked = useQueueStream();
  const leaving = useAction();
  return (
    <div className="desk" data-showing={ticket ? "ticket" : "queue"}>
      <header className="desk-bar">
        <div className="brand">
          <Mark />
          <h1 className="one-line">{name}</h1>
          {config.shop_name && <span className="subtle wide-only">{words.desk}</span>}
        </div>
        {leaving.problem && <Alert problem={leaving.problem} />}
        <LanguageSwitch />
        <Monogram name={staff.name} />
        <span className="tile-text wide-only">
          <strong>{staff.name}</strong>
          <span className="subtle">{words.roles[staff.role]}</span>
        </span>
        <IconButton icon={LogOut} label={words.signOut} onClick={() => leaving.run(signOut)} />
      </header>
      <main className="desk-main">
        {!linked && <Reconnecting />}
        <div className="desk-panes">
          <Queue staff={staff} current={ticket} />
          {ticket ? (
            <TicketPane key={ticket} id={ticket} staff={staff} maxChars={config.max_message_chars} />
          ) : (
            <div className="pane">
              <Placeholder icon={MessagesSquare} text={words.choose} />
            </div>
          )}
        </div>
      </main>
    </div>
  );
}
