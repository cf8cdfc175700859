import { type ReactNode, useId } from "react";

interface ChoicesProps {
  name: string;
  className?: string;
  choices: { id: string; label: ReactNode; faint?: boolean }[];
  chosen?: string;
  onChoose(id: string): void;
}

/** Radio buttons that look like chips. */
export function Choices({ name, className = "", choices, chosen, onChoose }: ChoicesProps) {
  const group = useId();
  return (
    <fieldset className={`choices ${className}`}>
      <legend>{name}</legend>
      {choices.map(({ id, label, faint }) => (
        <label key={id} className={faint ? "faint" : undefined}>
          <input type="radio" name={group} checked={id === chosen} onChange={() => onChoose(id)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}
