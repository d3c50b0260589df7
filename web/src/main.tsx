import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries";
import { restoreTheme } from "./lib/theme";
import { router } from "./router";
import "./styles.css";
import { Toasts } from "./ui/toast";

restoreTheme();

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
      <Toasts />
    </QueryClientProvider>
  </StrictMode>,
);
