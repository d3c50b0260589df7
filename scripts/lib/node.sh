# Finds a Node that is new enough to run the rest. For bash 3.2, which macOS has.

LIB=$(CDPATH= cd -- "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
NODE_MINIMUM=22.19
export EDGE_CACHE=${XDG_CACHE_HOME:-${HOME:-$LIB/../../build}/.cache}/executor-edge
export EDGE_CONDA=$EDGE_CACHE/conda-rust1.96-node24

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

is_good_node() {
  local version major minor
  version=$("$1" --version 2>/dev/null) || return 1
  IFS=. read -r major minor _ <<<"${version#v}"
  [ $((major * 1000 + minor)) -ge $((${NODE_MINIMUM%.*} * 1000 + ${NODE_MINIMUM#*.})) ]
}

# A build notes which Node made it, so that it can be served with another PATH and HOME.
find_node() {
  for NODE in node "$EDGE_CONDA/bin/node" "$(cat "$LIB/../../build/node-path" 2>/dev/null)"; do
    is_good_node "$NODE" && return
  done
  return 1
}

install_node() {
  bash "$LIB/conda.sh" && find_node ||
    fail "Node $NODE_MINIMUM or later is needed. Install it from https://nodejs.org, or install" \
      "micromamba (https://mamba.readthedocs.io), with which this script installs Node and Rust."
}

run_node() {
  local module=$1
  shift
  exec "$NODE" --disable-warning=ExperimentalWarning "$LIB/$module" "$@"
}
