import { Link, useLocation, useNavigate } from "@tanstack/react-router";
import {
  ChevronsUpDown,
  Keyboard,
  LogOut,
  Monitor,
  Moon,
  Search,
  Sun,
  UserRound,
} from "lucide-react";
import { Fragment } from "react";
import { useFeedState } from "@/api/feed";
import { useRead } from "@/api/queries";
import { signOut, useSession } from "@/api/session";
import { openWorkspace } from "@/api/workspace";
import { cn } from "@/lib/cn";
import { capitalize, number } from "@/lib/format";
import { setTheme, THEMES, useTheme } from "@/lib/theme";
import { Kbd, MODIFIER, Monogram } from "@/ui/badge";
import { Menu, MenuItem, MenuSeparator } from "@/ui/menu";
import { toast } from "@/ui/toast";
import type { Overlay } from "./keyboard";
import { PLACES } from "./places";

export const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

const ROW =
  "flex h-8 w-full shrink-0 items-center gap-2.5 rounded-md px-2 text-left hover:bg-hover pointer-coarse:h-10";

const FEED = {
  connecting: { text: "Connecting", dot: "bg-edge" },
  live: { text: "Live", dot: "bg-good" },
  down: { text: "Reconnecting", dot: "bg-warn" },
};

export function PendingCount() {
  const total = useRead("/approvals", { limit: 1 }).data?.total;
  if (!total) return null;
  return (
    <span className="min-w-5 rounded-full bg-solid px-1.5 text-center text-[11px]/4.5 font-semibold text-white tabular-nums">
      {number(total)}
      <span className="sr-only"> pending</span>
    </span>
  );
}

export function Rail({ open }: { open(overlay: Overlay | undefined): void }) {
  const { workspace, workspaces, user } = useSession();
  const feed = FEED[useFeedState()];
  const theme = useTheme();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  return (
    <div className="flex h-full flex-col gap-2 overflow-y-auto p-2.5">
      <Menu
        trigger={
          <button aria-label={`Workspace: ${workspace.name}`} className={cn(ROW, "h-9 gap-2")}>
            <img src="/icon.svg" alt="" className="size-5" />
            <span className="grow truncate font-semibold">{workspace.name}</span>
            <ChevronsUpDown className="size-3.5 shrink-0 text-muted" />
          </button>
        }
      >
        {workspaces.map(({ id, name }) => (
          <MenuItem key={id} chosen={id === workspace.id} onSelect={() => openWorkspace(id)}>
            {name}
          </MenuItem>
        ))}
      </Menu>

      <button
        onClick={() => open("palette")}
        className={cn(ROW, "border bg-page pr-1.5 text-muted")}
      >
        <Search className="size-3.5" />
        <span className="grow">Search</span>
        <Kbd>{MODIFIER} K</Kbd>
      </button>

      <nav aria-label="Main" className="flex grow flex-col gap-px">
        {PLACES.map(({ group, to, title, icon: Icon, ...place }, at) => (
          <Fragment key={to}>
            {group && group !== PLACES[at - 1]?.group && (
              <p className="mt-4 mb-1 px-2 text-xs text-muted">{group}</p>
            )}
            <Link
              to={to}
              aria-current={("also" in place && place.also === pathname) || undefined}
              onClick={() => open(undefined)}
              className={cn(
                ROW,
                "font-medium text-muted hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink",
              )}
            >
              <Icon className="size-4" strokeWidth={1.75} />
              <span className="grow">{title}</span>
              {to === "/approvals" && <PendingCount />}
            </Link>
          </Fragment>
        ))}
      </nav>

      <div className="flex items-center gap-1">
        <Menu
          trigger={
            <button className={cn(ROW, "w-0 grow gap-2")}>
              <Monogram name={user.name} className="size-5 rounded-full bg-page text-[10px]" />
              <span className="sr-only">Signed in as </span>
              <span className="truncate font-medium">{user.name}</span>
            </button>
          }
        >
          <MenuItem
            icon={UserRound}
            onSelect={() => {
              open(undefined);
              void navigate({ to: "/settings" });
            }}
          >
            Profile
          </MenuItem>
          <MenuItem icon={Keyboard} onSelect={() => open("shortcuts")}>
            Keyboard shortcuts
          </MenuItem>
          <MenuSeparator />
          {THEMES.map((name) => (
            <MenuItem
              key={name}
              icon={THEME_ICONS[name]}
              chosen={name === theme}
              onSelect={() => setTheme(name)}
            >
              {capitalize(name)} theme
            </MenuItem>
          ))}
          <MenuSeparator />
          <MenuItem
            icon={LogOut}
            onSelect={() => void signOut().catch((error: Error) => toast(error.message, "bad"))}
          >
            Sign out
          </MenuItem>
        </Menu>
        <p role="status" className="flex items-center gap-1.5 pr-2 text-xs text-muted">
          <span className={cn("size-1.5 rounded-full", feed.dot)} />
          {feed.text}
        </p>
      </div>
    </div>
  );
}
