declare module "*.wasm" {
  const compiled: object;
  export default compiled;
}

declare module "*.html" {
  const text: string;
  export default text;
}

declare module "*/build/worker/index.js" {
  const entrypoint: unknown;
  export default entrypoint;
}

declare function reportError(error: unknown): void;
