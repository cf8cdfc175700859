import type { ReactNode } from "react";
import { LanguageSwitch } from "./controls";
import { Mark } from "./display";

/** The frame of a page that comes before signing in. */
export function Gate({
  name,
  title,
  text,
  children,
}: {
  name: string;
  title: string;
  text: string;
  children?: ReactNode;
}) {
  return (
    <main className="gate">
      <div className="gate-panel">
        <div className="brand">
          <Mark />
          <strong>{name}</strong>
          <LanguageSwitch />
        </div>
        <h1>{title}</h1>
        <p className="lead">{text}</p>
        {children}
      </div>
    </main>
  );
}
