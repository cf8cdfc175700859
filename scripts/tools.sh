# shellcheck shell=bash
# Sourced by the other scripts. Each need_* function finds a tool, installs it, or stops and names the fix.
# Written for bash 3.2, which is what macOS has.

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# at_least FOUND NEEDED compares dotted versions.
at_least() {
  [ "$(printf '%s\n' "$1" "$2" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1)" = "$2" ]
}

# version_of PROGRAM prints the first version number in `PROGRAM --version`, or 0.
version_of() {
  "$1" --version 2>/dev/null | awk 'match($0, /[0-9]+(\.[0-9]+)*/) { v = substr($0, RSTART, RLENGTH); exit }
    END { print v == "" ? 0 : v }' || true
}

# Never asks for a password.
as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else have sudo && sudo -n "$@"; fi
}

# install_package APT DNF BREW tries this system's package manager. An empty name means that it has no such package.
install_package() {
  if [ "$(uname)" = Darwin ]; then
    [ -n "$3" ] && have brew && say "Installing $3" && brew install "$3"
  elif ! as_root true 2>/dev/null; then
    return 1
  elif have apt-get; then
    say "Installing $1"
    # One unreachable source fails the update, though the others may have the package.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
  else
    have dnf && say "Installing $2" && as_root dnf install -y -q "$2"
  fi
}

# install_command APT DNF BREW prints what a person would type instead.
install_command() {
  if [ "$(uname)" = Darwin ]; then
    echo "brew install $3"
  elif have apt-get; then
    echo "sudo apt-get install $1"
  elif have dnf; then
    echo "sudo dnf install $2"
  else
    echo "your package manager (on Debian, the package is $1)"
  fi
}

# On macOS, cc exists even when the tools behind it do not.
c_compiler_works() { echo '#include <stdlib.h>' | cc -E - >/dev/null 2>&1; }

need_c_compiler() {
  c_compiler_works && return
  [ "$(uname)" != Darwin ] || fail "The build needs a C compiler. Install it with: xcode-select --install"
  install_package build-essential gcc "" || true
  c_compiler_works || fail "The build needs a C compiler. Install it with: $(install_command build-essential gcc "")"
}

need_rust() {
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  # A shell that was open while rustup ran does not have this yet.
  have cargo || PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  found=$(version_of rustc)
  if ! at_least "$found" "$needed" && have rustup; then
    say "Using Rust $needed for this build; your default toolchain stays as it is"
    export RUSTUP_TOOLCHAIN=$needed
    rustup run "$needed" rustc --version >/dev/null 2>&1 ||
      rustup toolchain install "$needed" --profile minimal --no-self-update || true
  fi
  if ! have cargo || ! at_least "$(version_of rustc)" "$needed"; then
    fail "Rust $needed or later is needed (found: ${found/#0/none}). Install it from https://rustup.rs, or run: rustup update"
  fi
  need_c_compiler
}

# need_cargo_command COMMAND COMPONENT
need_cargo_command() {
  cargo "$1" --version >/dev/null 2>&1 && return
  if have rustup; then rustup component add "$2" || true; fi
  cargo "$1" --version >/dev/null 2>&1 ||
    fail "cargo $1 is missing. Run 'rustup component add $2', or install the $2 package that goes with your Rust."
}

# Replacing someone's Node could break their other projects, so an unsuitable one is only named.
need_node() {
  local found
  found=$(version_of node)
  # The versions that Vite supports.
  if ! { at_least "$found" 22.12 || { at_least "$found" 20.19 && ! at_least "$found" 21; }; }; then
    fail "Node.js 20.19+ or 22.12+ is needed (found: ${found/#0/none}). Install the current LTS from https://nodejs.org"
  fi
  have npm || install_package npm npm "" || true
  have npm || fail "npm is missing. Install it with: $(install_command npm npm node)"
}

# Looks where crates/cluster/src/binaries.rs does.
postgres_found() {
  local program
  for program in "$(command -v postgres)" /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres \
    {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin/postgres \
    /Applications/Postgres.app/Contents/Versions/*/bin/postgres; do
    if [ -x "$program" ] && at_least "$(version_of "$program")" 15; then return 0; fi
  done
  return 1
}

need_postgres() {
  if [ -n "${COUNTERHAND_POSTGRES__BIN_DIR:-}" ] || postgres_found; then return; fi
  install_package postgresql postgresql-server postgresql@18 || true
  postgres_found || fail "The tests need PostgreSQL 15 or later." \
    "Install it with: $(install_command postgresql postgresql-server postgresql@18)" \
    "(https://www.postgresql.org/download has newer versions than some systems do)," \
    "or set COUNTERHAND_POSTGRES__BIN_DIR to the folder that holds its programs."
}

# Sets CHROMIUM. Each candidate is run, because Ubuntu's can be a stub that only asks for a snap.
chromium_found() {
  local name
  for name in chromium chromium-browser google-chrome google-chrome-stable \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if "$name" --version >/dev/null 2>&1; then
      CHROMIUM=$(command -v "$name")
      export CHROMIUM
      return 0
    fi
  done
  return 1
}

need_chromium() {
  if [ -n "${CHROMIUM:-}" ]; then
    "$CHROMIUM" --version >/dev/null 2>&1 || fail "CHROMIUM is set to '$CHROMIUM', which does not run."
    return
  fi
  chromium_found && return
  install_package chromium chromium google-chrome || true
  chromium_found || fail "The browser tests need Chromium or Chrome." \
    "Install it with: $(install_command chromium chromium google-chrome), or set CHROMIUM to its path."
}

# Without one the tests still pass, but their screenshots show boxes for Chinese.
want_chinese_font() {
  if [ "$(uname)" = Darwin ] || [ -n "$(fc-list :lang=zh 2>/dev/null)" ]; then return; fi
  install_package fonts-noto-cjk google-noto-sans-cjk-fonts "" ||
    say "Screenshots will lack Chinese text. Add a font with: $(install_command fonts-noto-cjk google-noto-sans-cjk-fonts "")"
}

# Prints the folder that cargo builds into, wherever the environment or a config file has put it.
target_dir() {
  cargo metadata --format-version 1 --no-deps | node -p 'JSON.parse(fs.readFileSync(0, "utf8")).target_directory'
}
