import { saved } from "./saved";
import { createStore } from "./store";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const choice = saved("localStorage", "theme");
const store = createStore<Theme>("system");

export const useTheme = store.use;

export function setTheme(theme: Theme) {
  document.documentElement.dataset.theme = theme;
  choice.set(theme);
  store.set(theme);
}

export function restoreTheme() {
  setTheme(THEMES.find((theme) => theme === choice.get()) ?? "system");
}
