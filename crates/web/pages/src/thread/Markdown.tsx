/**
 * A model's text. Nothing in it runs or loads: HTML stays text, a picture becomes its description, and whatever the
 * parser then makes passes through a short list of allowed tags.
 */
import DOMPurify from "dompurify";
import { Marked } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { useLayoutEffect, useRef } from "react";
import { WEB_ADDRESS } from "../ui/OutsideLink";

const TAGS = "p br hr strong em del code pre blockquote ul ol li a table thead tbody tr th td".split(" ");

function asText(html: string): string {
  return html.replaceAll("<", "&lt;");
}

// Chinese puts no space after **bold：**, and writes ranges as 3~5.
const markdown = new Marked(cjkFriendly(), {
  breaks: true,
  renderer: {
    html: ({ text }) => (/^<br ?\/?>$/.test(text) ? "<br>" : asText(text)),
    image: ({ text }) => asText(text),
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    del: ({ raw }) => (raw.startsWith("~~") ? false : asText(raw)),
    heading({ tokens }) {
      return `<p><strong>${this.parser.parseInline(tokens)}</strong></p>`;
    },
  },
});

function render(text: string): DocumentFragment | string {
  const fragment = DOMPurify.sanitize(markdown.parse(text, { async: false }), {
    ALLOWED_TAGS: TAGS,
    ALLOWED_ATTR: ["href", "start"],
    ALLOW_DATA_ATTR: false,
    ALLOW_ARIA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) return text;
  for (const link of fragment.querySelectorAll("a")) {
    const href = link.getAttribute("href") ?? "";
    if (WEB_ADDRESS.test(href)) Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: href });
    else link.replaceWith(...link.childNodes);
  }
  // A wide table scrolls, and a keyboard can scroll only what it can focus.
  for (const table of fragment.querySelectorAll("table")) table.tabIndex = 0;
  return fragment;
}

export function Markdown({ text }: { text: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.replaceChildren(render(text)), [text]);
  return <div className="markdown" ref={holder} />;
}
