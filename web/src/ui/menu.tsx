import * as Radix from "@radix-ui/react-dropdown-menu";
import { Check, type LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }) {
  return (
    // A modal menu adds a style element, which the content security policy refuses.
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          align="start"
          sideOffset={4}
          className="z-50 max-h-[70dvh] w-56 overflow-y-auto rounded-lg border bg-raised p-1 shadow-lg outline-none"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface ItemProps {
  icon?: LucideIcon;
  /** Given for an item that is one of several choices. */
  chosen?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, chosen, onSelect, children }: ItemProps) {
  return (
    <Radix.Item
      onSelect={onSelect}
      {...(chosen !== undefined && { role: "menuitemradio", "aria-checked": chosen })}
      className="flex h-8 cursor-pointer items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-hover pointer-coarse:h-10"
    >
      {Icon && <Icon className="size-3.5 text-muted" />}
      <span className="grow truncate">{children}</span>
      {chosen && <Check className="size-3.5 shrink-0" />}
    </Radix.Item>
  );
}

export const MenuSeparator = () => <Radix.Separator className="-mx-1 my-1 border-t" />;
