import { createLink } from "@tanstack/react-router";
import { cva, type VariantProps } from "class-variance-authority";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { cn } from "@/lib/cn";

const button = cva(
  "relative inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors disabled:opacity-50 aria-disabled:cursor-progress",
  {
    variants: {
      variant: {
        primary: "bg-solid text-white shadow-xs hover:brightness-110",
        plain: "border border-edge bg-raised shadow-xs hover:bg-hover",
        ghost: "text-muted hover:bg-hover hover:text-ink",
        caution: "border border-edge bg-raised text-bad shadow-xs hover:bg-bad-soft",
        danger: "bg-danger text-white shadow-xs hover:brightness-90",
      },
      size: {
        small: "h-7 px-2 text-xs pointer-coarse:h-9",
        medium: "h-8 px-3 pointer-coarse:h-10",
        large: "h-10 px-4 pointer-coarse:h-11",
        icon: "size-7 pointer-coarse:size-9",
      },
    },
    defaultVariants: { variant: "plain", size: "medium" },
  },
);

type Look = VariantProps<typeof button> & { icon?: LucideIcon };
export type ButtonProps = ComponentProps<"button"> & Look & { busy?: boolean };

export const Spinner = () => <LoaderCircle className="size-3.5 shrink-0 animate-spin" />;

/** A busy button ignores presses and is not `disabled`, which would drop the keyboard's focus. */
export function Button({ variant, size, icon: Icon, busy, children, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      {...props}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : props.onClick}
      className={cn(button({ variant, size }), props.className)}
    >
      {busy ? <Spinner /> : Icon && <Icon className="size-3.5 shrink-0" />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...props }: ButtonProps & { label: string }) {
  return <Button variant="ghost" size="icon" aria-label={label} title={label} {...props} />;
}

export function AnchorButton(props: ComponentProps<"a"> & Look) {
  const { variant, size, icon: Icon, children, className, ...rest } = props;
  return (
    <a {...rest} className={cn(button({ variant, size }), className)}>
      {Icon && <Icon className="size-3.5 shrink-0" />}
      {children}
    </a>
  );
}

export const LinkButton = createLink(AnchorButton);
