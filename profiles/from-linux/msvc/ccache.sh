# Runs `ccache clang-cl ... -- /path/to/source` in a form that ccache 4.7 reads rightly. It takes an
# absolute path for an option, and drops /openmp, which it takes for -o.
for argument do
  shift
  case $previous:$argument in
    --:*) set -- "$@" "./$(realpath --no-symlinks --relative-to=. "$argument")" ;;
    *:--) ;;
    *:[-/]openmp) set -- "$@" -clang:-fopenmp ;;
    *) set -- "$@" "$argument" ;;
  esac
  previous=$argument
done
CCACHE_COMPILERTYPE=clang-cl exec "$@"
