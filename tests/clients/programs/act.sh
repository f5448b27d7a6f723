#!/bin/sh
# Runs act_workflow.yml with act, in a new repository under the run's temporary folder.
set -eu
workflow=$(realpath "$(dirname "$0")/act_workflow.yml")
HOME=$(mktemp -d)
export HOME ACT_DISABLE_VERSION_CHECK=1
cd "$HOME"
cp "$workflow" workflow.yml
git init --quiet
git -c user.name=test -c user.email=test@example.org commit --quiet --allow-empty --message start
exec act push --workflows workflow.yml --platform linux=busybox --pull=false --rm \
    --container-daemon-socket - --no-cache-server \
    --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1
