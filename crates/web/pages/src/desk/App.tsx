import { useConfig } from "../api/config";
import { Button } from "../ui/controls";
import { Alert, Failure, Loading } from "../ui/display";
import { Gate } from "../ui/Gate";
import { useAction } from "../ui/hooks";
import { Desk } from "./Desk";
import { signIn, useStaff } from "./session";
import { useWords } from "./words";

function SignIn({ name }: { name: string }) {
  const words = useWords();
  const { run, busy, problem } = useAction();
  return (
    <Gate name={name} title={words.signInTitle} text={words.signInHow}>
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          void run(() => signIn(String(form.get("name")).trim(), String(form.get("password"))));
        }}
      >
        <label className="field">
          {words.name}
          <input name="name" autoComplete="username" autoCapitalize="none" required />
        </label>
        <label className="field">
          {words.password}
          <input name="password" type="password" autoComplete="current-password" required />
        </label>
        {problem && <Alert problem={problem} />}
        <Button type="submit" look="primary" busy={busy}>
          {words.signIn}
        </Button>
      </form>
    </Gate>
  );
}

export function App() {
  const words = useWords();
  const config = useConfig();
  const staff = useStaff();
  if (!config.data || staff.data === undefined) {
    const problem = config.error ?? staff.error;
    const retry = () => Promise.all([config.mutate(), staff.mutate()]);
    return <main className="gate">{problem ? <Failure problem={problem} onRetry={retry} /> : <Loading />}</main>;
  }
  const name = config.data.shop_name ?? words.desk;
  if (!staff.data) return <SignIn name={name} />;
  return <Desk key={staff.data.id} staff={staff.data} config={config.data} name={name} />;
}
