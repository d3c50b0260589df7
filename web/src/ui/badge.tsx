import type { ReactNode } from "react";
import { cn } from "@/lib/cn";

export const TONES = {
  neutral: "bg-hover text-muted",
  accent: "bg-accent-soft text-accent",
  good: "bg-good-soft text-good",
  warn: "bg-warn-soft text-warn",
  bad: "bg-bad-soft text-bad",
};

export type Tone = keyof typeof TONES;

/** How one value of an enum is shown. */
export interface Label {
  text: string;
  tone?: Tone;
}

export function Badge({ text, tone = "neutral", dot }: Label & { dot?: boolean }) {
  return (
    <span
      className={cn(
        "inline-flex h-5 shrink-0 items-center gap-1.5 rounded px-1.5 align-middle font-sans text-xs font-medium whitespace-nowrap",
        TONES[tone],
      )}
    >
      {dot && <span className="size-1.5 rounded-full bg-current" />}
      {text}
    </span>
  );
}

/** Stands for a logo, which would be a request to a third party. */
export function Monogram({ name, className }: { name: string; className?: string }) {
  return (
    <span
      aria-hidden
      className={cn(
        "grid size-7 shrink-0 place-items-center rounded-md border bg-subtle text-xs font-semibold text-muted uppercase",
        className,
      )}
    >
      {[...name.trim()][0]}
    </span>
  );
}

export function Kbd({ children }: { children: ReactNode }) {
  return (
    <kbd className="inline-block min-w-5 rounded border bg-subtle px-1 text-center font-sans text-[11px]/4.5 text-muted">
      {children}
    </kbd>
  );
}

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
