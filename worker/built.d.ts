declare module "*.wasm" {
  const compiled: object;
  export default compiled;
}

declare module "*/build/worker/index.js" {
  const entrypoint: unknown;
  export default entrypoint;
}
