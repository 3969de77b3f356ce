import { Component, type ReactElement, type ReactNode } from "react";
import { Notice } from "./marks.tsx";

/** A scrolling area that the keyboard can reach. */
export function Scroller({ label, children }: { label: string; children: ReactNode }): ReactElement {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
    <section className="scroll" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** Keeps one part's failure from taking the kill switch off the screen. */
export class Contained extends Component<{ children: ReactNode; fallback?: ReactNode }, { failure: string | null }> {
  override state = { failure: null };

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: String(error) };
  }

  override render(): ReactNode {
    if (this.state.failure === null) return this.props.children;
    return (
      this.props.fallback ?? (
        <Notice tone="failed">This could not be shown ({this.state.failure}). Runs are not affected.</Notice>
      )
    );
  }
}
