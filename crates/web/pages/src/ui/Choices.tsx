import { type ReactNode, useId } from "react";

interface ChoicesProps {
  name: string;
  className?: string;
  choices: { id: string; label: ReactNode; disabled?: boolean }[];
  chosen?: string;
  onChoose(id: string): void;
}

/** Radio buttons that look like chips. */
export function Choices({ name, className = "", choices, chosen, onChoose }: ChoicesProps) {
  const group = useId();
  return (
    <fieldset className={`choices ${className}`}>
      <legend>{name}</legend>
      {choices.map(({ id, label, disabled }) => (
        <label key={id}>
          <input type="radio" name={group} checked={id === chosen} disabled={disabled} onChange={() => onChoose(id)} />
          {label}
        </label>
      ))}
    </fieldset>
  );
}
