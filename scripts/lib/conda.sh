# Installs Rust, its wasm32 target and Node in $EDGE_CONDA. Fails if there is no conda client.
set -eu

for client in micromamba mamba conda; do
  command -v "$client" >/dev/null || continue
  echo "Installing Rust and Node in $EDGE_CONDA with $client" >&2
  # Half an environment would be taken for a whole one.
  trap 'rm -rf "$EDGE_CONDA"' EXIT
  "$client" create --yes --quiet --prefix "$EDGE_CONDA" --override-channels --channel conda-forge \
    rust=1.96 rust-std-wasm32-unknown-unknown=1.96 nodejs=24 >&2
  trap - EXIT
  exit 0
done
exit 1
