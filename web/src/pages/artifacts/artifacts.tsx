import { Link } from "@tanstack/react-router";
import { AppWindow } from "lucide-react";
import { useAll } from "@/api/queries";
import { Page, Time } from "@/ui/page";
import { Empty, Loaded } from "@/ui/states";
import { Stacked, Table } from "@/ui/table";

export default function Artifacts() {
  return (
    <Page
      title="Artifacts"
      description="Pages that your agents have made for you. Nobody else sees them."
    >
      <Loaded query={useAll("/artifacts")}>
        {(rows) => (
          <Table
            label="Artifacts"
            rows={rows}
            rowKey={({ id }) => id}
            empty={
              <Empty icon={AppWindow} title="No artifacts yet">
                Ask a connected agent for a table, a chart or a small dashboard. It saves one with{" "}
                <code>render-ui</code>.
              </Empty>
            }
            columns={[
              {
                title: "Artifact",
                kind: "main",
                cell: ({ id, title, description }) => (
                  <Stacked under={description}>
                    <Link to="/artifacts/$id" params={{ id }} className="cover">
                      {title}
                    </Link>
                  </Stacked>
                ),
              },
              { title: "Saved", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
