# shellcheck shell=bash
# Sourced by the scripts: moves to the project's root, and installs what they ask for.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# need_packages NAME...: Debian packages.
need_packages() {
    command -v dpkg-query >/dev/null || {
        say "Not Debian or Ubuntu: install your system's equivalents of: $*"
        return
    }
    local missing=() package as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing Debian packages: ${missing[*]}"
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null || ! sudo true; then
            die "these packages are missing; as root, run: apt-get install ${missing[*]}"
        fi
    fi
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_compiler() {
    need_packages gcc libc6-dev make cmake protobuf-c-compiler libprotobuf-c-dev
}

need_unit_tests() {
    need_compiler
    need_packages libcmocka-dev libmd-dev zlib1g-dev
}

# need_python GROUP...: the packages of scripts/requirements/GROUP.txt, in build/venv.
need_python() {
    need_packages python3 python3-venv
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    local group list
    for group in "$@"; do
        list=scripts/requirements/$group.txt
        cmp -s "$list" "build/venv/$group.txt" && continue
        say "Installing Python packages into build/venv: $(grep -v '^#' "$list" | xargs)"
        build/venv/bin/pip install -q --disable-pip-version-check -r "$list" >&2
        cp "$list" "build/venv/$group.txt"
    done
}

# need_own_venv GROUP: the same in build/GROUP-venv, for a program with needs of its own.
need_own_venv() {
    local list=scripts/requirements/$1.txt venv=build/$1-venv
    cmp -s "$list" "$venv/$1.txt" && return
    say "Installing $1 into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check --no-compile -r "$list" >&2
    cp "$list" "$venv/$1.txt"
}

# need_engines VERSION...: chDB, which is embedded ClickHouse, in build/engines/VERSION.
need_engines() {
    need_python engine
    local version package
    for version in "$@"; do
        package=$(awk -v version="$version" '$1 == version { print $2 }' scripts/requirements/engines.tsv)
        [[ $package ]] || die "no ClickHouse $version in scripts/requirements/engines.tsv"
        [[ $(cat "build/engines/$version/package" 2>/dev/null) == "$package" ]] && continue
        say "Installing embedded ClickHouse $version ($package, about 500 MB) into build/engines"
        rm -rf "build/engines/$version"
        build/venv/bin/pip install -q --disable-pip-version-check --no-deps \
            --target "build/engines/$version" "$package" >&2
        echo "$package" >"build/engines/$version/package"
    done
}

# need_migrate: the binary and the packages of migrate/, for this shell's Python programs.
# MIGRATE_ENGINE chooses the version of its embedded ClickHouse.
need_migrate() {
    local engine=${MIGRATE_ENGINE:-26.9}
    mkdir -p build
    (
        flock 9 # two runs may start at once
        [[ -x dist/zetasketch-udf &&
            ! $(find CMakeLists.txt cmake include proto src -newer dist/zetasketch-udf) ]] ||
            scripts/build
        need_engines "$engine"
        need_python migrate
    ) 9>build/setup.lock
    export PYTHONPATH=$PWD/migrate:$PWD/build/engines/$engine
    export ZETASKETCH_BINARY=${ZETASKETCH_BINARY:-$PWD/dist/zetasketch-udf}
}

# run_from_checkout FOLDER MODULE ARGUMENT...: paths in the arguments are relative to FOLDER.
run_from_checkout() {
    need_migrate
    local python=$PWD/build/venv/bin/python
    cd "$1"
    exec "$python" -P -m "${@:2}"
}

# Google's ZetaSketch for Java and the one library that it needs, in build/google.
need_google_library() {
    { command -v javac && command -v mvn; } >/dev/null || need_packages default-jdk-headless maven
    local artifact
    for artifact in com.google.zetasketch:zetasketch:0.1.0 it.unimi.dsi:fastutil:8.2.2; do
        [[ -f build/google/$(cut -d: -f2,3 --output-delimiter=- <<<"$artifact").jar ]] && continue
        say "Installing $artifact into build/google"
        mvn -q -B dependency:copy -Dartifact="$artifact" -DoutputDirectory=build/google >&2
    done
}

# need_conda PACKAGE VERSION: a program that Debian lacks, from conda-forge, in build/PACKAGE.
need_conda() {
    compgen -G "build/$1/conda-meta/$1-$2*.json" >/dev/null && return
    command -v micromamba >/dev/null || die "$1 is installed with micromamba: see mamba.readthedocs.io"
    say "Installing $1 $2 into build/$1"
    micromamba create -q -y -p "$PWD/build/$1" --override-channels -c conda-forge "$1=$2" >&2
}

# build NAME [CMAKE OPTION...]: configures and builds in build/NAME, quietly unless it fails.
build() {
    local folder=build/$1
    mkdir -p "$folder"
    { cmake -S . -B "$folder" "${@:2}" && cmake --build "$folder" -j "$(nproc)"; } \
        >"$folder/build.log" 2>&1 || {
        cat "$folder/build.log" >&2
        die "the build in $folder failed"
    }
}

# run_python ARGUMENT...: with the modules of scripts/lib and the tests importable.
run_python() {
    PYTHONPATH=$PWD/scripts/lib:$PWD/tests/engine:$PWD/tests/google:${PYTHONPATH-} \
        build/venv/bin/python "$@"
}
