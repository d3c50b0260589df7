import { Compass, TriangleAlert } from "lucide-react";
import { useTitle } from "@/lib/hooks";
import { AnchorButton, Button } from "@/ui/button";
import { Empty } from "@/ui/states";

export function NotFound() {
  useTitle("No such page");
  return (
    <main className="mx-auto max-w-xl p-6 pt-[15dvh]">
      <Empty
        icon={Compass}
        title="There is no such page"
        action={<AnchorButton href="/">Open the overview</AnchorButton>}
      >
        Check the address, or start again from the overview.
      </Empty>
    </main>
  );
}

export function Crash({ error }: { error: unknown }) {
  return (
    <div role="alert" className="mx-auto max-w-xl p-6 pt-[15dvh]">
      <Empty
        icon={TriangleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {error instanceof Error ? error.message : String(error)}
      </Empty>
    </div>
  );
}
