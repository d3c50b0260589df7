import { Card, Stat, Table, useQuery } from "@executor-edge/ui";

export default function Deploys() {
  const { data = [] } = useQuery<{ status: string }[]>("recent");
  return (
    <Card title="Recent deploys">
      <Stat label="Failed" value={data.filter(({ status }) => status === "failed").length} />
      <Table rows={data} />
    </Card>
  );
}
