#!/usr/bin/env bash
# Checks the given files, or every file in the repository: clang-format and
# clang-tidy for C++, ruff and mypy for Python, and ShellCheck for scripts.
set -euo pipefail

files=()
for file in "$@"; do
  files+=("$(realpath -e "$file")")
done

# shellcheck source=utils/setup.sh
source "$(dirname "$0")/setup.sh"

cxx=() python=() shell=()
while IFS= read -r -d '' file; do
  [[ -f $file ]] || continue
  case $file in
  *.h | *.cpp) cxx+=("$file") ;;
  *.py) python+=("$file") ;;
  *.sh | .ci/run) shell+=("$file") ;;
  esac
done < <(git ls-files -z --cached --others --exclude-standard -- "${files[@]}")

failed=()
check() {
  step "$1"
  "${@:2}" || failed+=("$1")
}

if ((${#cxx[@]})); then
  need clang-format-22 "$llvm_source" has_command clang-format-22
  need clang-tidy-22 "$llvm_source" has_command clang-tidy-22
  install_missing
  # clang-tidy reads the build's commands, generated code and precompiled headers.
  [[ -f $build/compile_commands.json ]] || set_up -DTILECAST_BUILD_TESTS=ON
  check clang-format clang-format-22 --dry-run --Werror "${cxx[@]}"
  check clang-tidy python3 utils/tidy.py --build "$build" "${cxx[@]}"
fi

if ((${#python[@]})); then
  venv=$build/venv
  if ! cmp -s utils/lint-requirements.txt "$venv/requirements.txt"; then
    need python3-venv https://www.python.org/downloads/ python3 -c 'import ensurepip'
    install_missing
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r utils/lint-requirements.txt
    cp utils/lint-requirements.txt "$venv/requirements.txt"
  fi
  check "ruff format" "$venv/bin/ruff" format --diff "${python[@]}"
  check "ruff check" "$venv/bin/ruff" check "${python[@]}"
  typed=()
  for file in "${python[@]}"; do
    [[ $file == test/* ]] || typed+=("$file")
  done
  ((${#typed[@]} == 0)) || check mypy "$venv/bin/mypy" --cache-dir="$build/mypy" "${typed[@]}"
fi

if ((${#shell[@]})); then
  need shellcheck https://www.shellcheck.net has_command shellcheck
  install_missing
  check shellcheck shellcheck --external-sources "${shell[@]}"
fi

((${#failed[@]} == 0)) || die "these checks failed:" "${failed[@]}"
step "All checks passed"
