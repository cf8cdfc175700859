import { CircleAlert, ConciergeBell, LoaderCircle, type LucideIcon, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../api/client";
import type { Pages } from "../api/usePages";
import { useProblemText } from "../i18n/problems";
import { Button } from "./controls";
import { useWords } from "./words";

export type Tone = "neutral" | "good" | "waiting" | "info" | "bad";

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Banner({ tone, icon: Icon, children }: { tone: Tone; icon: LucideIcon; children: ReactNode }) {
  return (
    <p className={`banner ${tone}`} role="status">
      <Icon aria-hidden />
      <span>{children}</span>
    </p>
  );
}

export function Reconnecting() {
  return (
    <Banner tone="waiting" icon={WifiOff}>
      {useWords().reconnecting}
    </Banner>
  );
}

export function Mark() {
  return (
    <span className="mark" aria-hidden>
      <ConciergeBell />
    </span>
  );
}

const TINTS = 6;

/** The first letter of a name, on a colour that the name always gets. */
export function Monogram({ name, className = "avatar" }: { name: string; className?: string }) {
  const letters = [...name.trim()];
  const tint = letters.reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % TINTS;
  return (
    <span className={`monogram ${className}`} data-tint={tint} data-letter={letters[0]?.toUpperCase()} aria-hidden />
  );
}

export function Alert({ problem }: { problem: Problem }) {
  return (
    <p className="alert" role="alert">
      <CircleAlert aria-hidden />
      {useProblemText(problem)}
    </p>
  );
}

export function Loading() {
  return (
    <div className="placeholder loading" role="status" aria-label={useWords().loading}>
      <LoaderCircle aria-hidden className="spin" />
    </div>
  );
}

export function Placeholder({ icon: Icon, text, children }: { icon: LucideIcon; text: string; children?: ReactNode }) {
  return (
    <div className="placeholder">
      <span className="placeholder-icon">
        <Icon aria-hidden />
      </span>
      <p>{text}</p>
      {children}
    </div>
  );
}

export function Failure({ problem, onRetry }: { problem: Problem; onRetry(): void }) {
  const words = useWords();
  return (
    <Placeholder icon={CircleAlert} text={useProblemText(problem)}>
      {problem.passing && <Button onClick={onRetry}>{words.retry}</Button>}
    </Placeholder>
  );
}

interface ListProps<T> {
  pages: Pages<T>;
  className: string;
  empty: ReactNode;
  children(item: T): ReactNode;
}

export function PagedList<T extends { id: string | number }>({ pages, className, empty, children }: ListProps<T>) {
  const words = useWords();
  const { items, problem, refresh, loadMore } = pages;
  if (!items) return problem ? <Failure problem={problem} onRetry={() => refresh()} /> : <Loading />;
  if (items.length === 0) return empty;
  return (
    <ul className={className}>
      {items.map((item) => (
        <li key={item.id}>{children(item)}</li>
      ))}
      {loadMore && (
        <li className="list-more">
          <Button look="quiet" onClick={loadMore}>
            {words.more}
          </Button>
        </li>
      )}
    </ul>
  );
}
