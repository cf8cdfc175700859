import type { ReactNode } from "react";

export const WEB_ADDRESS = /^https?:\/\//i;

interface Props {
  href?: string | null;
  className?: string;
  children: ReactNode;
}

/** A link to an address that someone else chose. Anything but a web address stays text. */
export function OutsideLink({ href, className, children }: Props) {
  if (!href || !WEB_ADDRESS.test(href)) return children;
  return (
    <a href={href} title={href} className={className} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
