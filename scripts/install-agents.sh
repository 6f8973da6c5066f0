#!/usr/bin/env bash
# Installs the agent programs that only the tests need, and prints their bin directory:
#   PATH=$(scripts/install-agents.sh):$PATH npm test
set -euo pipefail

packages=(@openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5)
dir=${XDG_CACHE_HOME:-$HOME/.cache}/forman/test-agents

if [ "$(cat "$dir/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  mkdir -p "$dir"
  npm install --prefix "$dir" --save-exact --no-audit --no-fund "${packages[@]}" >&2
  echo "${packages[*]}" >"$dir/installed"
fi
echo "$dir/node_modules/.bin"
