#!/usr/bin/env bash
# Installs the package from a tarball, and with --git also from a git URL. Runs the demo and the board from each.
#   scripts/check-install.sh TARBALL [--git]
set -euo pipefail
tarball=${1:?Give the path of the tarball that npm pack made}
checkout=$(cd "$(dirname "$0")/.." && pwd)
temp_dir=$(mktemp -d)
trap 'rm -rf "$temp_dir"' EXIT
flags=(--no-audit --no-fund --prefer-offline --loglevel=error)

run_demo() {
  mkdir -p "$temp_dir/demo-cwd"
  (cd "$temp_dir/demo-cwd" && "$1" demo) | tee "$temp_dir/demo.txt"
  grep -q 'DEMO-1 is ready for review' "$temp_dir/demo.txt"
}

# Succeeds if the board serves its page, and every asset that the page references.
fetch_page='
  const page = await (await fetch(process.argv[1])).text();
  const files = [...page.matchAll(/(?:src|href)="(\/[^"]+)"/g)].map(([, path]) => new URL(path, process.argv[1]));
  const responses = await Promise.all(files.map((url) => fetch(url)));
  process.exit(files.length > 0 && responses.every(({ ok }) => ok) ? 0 : 1);
'

run_board() {
  local home pid status=0
  home=$(mktemp -d "$temp_dir/board.XXXXXX")
  git init --quiet "$home/app"
  env -i PATH="$PATH" HOME="$home" "$1" board --repo "$home/app" --no-open >"$home/stdout" &
  pid=$!
  while [ ! -s "$home/stdout" ] && kill -0 "$pid"; do sleep 0.1; done
  node --input-type=module -e "$fetch_page" "$(grep -om1 'http://[^ ]*' "$home/stdout")" || status=$?
  kill "$pid"
  wait "$pid" || true
  return "$status"
}

echo '== The packed tarball, installed globally'
npm install --global --prefix "$temp_dir/global" "${flags[@]}" "$tarball"
run_demo "$temp_dir/global/bin/forman"
run_board "$temp_dir/global/bin/forman"

[ "${2:-}" = --git ] || exit 0

# Install into a project, because npm cannot build a git dependency that it installs globally.
echo '== The last commit, installed from a git URL'
mkdir "$temp_dir/project"
cd "$temp_dir/project"
echo '{"private": true}' >package.json
npm install "${flags[@]}" "git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)"
run_demo "$temp_dir/project/node_modules/.bin/forman"
run_board "$temp_dir/project/node_modules/.bin/forman"
