import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwind()],
  resolve: { alias: { "@": `${import.meta.dirname}/src` } },
  build: {
    outDir: "../build/web",
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The limit that counts is on the gzipped first load, and a test checks it.
    chunkSizeWarningLimit: 600,
  },
});
