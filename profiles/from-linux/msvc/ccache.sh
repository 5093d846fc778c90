# Runs `ccache clang-cl ... -- /path/to/source` with the source's relative path and no `--`.
for argument do
  shift
  if [ "$previous" = -- ]; then
    set -- "$@" "./$(realpath --no-symlinks --relative-to=. "$argument")"
  elif [ "$argument" != -- ]; then
    set -- "$@" "$argument"
  fi
  previous=$argument
done
CCACHE_COMPILERTYPE=clang-cl exec "$@"
