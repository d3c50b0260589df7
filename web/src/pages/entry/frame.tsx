import type { ReactNode } from "react";
import { useTitle } from "@/lib/hooks";

interface FrameProps {
  title: string;
  description?: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
}

/** A page with one task and no rail. */
export function Frame({ title, description, footer, children }: FrameProps) {
  useTitle(title);
  return (
    <main className="min-h-dvh bg-subtle px-4 py-[9dvh]">
      <div className="mx-auto grid max-w-sm grid-cols-1 gap-5">
        <p className="flex items-center justify-center gap-2 text-base font-semibold tracking-tight">
          <img src="/icon.svg" alt="" className="size-6" />
          Executor Edge
        </p>
        <div className="grid grid-cols-1 gap-4 rounded-xl border bg-page p-6 shadow-xs">
          <div>
            <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
            {description && <p className="mt-1 text-muted">{description}</p>}
          </div>
          {children}
        </div>
        {footer && <p className="px-2 text-center text-xs text-balance text-muted">{footer}</p>}
      </div>
    </main>
  );
}
