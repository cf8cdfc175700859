import { Languages, LoaderCircle, type LucideIcon, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { chooseLanguage, useLanguage } from "../i18n/language";
import { useWords } from "./words";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "primary" | "outline" | "quiet" | "chip";
  icon?: LucideIcon;
  /** Unlike `disabled`, this keeps the keyboard's focus on the button. */
  busy?: boolean;
}

export function Button({ look = "outline", icon, busy, children, ...rest }: ButtonProps) {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button type="button" className={`button ${look}`} aria-disabled={busy || undefined} {...rest}>
      {Icon && <Icon aria-hidden className={busy ? "spin" : undefined} />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  className = "",
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
      <Icon aria-hidden />
    </button>
  );
}

export function LanguageSwitch() {
  const other = useLanguage() === "zh" ? "en" : "zh";
  return (
    <Button look="quiet" icon={Languages} lang={other} onClick={() => chooseLanguage(other)}>
      {other === "zh" ? "中文" : "English"}
    </Button>
  );
}

interface DialogProps {
  title: string;
  /** A drawer slides in from the side. */
  look?: "sheet" | "drawer";
  onClose(): void;
  children: ReactNode;
}

function showModal(dialog: HTMLDialogElement | null) {
  dialog?.showModal();
  // Closing, unlike removing, gives the focus back to whatever opened it.
  return () => dialog?.close();
}

/** Open for as long as it is rendered. */
export function Dialog({ title, look = "sheet", onClose, children }: DialogProps) {
  const words = useWords();
  const titleId = useId();
  return (
    <dialog ref={showModal} className={`dialog ${look}`} aria-labelledby={titleId} closedby="any" onClose={onClose}>
      <div className="dialog-head">
        <h2 id={titleId}>{title}</h2>
        <IconButton icon={X} label={words.close} onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}
