import { ArrowUp } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { IconButton } from "../ui/controls";
import { useWords } from "./words";

/** Safari ends a composition before the Enter that ended it, and marks that key with this code alone. */
const INPUT_METHOD_KEY = 229;

/** Half-written messages, kept while another conversation is open. */
const unsent = new Map<string, string>();

interface Props {
  /** Tells this conversation's half-written message from the others. */
  scope: string;
  placeholder: string;
  maxChars: number;
  onSend(text: string): void;
}

export function Composer({ scope, placeholder, maxChars, onSend }: Props) {
  const words = useWords();
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(unsent.get(scope) ?? "");
  const message = text.trim();
  const extra = [...message].length - maxChars;
  const sendable = message !== "" && extra <= 0;

  function write(written: string) {
    unsent.set(scope, written);
    setText(written);
  }

  function send() {
    if (!sendable) return;
    onSend(message);
    write("");
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    const composing = event.nativeEvent.isComposing || event.keyCode === INPUT_METHOD_KEY;
    if (event.key !== "Enter" || event.shiftKey || composing) return;
    event.preventDefault();
    send();
  }

  return (
    <div className="composer">
      <div className="grows" data-text={text}>
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          enterKeyHint="send"
          aria-label={words.message}
          aria-invalid={extra > 0}
          placeholder={placeholder}
          value={text}
          onChange={(event) => write(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <IconButton className="send" icon={ArrowUp} label={words.send} disabled={!sendable} onClick={send} />
      {extra > 0 && (
        <p className="alert" role="alert">
          {words.tooLong(extra)}
        </p>
      )}
    </div>
  );
}
