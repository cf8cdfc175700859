import type { ReactNode } from "react";

export const WEB_ADDRESS = /^https?:\/\//i;

/** A link to an address that someone else chose. Anything but a web address stays text. */
export function OutsideLink({ href, children }: { href?: string | null; children: ReactNode }) {
  if (!href || !WEB_ADDRESS.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
