import { ChevronRight } from "lucide-react";
import { useEffect } from "react";
import { useConfig } from "../api/config";
import type { Config } from "../api/types";
import { Alert, Failure, Loading, Monogram } from "../ui/display";
import { Gate } from "../ui/Gate";
import { useAction } from "../ui/hooks";
import { useStore } from "../ui/store";
import { Chat } from "./Chat";
import { session, signInToDemo } from "./identity";
import { useWords } from "./words";

function DemoPicker({ name, demo }: { name: string; demo: NonNullable<Config["demo"]> }) {
  const words = useWords();
  const { run, problem } = useAction();
  return (
    <Gate name={name} title={words.pick} text={words.pickHow}>
      <ul className="picker">
        {demo.customers.map((customer) => (
          <li key={customer.id}>
            <button type="button" className="tile" onClick={() => run(() => signInToDemo(customer.id))}>
              <Monogram name={customer.name} />
              <span className="tile-text">
                <strong>{customer.name}</strong>
                <span className="subtle">{customer.note}</span>
              </span>
              <ChevronRight aria-hidden />
            </button>
          </li>
        ))}
      </ul>
      {problem && <Alert problem={problem} />}
    </Gate>
  );
}

export function App() {
  const words = useWords();
  const { data: config, error, mutate } = useConfig();
  const current = useStore(session);
  const name = config?.shop_name ?? words.support;

  useEffect(() => {
    document.title = name;
  }, [name]);

  if (!config)
    return <main className="gate">{error ? <Failure problem={error} onRetry={() => mutate()} /> : <Loading />}</main>;
  if (typeof current === "object") return <Chat key={current.token} session={current} config={config} name={name} />;
  if (config.demo) return <DemoPicker name={name} demo={config.demo} />;
  if (current === "expired") return <Gate name={name} title={words.expired} text={words.expiredHow} />;
  return <Gate name={name} title={words.signIn} text={words.signInHow} />;
}
