import {
  Activity,
  AppWindow,
  Blocks,
  ChartColumn,
  Inbox,
  KeyRound,
  Link2,
  ScrollText,
  Settings,
  ShieldCheck,
  SquareTerminal,
  Users,
  Wrench,
} from "lucide-react";

/** The pages of the rail. `g` and then `key` goes to each. */
export const PLACES = [
  { group: "", to: "/", title: "Overview", icon: ChartColumn, key: "o" },
  { group: "", to: "/approvals", title: "Approvals", icon: Inbox, key: "i" },
  { group: "", to: "/runs", title: "Runs", icon: Activity, key: "r" },
  { group: "", to: "/playground", title: "Playground", icon: SquareTerminal, key: "y" },
  { group: "", to: "/artifacts", title: "Artifacts", icon: AppWindow, key: "f" },
  { group: "Connect", to: "/apps", title: "Apps", icon: Blocks, key: "a", also: "/add-app" },
  { group: "Connect", to: "/accounts", title: "Accounts", icon: Link2, key: "c" },
  {
    group: "Connect",
    to: "/keys",
    title: "Keys and clients",
    icon: KeyRound,
    key: "k",
    also: "/connect",
  },
  { group: "Control", to: "/policies", title: "Policies", icon: ShieldCheck, key: "p" },
  { group: "Control", to: "/toolkits", title: "Toolkits", icon: Wrench, key: "t" },
  { group: "Control", to: "/audit", title: "Audit", icon: ScrollText, key: "l" },
  { group: "Workspace", to: "/members", title: "Members", icon: Users, key: "m" },
  { group: "Workspace", to: "/settings", title: "Settings", icon: Settings, key: "s" },
] as const;
