import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { Button } from "./controls";
import { Placeholder } from "./display";
import { useWords } from "./words";
import "./theme.css";
import "./ui.css";
import "./layout.css";

function Crashed() {
  const words = useWords();
  return (
    <main className="gate">
      <Placeholder icon={CircleAlert} text={words.crashed}>
        <Button onClick={() => location.reload()}>{words.reload}</Button>
      </Placeholder>
    </main>
  );
}

class NeverBlank extends Component<{ children: ReactNode }> {
  override state = { crashed: false };

  static getDerivedStateFromError() {
    return { crashed: true };
  }

  override render() {
    return this.state.crashed ? <Crashed /> : this.props.children;
  }
}

export function mount(page: ReactNode) {
  const root = document.getElementById("root");
  if (root) createRoot(root).render(<NeverBlank>{page}</NeverBlank>);
}
