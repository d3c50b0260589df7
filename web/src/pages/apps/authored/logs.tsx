import { ScrollText } from "lucide-react";
import { useRead } from "@/api/queries";
import { useQueryString } from "@/lib/hooks";
import { Badge } from "@/ui/badge";
import { Code } from "@/ui/code";
import { Muted, Time } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";
import { offsetOf, PAGE_SIZE, Pager } from "@/ui/table";

export function Logs({ slug }: { slug: string }) {
  const [search, change] = useQueryString();
  const offset = offsetOf(search.offset);
  const logs = useRead(
    "/apps/{slug}/logs",
    { slug, offset, limit: PAGE_SIZE },
    { refetchInterval: 3000 },
  );
  return (
    <Loaded query={logs}>
      {(page) => (
        <>
          {page.total === 0 && (
            <Empty icon={ScrollText} title="Nothing is logged">
              A call appears here when it uses <code>ctx.log</code> or <code>console</code>, or
              fails.
            </Empty>
          )}
          {page.items.map(({ at, tool, lines, cut, error }, place) => (
            <div key={`${at} ${place}`} className="grid grid-cols-1 gap-1.5">
              <p className="flex items-center gap-2">
                <code className="font-semibold">{tool}</code>
                {error != null && <Badge text="Failed" tone="bad" />}
                <Muted>
                  <Time at={at} />
                </Muted>
              </p>
              <Code
                label={`Log of ${tool}`}
                text={[...lines.map(({ level, text }) => `[${level}] ${text}`), cut && "…", error]
                  .filter(Boolean)
                  .join("\n")}
              />
            </div>
          ))}
          <Pager page={page} offset={offset} onChange={(offset) => change({ offset })} />
        </>
      )}
    </Loaded>
  );
}
