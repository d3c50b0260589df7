import { useSession } from "@/api/session";
import { Page } from "@/ui/page";
import { Tabs } from "@/ui/tabs";
import { Installation } from "./installation";
import { Model } from "./model";
import { Profile } from "./profile";
import { Webhook } from "./webhook";
import { Workspace } from "./workspace";

export default function Settings() {
  const { isAdmin, isOperator } = useSession();
  return (
    <Page narrow title="Settings">
      <Tabs
        label="Settings"
        param="tab"
        tabs={[
          { id: "profile", title: "Profile", content: <Profile /> },
          { id: "workspace", title: "Workspace", content: <Workspace /> },
          isAdmin && { id: "model", title: "Model", content: <Model /> },
          isAdmin && { id: "webhook", title: "Webhook", content: <Webhook /> },
          isOperator && { id: "installation", title: "Installation", content: <Installation /> },
        ]}
      />
    </Page>
  );
}
