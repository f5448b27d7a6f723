#!/bin/sh
# start.sh PROJECT: runs that project's program in a copy of its folder, which is also its home.
set -eu
clients=$REAPCHECK_TEST_CLIENTS
debian=$clients/field-debian/usr
HOME=$(mktemp -d)
PATH=$clients/field-python/bin:$clients/tools/bin:$debian/bin:$PATH
export HOME PATH
files=$(dirname "$0")/programs/$1
[ ! -d "$files" ] || cp -R "$files/." "$HOME"
cd "$HOME"
mkdir -p .docker/cli-plugins
ln -s "$clients/tools/bin/docker-compose" .docker/cli-plugins

case $1 in
llm-sandbox | autogen)
    exec python main.py
    ;;
inspect)
    ln -sf "$clients/field-compose/bin/docker-compose" .docker/cli-plugins
    exec python main.py
    ;;
pytest-databases | pytest-docker)
    # They are installed side by side, and each would load the plugins of the others.
    [ "$1" = pytest-docker ] && plugin=docker || plugin=pytest_databases
    exec pytest -q --tb=short --disable-plugin-autoload -p "$plugin"
    ;;
cwltool)
    exec cwltool tool.cwl --text tool.cwl
    ;;
cibuildwheel)
    exec cibuildwheel --only cp312-manylinux_x86_64
    ;;
terraform)
    PATH=$clients/field-terraform/bin:$PATH
    tofu init -no-color -plugin-dir "$clients/field-terraform/plugins" >/dev/null
    trap 'tofu destroy -no-color -auto-approve' EXIT
    trap 'exit 1' INT TERM
    tofu apply -no-color -auto-approve
    ;;
docker-api)
    export RUBYLIB="$debian/lib/ruby/vendor_ruby" GEM_HOME="$debian/share/rubygems-integration/all"
    exec ruby main.rb
    ;;
distrobox)
    export DBX_CONTAINER_MANAGER=docker DBX_NON_INTERACTIVE=1
    set -- distrobox ephemeral --image debian:stable-slim -- uname -a
    # It is made for ordinary users, so root takes another id for it.
    [ "$(id -u)" != 0 ] || set -- unshare --map-user=1000 --map-group=1000 "$@"
    exec "$@"
    ;;
esac
