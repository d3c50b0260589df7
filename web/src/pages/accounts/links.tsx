import { api } from "@/api/client";
import { useAction } from "@/api/queries";
import { useSession } from "@/api/session";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { confirm } from "@/ui/confirm";
import type { App } from "../apps/apps";
import type { Account } from "./accounts";

/** Whether an app uses an account, and whether as its default. */
export function LinkControls({ app, account }: { app: App; account: Account }) {
  const { manages } = useSession();
  const ids = { slug: app.slug, id: account.id };
  const link = app.accounts.find(({ id }) => id === account.id);
  const put = useAction(async () => {
    await api.put("/apps/{slug}/accounts/{id}", { ...ids, default: link ? true : undefined });
    return link
      ? `\`${app.slug}\` now uses \`${account.name}\` by default.`
      : `\`${account.name}\` is linked to \`${app.slug}\`.`;
  });
  const unlink = () =>
    confirm({
      title: `Unlink ${account.name} from ${app.title}?`,
      consequence: "The app's calls can no longer use it. The account itself stays.",
      verb: "Unlink",
      action: () =>
        api.delete("/apps/{slug}/accounts/{id}", ids).then(() => "The account is unlinked."),
    });

  return (
    <div className="flex items-center justify-end gap-1.5">
      {link?.default && <Badge text="Default" tone="accent" />}
      {manages(account) && !link?.default && (!link || app.accounts.length > 1) && (
        <Button size="small" busy={put.isPending} onClick={() => put.mutate()}>
          {link ? "Make default" : "Link"}
        </Button>
      )}
      {manages(account) && link && (
        <Button size="small" onClick={unlink}>
          Unlink
        </Button>
      )}
    </div>
  );
}
