import { useSyncExternalStore } from "react";

/** A value that code outside React can set, and that components can follow. */
export function createStore<T>(initial: T) {
  let value = initial;
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    set(next: T) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    use: function useValue() {
      return useSyncExternalStore(subscribe, get);
    },
  };
}
