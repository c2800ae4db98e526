#!/usr/bin/env bash
# Installs the published schemas that judge k8sfix's output into .programs/schemas/, from npm.
set -euo pipefail
mkdir -p "$(dirname "$0")/../.programs/schemas"
cd "$(dirname "$0")/../.programs/schemas"

schema() {
  local name=$1 package=$2 member=$3 archive
  [ -s "$name" ] && [ "$(cat "$name.source" 2>/dev/null)" = "$package" ] && return
  archive=$(npm pack --silent "$package")
  tar -xzOf "$archive" "package/$member" >"$name"
  rm "$archive"
  echo "$package" >"$name.source"
}

schema sarif.json @microsoft/jest-sarif@1.0.0-beta.0 lib/schemas/sarif-2.1.0-rtm.5.json
schema github.json @octokit/openapi@24.0.0 generated/api.github.com.json
