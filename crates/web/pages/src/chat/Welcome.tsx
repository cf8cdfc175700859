import { ArrowUpRight, ChevronRight, MessageCircle } from "lucide-react";
import type { Conversation } from "../api/types";
import { Mark } from "../ui/display";
import { useWords } from "./words";

interface Props {
  name?: string;
  suggestions?: string[];
  latest?: Conversation;
  onAsk(text: string): void;
  onShow(conversation: string): void;
}

export function Welcome({ name, suggestions, latest, onAsk, onShow }: Props) {
  const words = useWords();
  return (
    <div className="welcome">
      <div className="column">
        <Mark />
        <h2>{words.hello(name)}</h2>
        <p className="lead">{words.intro}</p>
        {latest && (
          <button type="button" className="tile resume" onClick={() => onShow(latest.id)}>
            <MessageCircle aria-hidden />
            <span className="tile-text">
              <span className="subtle">{words.resume}</span>
              <strong className="one-line">{latest.title ?? words.untitled}</strong>
            </span>
            <ChevronRight aria-hidden />
          </button>
        )}
        {suggestions && (
          <>
            <h3 className="eyebrow">{words.suggestions}</h3>
            <div className="suggestions">
              {suggestions.map((text) => (
                <button key={text} type="button" className="tile" onClick={() => onAsk(text)}>
                  <span className="tile-text">{text}</span>
                  <ArrowUpRight aria-hidden />
                </button>
              ))}
            </div>
          </>
        )}
      </div>
    </div>
  );
}
